//! The score that a student can expect on an exam.

use serde::{Deserialize, Serialize};

use super::{exam_scores::PossibleScores, view::View};
use crate::{
    curriculum::Curriculum,
    model::logit::ExamQuestion,
    types::{ExamItem, Invalid, Result, Time},
};

/// An exam score, in points.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Forecast {
    /// The expected score.
    pub expected: f64,
    /// The lower end of an interval that holds the score itself with 90% probability or more. Both ends are possible scores.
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
    questions: Vec<ExamQuestion>,
    scores: PossibleScores,
    unknown_items: usize,
}

const MOST_POINTS: f64 = 1e9;

impl Exam {
    pub fn new(curriculum: &Curriculum, items: &[ExamItem]) -> Result<Self> {
        if items.is_empty() {
            return Err(Invalid::Exam.error("the exam has no items; list at least one"));
        }
        let (mut questions, mut unknown_items) = (Vec::new(), 0);
        for ExamItem { item: name, tags, points } in items {
            if !(0.0..=MOST_POINTS).contains(points) {
                return Err(
                    Invalid::Exam.error(format!("item {name:?} is worth {points} points; give 0 to {MOST_POINTS}"))
                );
            }
            let (item, nodes) = curriculum.look_up(name, tags);
            unknown_items += usize::from(item.is_none() && nodes.len() == 1);
            questions.push(ExamQuestion { item, nodes, points: *points });
        }
        let points: Vec<f64> = items.iter().map(|item| item.points).collect();
        Ok(Self { questions, scores: PossibleScores::new(&points), unknown_items })
    }
}

impl View<'_> {
    pub fn forecast(&self, exam: &Exam, at: Option<Time>) -> Forecast {
        let (expected, variance) = self.model.exam_score(self.learner, &exam.questions, at);
        let [low, high] = exam.scores.interval(expected, variance);
        Forecast { expected, low, high, total: exam.scores.total(), unknown_items: exam.unknown_items }
    }
}
