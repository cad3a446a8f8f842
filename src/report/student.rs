//! One student, in plain words: where they need help, what to do next, what is due, and what their level means.

use askama::Template;

use super::{
    chart::Chart,
    context::Context,
    figures::counted,
    marks::describe,
    mastery_map::MasteryMap,
    short_list::{Fold, ShortList},
    trajectory,
};
use crate::{
    curriculum::Node,
    model::{Action, LatestAnswer, Practice, StudentPractice, Suggestion, View},
    types::Result,
};

/// A list shows so many skills before it folds.
const LISTED: usize = 5;
/// Under this probability, a level is called uncertain.
const SETTLED: f32 = 0.6;

#[derive(Template)]
#[template(path = "student.html")]
pub(super) struct StudentSection {
    summary: String,
    level: Option<String>,
    lists: [ShortList; 3],
    map: MasteryMap,
    charts: Vec<Chart>,
}

impl StudentSection {
    pub fn new(context: &Context, name: &str) -> Result<Self> {
        let engine = context.engine;
        let (answers, now) = (engine.responses(name)?, Some(context.now));
        let charts = trajectory::charts(&engine.trajectory(name)?, &engine.levels());
        let (summary, level, lists, map) = engine.state_reader().with_view(name, None, |view| {
            let skill_set = context.skill_set(view.curriculum)?;
            let practice = view.practice(name, &skill_set.filter(), now);
            let steps = view.advice(&skill_set, usize::MAX, now).next.into_iter();
            let steps = steps.filter(|step| step.action != Action::Review).take(LISTED).map(next_step);
            let due = view.reviews(name, &skill_set, usize::MAX, now).skills.into_iter().map(|review| {
                (review.skill, review.due.map_or("may have slipped".into(), |due| format!("due since {}", due.date())))
            });
            let lists = [
                skill_list(["trouble", "Where they need help", "Nowhere, going by their answers."], trouble(&practice)),
                skill_list(["next", "What to do next", "Nothing new: every skill is done."], steps),
                skill_list(["due", "Due for review", "Nothing is due."], due),
            ];
            Ok((
                summary(view, &practice),
                meaning_of_level(view),
                lists,
                MasteryMap::new(context, view, &practice, &answers)?,
            ))
        })?;
        Ok(Self { summary, level, lists, map, charts })
    }
}

fn skill_list(headings: [&'static str; 3], skills: impl Iterator<Item = (String, String)>) -> ShortList {
    ShortList::new(headings, LISTED, Fold::More, skills.map(|(skill, words)| (true, skill.into(), words)))
}

fn summary(view: View, practice: &StudentPractice) -> String {
    let all = view.learner.record(Node::ROOT);
    let last =
        view.learner.last_time(Node::ROOT).map(|time| format!(", the last on {}", time.date())).unwrap_or_default();
    let mastered = counted(practice.mastered(), "skill");
    let unit = if practice.overall.is_none() { " of this unit" } else { "" };
    format!("{} in all{last}; {} right. {mastered}{unit} mastered.", counted(all.responses, "answer"), all.right)
}

/// Those that they struggle with first, and then by how badly and how lately.
fn trouble(practice: &StudentPractice) -> impl Iterator<Item = (String, String)> {
    let latest = LatestAnswer::of(std::slice::from_ref(practice));
    let is_trouble = |skill: &&Practice| skill.is_struggling() || skill.is_failing() || skill.is_behind;
    let mut skills: Vec<&Practice> = practice.skills.iter().filter(is_trouble).collect();
    skills.sort_by(|one, other| {
        other.is_struggling().cmp(&one.is_struggling()).then(latest.urgency(other).total_cmp(&latest.urgency(one)))
    });
    skills.into_iter().map(|skill| {
        let others = if skill.is_behind { ". Others find it easier." } else { "" };
        (skill.name.clone(), describe(skill) + others)
    })
}

fn next_step(step: Suggestion) -> (String, String) {
    let answers = counted(step.right_answers_needed, "right answer");
    let advice = match (step.action, &step.needed_for) {
        (Action::Help, _) => "Teach it again; more practice alone has not helped.".into(),
        (Action::StepBack, Some(later)) => format!("Go back to it; {later} rests on it."),
        (_, Some(later)) => format!("It comes before {later}."),
        (Action::Start, _) => "Start it.".into(),
        _ => format!("Keep practising; about {answers} in a row would master it."),
    };
    (step.skill, advice)
}

/// None where there is only one level.
fn meaning_of_level(view: View) -> Option<String> {
    let (level, finest) = (view.learner.level(), view.curriculum.finest());
    let meaning = match level {
        _ if finest == 0 => return None,
        _ if level == finest => "Each skill is judged on its own, since how they do on one says little about the others.".into(),
        0 => "How they do on one skill says much about the whole course, so doing well lets them skip skills that they have not practised.".into(),
        _ => format!(
            "How they do on one skill says much about the others of its {}, so doing well lets them skip some of those.",
            view.level_name()
        ),
    };
    let certainty = match view.learner.pinned() {
        Some(_) => " An operator has set this.",
        None if view.level_probability() < SETTLED => " That is not certain yet, and may change.",
        None => "",
    };
    Some(meaning + certainty)
}
