//! What authors know: the columns of a skills table that are no levels.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;

use super::prerequisites::{Prerequisites, SkillGraph};
use crate::types::{Annotation, Invalid, Result, SkillsTable, shown};

/// No logit is further from 0. A column that has such numbers is on another scale.
const LARGEST_LOGIT: f32 = 7.0;
/// A column with nothing under 0 and something over this is a rating.
const LARGEST_UNSIGNED_LOGIT: f32 = 3.0;

/// What is supposed of an item before anybody has answered it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ItemPrior {
    /// In logits.
    pub difficulty: f32,
    /// The chance that a blind answer is right.
    pub guess: f32,
}

#[derive(Default)]
pub(crate) struct Annotations<'a> {
    pub items: BTreeMap<&'a str, ItemPrior>,
    pub confidences: BTreeMap<&'a str, f32>,
    pub prerequisites: BTreeMap<&'a str, Prerequisites<&'a str>>,
}

impl<'a> Annotations<'a> {
    /// A column that is among the `levels`, which are those that run, says nothing here.
    pub fn of(table: &'a SkillsTable, levels: &[String]) -> Result<Self> {
        let is_named = |column: &str, level: &str| column.eq_ignore_ascii_case(level);
        let column = |wanted: Annotation| {
            let runs = levels.iter().any(|level| is_named(level, wanted.name()));
            table.levels.iter().position(|name| is_named(name, wanted.name()) && !runs)
        };
        let mut annotations = Self::default();
        for (item, difficulty) in in_logits(by_item(table, Annotation::Difficulty, column)?) {
            annotations.items.entry(item).or_default().difficulty = difficulty;
        }
        for (item, guess) in by_item(table, Annotation::Guess, column)? {
            annotations.items.entry(item).or_default().guess = guess;
        }
        let Some(skills) = levels.last().and_then(|finest| table.levels.iter().position(|name| is_named(name, finest)))
        else {
            return Ok(annotations);
        };
        for (row, cell) in filled(table, column(Annotation::Confidence)) {
            let confidence = value(Annotation::Confidence, table, row, cell)?;
            let highest = annotations.confidences.entry(table.cell(row, skills)).or_default();
            *highest = confidence.max(*highest);
        }
        if let Some(requires) = column(Annotation::Requires) {
            annotations.prerequisites = SkillGraph::read(table, skills, requires)?.without_cycles()?;
        }
        Ok(annotations)
    }

    /// Each (column, item or skill) that `other` says something else of.
    pub fn differences(&self, other: &Self) -> BTreeSet<(Annotation, &'a str)> {
        let mut differences = BTreeSet::new();
        for (one, other) in [(self, other), (other, self)] {
            for (&item, prior) in &one.items {
                let ItemPrior { difficulty, guess } = other.items.get(item).copied().unwrap_or_default();
                differences.extend((difficulty != prior.difficulty).then_some((Annotation::Difficulty, item)));
                differences.extend((guess != prior.guess).then_some((Annotation::Guess, item)));
            }
            let confidences = one.confidences.iter().filter(|&(skill, own)| other.confidences.get(skill) != Some(own));
            differences.extend(confidences.map(|(&skill, _)| (Annotation::Confidence, skill)));
            let required = one.prerequisites.iter().filter(|&(skill, own)| {
                other.prerequisites.get(skill).is_none_or(|theirs| theirs.skills != own.skills)
            });
            differences.extend(required.map(|(&skill, _)| (Annotation::Requires, skill)));
        }
        differences
    }
}

/// The cells of a column that are not empty, each after its row's number.
fn filled(table: &SkillsTable, column: Option<usize>) -> impl Iterator<Item = (usize, &str)> {
    let cells =
        column.into_iter().flat_map(move |column| (0..table.rows.len()).map(move |row| (row, table.cell(row, column))));
    cells.filter(|(_, cell)| !cell.is_empty())
}

fn value(annotation: Annotation, table: &SkillsTable, row: usize, cell: &str) -> Result<f32> {
    let refuse = |reason| Invalid::SkillsTable.error(format!("item {}: {reason}", shown(&table.rows[row].item)));
    annotation.value(cell).map_err(refuse)
}

fn by_item(
    table: &SkillsTable,
    annotation: Annotation,
    column: impl Fn(Annotation) -> Option<usize>,
) -> Result<HashMap<&str, f32>> {
    let mut values = HashMap::new();
    for (row, cell) in filled(table, column(annotation)) {
        let (item, value) = (&*table.rows[row].item, value(annotation, table, row, cell)?);
        if *values.entry(item).or_insert(value) != value {
            return Err(Invalid::SkillsTable.error(format!(
                "the rows of item {} differ in `{}`; give it the same in each, or leave the column out with --column {1}=",
                shown(item),
                annotation.name()
            )));
        }
    }
    Ok(values)
}

/// A rating, such as 1 to 5 or 0 to 100, is spread from -1 to 1.
fn in_logits(difficulties: HashMap<&str, f32>) -> impl Iterator<Item = (&str, f32)> {
    let (least, most) =
        difficulties.values().fold((f32::MAX, f32::MIN), |(least, most), &one| (one.min(least), one.max(most)));
    let is_rating = most.max(-least) > LARGEST_LOGIT
        || (least >= 0.0 && most > LARGEST_UNSIGNED_LOGIT)
        || (least >= 1.0 && least < most && difficulties.values().all(|value| value.fract() == 0.0));
    let (middle, half) = if is_rating { (least.midpoint(most), most / 2.0 - least / 2.0) } else { (0.0, 1.0) };
    difficulties.into_iter().map(move |(item, value)| (item, if half > 0.0 { (value - middle) / half } else { 0.0 }))
}
