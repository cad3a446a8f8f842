//! Mastery, advice, predictions and the class grid, for people.

use std::io::Write;

use super::print;
use crate::{
    model::{
        Advice, Blame, ClassGrid, GridCell, GridRow, ItemPrediction, MasteryStatus, Next, NodeMastery, Placement,
        Review, Reviews,
    },
    report::{percent, status_of},
    types::{Result, Time},
};

/// Longer lists end in a count.
const NAMES_SHOWN: usize = 6;
const GRID_KEY: &str =
    "# mastered  + excused  r review  o learning  b behind  ! struggling  ? too few  . not begun  M, L by override";

fn chance(p: f32) -> String {
    format!("{p:.2}")
}

fn interval(low: f32, high: f32) -> String {
    format!("{low:.2} to {high:.2}")
}

pub(super) fn some_of(names: &[String]) -> String {
    match names.split_at_checked(NAMES_SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

pub(super) fn print_mastery(out: &mut dyn Write, nodes: &[NodeMastery]) -> Result<()> {
    let row = |node: &NodeMastery| {
        let NodeMastery { known, p, low, high, progress, right, responses, right_answers_needed: needed, .. } = *node;
        let to_do =
            if node.mastered && !node.due_for_review { review(node.due) } else { format!("about {needed} right") };
        let (name, status, right) = (node.node.clone(), status_of(node), format!("{right} of {responses}"));
        [
            name,
            status,
            chance(known),
            percent(progress),
            chance(p),
            interval(low, high),
            right,
            to_do,
            node.reason.to_string(),
        ]
    };
    let level = nodes.first().map_or("node", |node| &node.level);
    let header = [level, "status", "known", "progress", "p", "90% interval", "right", "to do", "why"];
    print::table(out, &header, nodes.iter().map(row))
}

fn review(due: Option<Time>) -> String {
    due.map(|due| format!("review on {}", due.date())).unwrap_or_default()
}

pub(super) fn print_due(out: &mut dyn Write, students: &[Reviews]) -> Result<()> {
    let (count, with_any) = students.iter().fold((0, 0), |(all, any), one| (all + one.count, any + one.count.min(1)));
    print::line(out, format_args!("{count} skills are due for review, for {with_any} of {} students", students.len()))?;
    let rows = students.iter().flat_map(|Reviews { student, skills, .. }| {
        skills.iter().map(|Review { skill, due, known }| {
            [student.clone(), skill.clone(), due.map(Time::date).unwrap_or_default(), chance(*known)]
        })
    });
    if count == 0 { Ok(()) } else { print::table(out, &["student", "skill", "due since", "known"], rows) }
}

pub(super) fn print_next(out: &mut dyn Write, Next { advice, items, placement }: &Next) -> Result<()> {
    let Advice { level, level_probability, next, remaining, mastered, excused, locked, overridden } = advice;
    print::line(out, format_args!("level {level} (p {level_probability:.2}); {remaining} skills need work"))?;
    if let Some(Placement { done, asked, certainty, known, unknown }) = placement {
        let (state, sure) = (if *done { "has asked enough" } else { "goes on" }, percent(*certainty));
        print::line(
            out,
            format_args!(
                "placement {state}: after {asked} items, {} skills seem known and {} not, with {sure} certainty",
                known.len(),
                unknown.len()
            ),
        )?;
    }
    for (label, skills) in [
        ("mastered", mastered),
        ("excused", excused),
        ("waiting for a prerequisite", locked),
        ("overridden", overridden),
    ] {
        if !skills.is_empty() {
            print::line(out, format_args!("{label}: {}", some_of(skills)))?;
        }
    }
    if !next.is_empty() {
        let rows = next.iter().map(|step| {
            let (action, needed) = (step.action.as_str().into(), format!("about {} right", step.right_answers_needed));
            [
                action,
                step.skill.clone(),
                chance(step.known),
                chance(step.p),
                step.responses.to_string(),
                needed,
                step.needed_for.iter().map(|skill| format!("for {skill}")).collect(),
            ]
        });
        print::table(out, &["next", "skill", "known", "p", "responses", "to do", ""], rows)?;
    }
    if items.is_empty() { Ok(()) } else { print_predictions(out, items) }
}

pub(super) fn print_predictions(out: &mut dyn Write, predictions: &[ItemPrediction]) -> Result<()> {
    let row = |item: &ItemPrediction| {
        let note = match item {
            ItemPrediction { known: false, .. } => "not a known item",
            ItemPrediction { mastered: true, .. } => "mastered",
            _ => "",
        };
        [
            item.item.clone(),
            some_of(&item.skills),
            chance(item.p_correct),
            interval(item.low, item.high),
            chance(item.mastery),
            note.into(),
        ]
    };
    print::table(out, &["item", "skills", "p correct", "90% interval", "mastery", ""], predictions.iter().map(row))
}

pub(super) fn print_blame(out: &mut dyn Write, blames: &[Blame]) -> Result<()> {
    let row = |blame: &Blame| [blame.skill.clone(), percent(blame.share), chance(blame.p)];
    print::table(out, &["skill", "at fault", "p"], blames.iter().map(row))
}

fn mark(cell: &GridCell) -> char {
    match cell {
        GridCell { overridden: true, mastered, .. } => {
            if *mastered {
                'M'
            } else {
                'L'
            }
        }
        GridCell { due_for_review: true, .. } => 'r',
        GridCell { inferred: true, .. } => '+',
        GridCell { mastered: true, .. } => '#',
        GridCell { status: MasteryStatus::Struggling, .. } => '!',
        GridCell { behind: true, .. } => 'b',
        GridCell { status: MasteryStatus::Learning, .. } => 'o',
        GridCell { responses: 0, .. } => '.',
        _ => '?',
    }
}

pub(super) fn print_class(out: &mut dyn Write, grid: &ClassGrid) -> Result<()> {
    print::line(out, format_args!("{} students by {} skills: {GRID_KEY}", grid.students.len(), grid.skills.len()))?;
    let row = |row: &GridRow| {
        let mastered = row.cells.iter().filter(|cell| cell.mastered).count();
        let level = format!("{} (p {:.2})", row.level, row.level_probability);
        [row.student.clone(), level, mastered.to_string(), row.cells.iter().map(mark).collect()]
    };
    let columns = match grid.skills.as_slice() {
        [first, .., last] => format!("{} to {}", first.skill, last.skill),
        only => only.iter().map(|column| column.skill.as_str()).collect(),
    };
    print::table(out, &["student", "level", "mastered", &columns], grid.students.iter().map(row))?;
    if !grid.needs_help.is_empty() {
        let rows = grid.needs_help.iter().map(|help| {
            let lately = match help.wrong_in_a_row {
                0 => some_of(&help.lately),
                wrong => format!("{wrong} answers in a row"),
            };
            [help.student.clone(), lately, some_of(&help.struggling), some_of(&help.behind)]
        });
        print::table(out, &["needs help", "failing lately", "struggling on", "behind on"], rows)?;
    }
    if !grid.reteach.is_empty() {
        let rows = grid.reteach.iter().map(|skill| {
            [skill.skill.clone(), skill.weak.to_string(), skill.practised.to_string(), chance(skill.mean_p)]
        });
        print::table(out, &["reteach", "weak", "of", "mean p"], rows)?;
    }
    Ok(())
}
