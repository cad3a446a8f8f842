//! The mean and variance of an exam score. Questions that share a node go right or wrong together.

use super::{
    Learner, Model,
    belief::Normal,
    features::Occasion,
    lanes::{Lanes, with_lanes},
    observe::rare_step,
    preprocess::skills,
    step::Terms,
};
use crate::{
    Time,
    curriculum::{Node, Nodes},
};

/// One question of an exam, numbered.
#[derive(Clone, Debug)]
pub(super) struct Question {
    pub item: Option<u32>,
    pub nodes: Nodes,
    pub points: f64,
}

impl Model {
    /// The mean and variance of the score, over all lanes.
    pub(super) fn exam_score(&self, learner: &Learner, questions: &[Question], at: Option<Time>) -> (f64, f64) {
        with_lanes!(self.level_count, V => self.exam_score_in::<V>(learner, questions, at))
    }

    fn exam_score_in<V: Lanes>(&self, learner: &Learner, questions: &[Question], at: Option<Time>) -> (f64, f64) {
        let (fit, zero) = (learner.fit_lanes::<V>(), V::all(0.0));
        let (mut expected, mut means, mut variances) = (0.0, zero, zero);
        // How many points one standard deviation of a node's effects is worth, through each question.
        let mut swings: Vec<(Node, V)> = Vec::new();
        let mut terms = Terms::new();
        for question in questions {
            terms.clear();
            let occasion = Occasion { is_exam: true, ..learner.occasion(question.item, &question.nodes, at) };
            let step = rare_step::<V>(self, learner, occasion, &mut terms);
            let item = self.exam_item(question) + Normal { mean: learner.usual_context, var: 0.0 };
            let logit = step.nodes.shared + step.nodes.own.times(V::all(step.gain)) + item.in_every_lane();
            let (p, points) = (logit.damped().logistic(), question.points as f32);
            let noise = p * (V::all(1.0) - p);
            expected += question.points * f64::from((p * fit).sum());
            means = means + p.times(points);
            variances = variances + noise.times(points * points);
            for term in &terms {
                let spread = (term.shared.var * V::all(f32::from(term.node.depth > 0))
                    + term.own.var.times(step.gain * step.gain))
                .root();
                let swing = (noise * logit.damping() * spread).times(points * term.weight);
                // A question's own noise has its share of this already.
                variances = variances - swing * swing;
                swings.push((term.node, swing));
            }
        }
        swings.sort_by_key(|&(node, _)| node);
        for of_node in swings.chunk_by(|one, other| one.0 == other.0) {
            let swing = of_node.iter().fold(zero, |sum, &(_, swing)| sum + swing);
            variances = variances + swing * swing;
        }
        let apart = means - V::all(expected as f32);
        (expected, f64::from(((variances + apart * apart) * fit).sum().max(0.0)))
    }

    /// What an item adds under usual conditions. One that nobody has answered is typical of its skills.
    fn exam_item(&self, question: &Question) -> Normal<f32> {
        let skills = skills(&question.nodes);
        let mean_of = |part: usize| {
            skills.iter().map(|skill| self.population.node(skill.number).typical.mean[part]).sum::<f32>()
                / skills.len() as f32
        };
        let [typical_easiness, context, finer, spacing] = [0, 1, 2, 3].map(mean_of);
        let easiness = match self.population.item(question.item) {
            weights if *weights == self.population.new_item => {
                Normal { mean: typical_easiness, var: self.priors.item_spread }
            }
            weights => Normal { mean: weights.main.mean[0], var: weights.main.var[0] },
        };
        easiness + Normal { mean: context + finer + spacing, var: 0.0 }
    }
}
