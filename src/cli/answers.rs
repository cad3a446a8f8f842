//! Mastery, advice, predictions and the class grid, for people.

use std::io::Write;

use serde::Serialize;

use super::print;
use crate::{Advice, Blame, ClassGrid, GridCell, GridRow, ItemPrediction, MasteryStatus, NodeMastery, Result};

/// Longer lists end in a count.
const NAMES_SHOWN: usize = 6;
const GRID_KEY: &str = "# mastered  + inferred  r review  o learning  b behind  ! struggling  ? too few  . not begun";

#[derive(Serialize)]
pub(super) struct Next {
    #[serde(flatten)]
    pub advice: Advice,
    pub items: Vec<ItemPrediction>,
}

fn chance(p: f32) -> String {
    format!("{p:.2}")
}

fn interval(low: f32, high: f32) -> String {
    format!("{low:.2} to {high:.2}")
}

fn some_of(names: &[String]) -> String {
    match names.split_at_checked(NAMES_SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

pub(super) fn print_mastery(out: &mut dyn Write, nodes: &[NodeMastery]) -> Result<()> {
    let row = |node: &NodeMastery| {
        let status = match node {
            NodeMastery { inferred: true, .. } => "mastered, by inference",
            NodeMastery { due_for_review: true, .. } => "mastered, due for review",
            _ => node.status.as_str(),
        };
        let [right, responses] = [node.right, node.responses].map(|count| count.to_string());
        [node.node.clone(), status.into(), chance(node.p), interval(node.low, node.high), right, responses]
    };
    let level = nodes.first().map_or("node", |node| &node.level);
    print::table(out, &[level, "status", "p", "90% interval", "right", "of"], nodes.iter().map(row))
}

pub(super) fn print_next(out: &mut dyn Write, Next { advice, items }: &Next) -> Result<()> {
    let Advice { level, level_probability, next, remaining, mastered, excused } = advice;
    print::line(out, format_args!("level {level} (p {level_probability:.2}); {remaining} skills need work"))?;
    for (label, skills) in [("mastered", mastered), ("excused by inference", excused)] {
        if !skills.is_empty() {
            print::line(out, format_args!("{label}: {}", some_of(skills)))?;
        }
    }
    if !next.is_empty() {
        let rows = next
            .iter()
            .map(|step| [step.action.as_str().into(), step.skill.clone(), chance(step.p), step.responses.to_string()]);
        print::table(out, &["next", "skill", "p", "responses"], rows)?;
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
        [item.item.clone(), chance(item.p_correct), interval(item.low, item.high), chance(item.mastery), note.into()]
    };
    print::table(out, &["item", "p correct", "90% interval", "mastery", ""], predictions.iter().map(row))
}

pub(super) fn print_blame(out: &mut dyn Write, blames: &[Blame]) -> Result<()> {
    let row = |blame: &Blame| [blame.skill.clone(), format!("{:.0}%", 100.0 * blame.share), chance(blame.p)];
    print::table(out, &["skill", "at fault", "p"], blames.iter().map(row))
}

fn mark(cell: &GridCell) -> char {
    match cell {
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
        let rows =
            grid.needs_help.iter().map(|help| [help.student.clone(), some_of(&help.struggling), some_of(&help.behind)]);
        print::table(out, &["needs help", "struggling on", "behind on"], rows)?;
    }
    if !grid.reteach.is_empty() {
        let rows = grid.reteach.iter().map(|skill| {
            [skill.skill.clone(), skill.weak.to_string(), skill.practised.to_string(), chance(skill.mean_p)]
        });
        print::table(out, &["reteach", "weak", "of", "mean p"], rows)?;
    }
    Ok(())
}
