//! A class, for its teacher: what needs attention now, and then the grid.

use askama::Template;
use hashbrown::HashSet;

use super::{
    context::Context,
    figures::{counted, some_of},
    grid::{Grid, RowHeading},
    options::PageView,
    paging::Paging,
    short_list::{Fold, ShortList},
};
use crate::{
    curriculum::Curriculum,
    model::{LatestAnswer, NeedsHelp, Reteach, SkillFilter, StudentPractice, View},
    types::Result,
};

/// The most students on one page.
pub(super) const MAX_ROWS: usize = 200;
/// So many students and skills are few enough to act on in a lesson.
const STUDENTS_LISTED: usize = 5;
const SKILLS_LISTED: usize = 3;

#[derive(Template)]
#[template(path = "class.html")]
pub(super) struct ClassSection {
    /// The names that no student has.
    unknown: Option<String>,
    summary: String,
    lists: Vec<ShortList>,
    grid: Option<Grid>,
    paging: Paging,
}

impl ClassSection {
    pub fn new(context: &Context, names: &[String]) -> Result<Self> {
        let (students, unknown) = known_and_unknown(context, names);
        let paging =
            Paging::new(students.len(), MAX_ROWS, context.options.page, &context.address.view(PageView::Class));
        let begin = |curriculum: &Curriculum| Ok((context.skill_set(curriculum)?.filter(), Vec::new(), Vec::new()));
        let add = |(filter, class, rows): &mut (SkillFilter, Vec<_>, Vec<_>), name: &str, view: View| {
            let student = view.practice(name, filter, Some(context.now));
            rows.push(row_heading(context, &student, view));
            class.push(student);
        };
        let (shown, reader) = (&students[paging.range.clone()], context.engine.state_reader());
        let (class, grid) = reader.fold_views_then(shown, None, begin, add, |(_, class, rows), curriculum| {
            let grid = Grid::new(curriculum, context.unit(curriculum)?, &class, rows);
            Ok((class, grid))
        })?;

        let latest = LatestAnswer::of(&class);
        let help = latest.needs_help(&class).into_iter();
        let help = help.map(|help| (help.recent, context.address.to("student", &help.student), why_help(&help)));
        let reteach = latest.reteach(&class).into_iter();
        let reteach = reteach.map(|skill| (skill.recent, skill.skill.as_str().into(), why_reteach(&skill)));
        let lists = [
            ShortList::new(
                ["reteach", "What to reteach", "Nothing, going by the latest work."],
                SKILLS_LISTED,
                Fold::LessPressing,
                reteach,
            ),
            ShortList::new(
                ["help", "Who needs help", "Nobody, going by the latest work."],
                STUDENTS_LISTED,
                Fold::LessPressing,
                help,
            ),
        ];
        let has_answers =
            class.iter().flat_map(|one| one.skills.iter().chain(&one.overall)).any(|node| node.responses > 0);
        let when = match latest.0 {
            Some(time) => format!(" The latest answer was on {}.", time.date()),
            None if has_answers => String::new(),
            None => " There are no answers yet.".into(),
        };
        Ok(Self {
            unknown: (!unknown.is_empty()).then(|| some_of(&unknown, MAX_ROWS)),
            summary: format!("{}.{when}", counted(students.len(), "student")),
            lists: lists.into_iter().filter(|_| has_answers).collect(),
            grid: (!class.is_empty()).then_some(grid),
            paging,
        })
    }
}

/// Each student once, under their present name.
fn known_and_unknown(context: &Context, names: &[String]) -> (Vec<String>, Vec<String>) {
    let (mut known, mut unknown, mut met) = (Vec::new(), Vec::new(), HashSet::new());
    for name in names.iter().filter(|name| !name.trim().is_empty()) {
        let (list, name) = match context.engine.state_reader().present_name(name) {
            Some(present) => (&mut known, present),
            None => (&mut unknown, format!("“{name}”")),
        };
        list.extend(met.insert(name.clone()).then_some(name));
    }
    (known, unknown)
}

fn row_heading(context: &Context, student: &StudentPractice, view: View) -> RowHeading {
    let progress = match student.mastered() {
        0 if view.learner.responses() == 0 => "no answers yet".into(),
        mastered => format!("{mastered} mastered"),
    };
    let level = match view.learner.level() {
        level if level == view.curriculum.finest() || view.learner.responses() == 0 => String::new(),
        0 => ", judged as a whole".into(),
        _ => format!(", judged by {}", view.level_name()),
    };
    RowHeading { student: context.address.to("student", &student.student), progress, level }
}

fn why_help(help: &NeedsHelp) -> String {
    const NAMED: usize = 2;
    match help {
        NeedsHelp { lately, .. } if !lately.is_empty() => format!("mostly wrong lately on {}", some_of(lately, NAMED)),
        NeedsHelp { wrong_in_a_row: wrong @ 1.., .. } => format!("the last {wrong} answers were all wrong"),
        NeedsHelp { struggling, .. } if !struggling.is_empty() => {
            format!("struggling with {}", some_of(struggling, NAMED))
        }
        NeedsHelp { behind, .. } => format!("behind the others on {}", some_of(behind, NAMED)),
    }
}

fn why_reteach(Reteach { weak, practised, lately, .. }: &Reteach) -> String {
    const NAMED: usize = 12;
    let who = if lately.is_empty() { String::new() } else { format!("; lately {}", some_of(lately, NAMED)) };
    format!("hard for {weak} of the {practised} who have tried it{who}")
}
