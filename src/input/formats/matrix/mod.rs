//! A row for each student and a column for each item: a plain matrix, Moodle's grades report, and Canvas's student
//! analysis and gradebook.

mod columns;

use super::datashop::hash;
use crate::{
    input::{
        checks::is_summary,
        collector::{Collector, Miss, RawResponse},
        delimited::{Cells, Place},
        header::has_key,
        outcomes::{NO_ANSWER, Scale, is_unanswered},
        values::{self, number},
    },
    types::shown,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    Moodle,
    CanvasQuiz,
    CanvasGradebook,
}

#[derive(Clone)]
struct Item {
    name: String,
    column: usize,
    max: Option<f64>,
}

#[derive(Clone)]
pub(crate) struct Matrix {
    kind: Kind,
    /// The columns that make up a student's name. With none, students are numbered.
    student: Vec<usize>,
    items: Vec<Item>,
    time: Option<usize>,
    attempt: Option<usize>,
    scale: Scale,
    rows: u64,
}

impl Matrix {
    pub fn name(&self) -> &'static str {
        match self.kind {
            Kind::Plain if self.student.is_empty() => "matrix of numbered students by items",
            Kind::Plain => "matrix of students by items",
            Kind::Moodle => "Moodle grades",
            Kind::CanvasQuiz => "Canvas student analysis",
            Kind::CanvasGradebook => "Canvas gradebook",
        }
    }

    /// Moodle has a row for each attempt, and does not number them.
    pub fn has_unnumbered_attempts(&self) -> bool {
        self.kind == Kind::Moodle
    }

    pub fn student(&self, cells: Cells) -> String {
        self.student.iter().map(|&column| cells.get(column)).collect::<Vec<_>>().join(" ").trim().into()
    }

    pub fn read(&mut self, cells: Cells, place: Place, out: &mut Collector) -> Result<(), Miss> {
        let label = cells.iter().find(|cell| !cell.is_empty()).ok_or(Miss::Bad(String::new()))?;
        if names_maxima(label) {
            if !out.log.is_empty() || !out.log.rejected.is_empty() {
                return Err(Miss::Bad(
                    "the maxima come after scores that they apply to; move this row up to the header".into(),
                ));
            }
            self.items.iter_mut().for_each(|item| item.max = number(cells.get(item.column)));
            return Ok(());
        }
        let mut student = self.student(cells);
        if is_summary(label)
            || (student.is_empty() && (self.kind == Kind::CanvasGradebook || cells.iter().any(is_summary)))
        {
            return Err(Miss::Skip("row of no student"));
        }
        if self.student.is_empty() {
            self.rows += 1;
            student = format!("{}-{}", out.stem, self.rows);
        }
        let mut outcomes = Vec::with_capacity(self.items.len());
        for Item { name, column, max } in &self.items {
            let cell = cells.get(*column);
            // Canvas gives 0 for a question that was left blank.
            let is_blank =
                self.kind == Kind::CanvasQuiz && cells.get(column - 1).is_empty() && number(cell) == Some(0.0);
            outcomes.push(match self.scale.outcome(cell, *max, &out.reader.settings) {
                _ if is_blank => Err(Miss::Skip(NO_ANSWER)),
                Err(Miss::Bad(reason)) => return Err(format!("under {}, {reason}", shown(name)).into()),
                outcome => outcome,
            });
        }
        let attempt = values::count("attempt", cells.optional(self.attempt)).ok();
        let first_attempt = out.reader.settings.first_attempt.unwrap_or(1);
        let time = Some(cells.optional(self.time)).filter(|time| !is_unanswered(time)).unwrap_or_default();
        for (Item { name, .. }, outcome) in self.items.iter().zip(outcomes) {
            let outcome = out.check_attempt(attempt, first_attempt).and(outcome);
            if let Some(correct) = out.unless_skipped(outcome)? {
                // Every quiz of Moodle's has a "Q. 1".
                let item =
                    &if self.kind == Kind::Moodle { format!("{} | {name}", quiz(out.stem)) } else { name.clone() };
                let key = self.has_unnumbered_attempts().then(|| hash(&[&student, name]));
                out.add(&RawResponse { student: &student, item, correct, time, key, ..RawResponse::default() }, place)?;
            }
        }
        Ok(())
    }
}

/// A quiz's name, from that of a download such as `MATH1-Fractions-grades (2)`.
fn quiz(stem: &str) -> &str {
    stem.rsplit_once("-grades").map_or(stem, |(quiz, _)| quiz)
}

/// Whether a row of this name gives each item's maximum. Max alone is a student.
fn names_maxima(label: &str) -> bool {
    ["pointspossible", "maximum", "maxscore", "maxpoints", "maxmarks", "outof"]
        .iter()
        .any(|known| has_key(label, known))
}
