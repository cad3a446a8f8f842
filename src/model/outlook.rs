//! What the estimates say, without learning anything.

use super::{Learner, MasteryStatus, Model, Observation, Prediction, query::Question};
use crate::{
    Time,
    curriculum::{Curriculum, Node, Nodes, Task},
};

/// One lane's view of a student on a node.
pub(super) struct Outlook {
    pub p: f32,
    pub low: f32,
    pub high: f32,
    pub p_others: f32,
    pub inferred: bool,
}

/// What a student has done on a node.
#[derive(Default)]
pub(super) struct Record {
    pub responses: u32,
    pub right: u32,
    pub time: Option<Time>,
    pub status: MasteryStatus,
}

impl Model {
    pub(super) fn predict(
        &self,
        _curriculum: &Curriculum,
        learner: &Learner,
        item: Option<u32>,
        nodes: &[Node],
        at: Option<Time>,
    ) -> (Prediction, [f32; 2]) {
        let task = &Task { item: item.unwrap_or(u32::MAX), nodes: Nodes::from_slice(nodes) };
        let observation = Observation { task, time: at, correct: true };
        let prediction = self.step(&mut learner.clone(), observation, &mut Vec::new()).0;
        (prediction, [0.0, 1.0])
    }

    pub(super) fn outlook(
        &self,
        curriculum: &Curriculum,
        learner: &Learner,
        node: Node,
        lane: u8,
        at: Option<Time>,
    ) -> Outlook {
        let mut nodes = [&[Node::ROOT, node], curriculum.ancestors(node)].concat();
        nodes.sort();
        nodes.dedup();
        let p = |learner| self.predict(curriculum, learner, None, &nodes, at).0.p_at[usize::from(lane)];
        Outlook { p: p(learner), low: 0.0, high: 1.0, p_others: p(&self.new_learner()), inferred: false }
    }

    /// The mean and variance of the score.
    pub(super) fn exam_score(&self, learner: &Learner, questions: &[Question], at: Option<Time>) -> (f64, f64) {
        questions.iter().fold((0.0, 0.0), |(mean, variance), Question { item, nodes, points }| {
            let task = &Task { item: item.unwrap_or(u32::MAX), nodes: nodes.clone() };
            let observation = Observation { task, time: at, correct: true };
            let p = f64::from(self.step(&mut learner.clone(), observation, &mut Vec::new()).0.p_correct);
            (mean + points * p, variance + points * points * p * (1.0 - p))
        })
    }
}
