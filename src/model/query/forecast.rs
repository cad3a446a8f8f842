//! The score that a student can expect on an exam.

use serde::{Deserialize, Serialize};

use super::View;
use crate::{
    Error, ExamItem, Result, Time,
    curriculum::Curriculum,
    model::{Z_90, exam::Question},
};

/// An exam score, in points.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
pub struct Forecast {
    /// The expected score.
    pub expected: f64,
    /// The lower end of a 90% interval for the score itself.
    pub low: f64,
    /// The upper end of that interval.
    pub high: f64,
    /// The score with every answer right.
    pub total: f64,
    /// How many of the exam's items are not known and have no known tag. They are forecast from ability alone.
    pub unknown_items: usize,
}

/// An exam, checked and numbered once for any number of students.
#[derive(Clone, Debug)]
pub(crate) struct Exam {
    questions: Vec<Question>,
    unknown_items: usize,
}

const MOST_POINTS: f64 = 1e9;

impl Exam {
    pub fn new(curriculum: &Curriculum, items: &[ExamItem]) -> Result<Self> {
        if items.is_empty() {
            return Err(Error::Input("the exam has no items; list at least one".into()));
        }
        let mut exam = Self { questions: Vec::new(), unknown_items: 0 };
        for ExamItem { item: name, tags, points } in items {
            if !(0.0..=MOST_POINTS).contains(points) {
                return Err(Error::Input(format!("item {name:?} is worth {points} points; give 0 to {MOST_POINTS}")));
            }
            let (item, nodes) = curriculum.look_up(name, tags);
            exam.unknown_items += usize::from(item.is_none() && nodes.len() == 1);
            exam.questions.push(Question { item, nodes, points: *points });
        }
        Ok(exam)
    }
}

impl View<'_> {
    pub fn forecast(&self, exam: &Exam, at: Option<Time>) -> Forecast {
        let total: f64 = exam.questions.iter().map(|question| question.points).sum();
        let (expected, variance) = self.model.exam_score(self.learner, &exam.questions, at);
        let unknown_items = exam.unknown_items;
        if total == 0.0 {
            return Forecast { expected: 0.0, low: 0.0, high: 0.0, total, unknown_items };
        }
        // A share is nearly normal on the arcsine scale, which also keeps the interval between no marks and full marks.
        let share = expected / total;
        let reach = f64::from(Z_90) * variance.sqrt() / total / (2.0 * (share * (1.0 - share)).sqrt());
        let end = |by: f64| total * (share.sqrt().asin() + by).clamp(0.0, std::f64::consts::FRAC_PI_2).sin().powi(2);
        Forecast { expected, low: end(-reach), high: end(reach), total, unknown_items }
    }
}
