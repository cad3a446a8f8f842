//! What the estimates say, without learning anything.

use super::{
    Ability, Learner, Model, Prediction, Z_90,
    belief::Normal,
    features::Occasion,
    lanes::{Lanes, Real, with_lanes},
    observe::rare_step,
    standing::{Standing, Standings},
    step::Terms,
};
use crate::{
    Time,
    curriculum::{Curriculum, Node, Nodes},
};

/// One level's view of a student on a node.
pub(super) struct Outlook {
    pub p: f32,
    pub low: f32,
    pub high: f32,
    /// The `p` of an average student with the same practice.
    pub p_others: f32,
    pub inferred: bool,
}

impl Model {
    /// Over all lanes, so that a switch does not move it.
    pub fn ability(&self, learner: &Learner) -> Ability {
        with_lanes!(self.level_count, V => {
            let (root, fit, [gain, _]) = (learner.root::<V>(), learner.fit_lanes(), self.population.levels[0].gains());
            let [ability, growth] = [root.effects.lasting, root.growth].map(|belief| blend(belief.times(gain), fit));
            Ability { mean: ability.mean, sd: ability.var.sqrt(), growth: growth.mean, growth_sd: growth.var.sqrt() }
        })
    }

    /// What [`Self::observe`] would predict, and a 90% interval for `p_correct`.
    pub(super) fn predict(
        &self,
        curriculum: &Curriculum,
        learner: &Learner,
        item: Option<u32>,
        nodes: &[Node],
        at: Option<Time>,
    ) -> (Prediction, [f32; 2]) {
        with_lanes!(self.level_count, V => {
            let mut terms = Terms::new();
            let logit = rare_step::<V>(self, learner, learner.occasion(item, nodes, at), &mut terms).logit;
            let prediction = self.prediction(curriculum, learner, &terms, logit.damped().logistic(), &mut Standings::new());
            (prediction, interval(blend(logit, learner.fit_lanes()), 1.0, prediction.p_correct))
        })
    }

    pub(super) fn outlook(
        &self,
        curriculum: &Curriculum,
        learner: &Learner,
        node: Node,
        level: u8,
        at: Option<Time>,
    ) -> Outlook {
        let mut nodes: Nodes = curriculum.ancestors(node).iter().copied().chain([Node::ROOT, node]).collect();
        nodes.sort_unstable_by_key(|&node| (node.depth, curriculum.node_name(node)));
        nodes.dedup();
        let standing = |at| {
            with_lanes!(self.level_count, V => {
                let mut terms = Terms::<V>::new();
                rare_step(self, learner, learner.occasion(None, &nodes, at), &mut terms);
                self.standing(curriculum, learner, &terms, terms.len() - 1, level)
            })
        };
        let Standing { others, own } = standing(at);
        let logit = self.over_items(others + own);
        let [low, high] = interval(others + own, self.over_items(Normal { mean: 1.0, var: 0.0 }), logit.logistic());
        // Time alone excuses nobody.
        let held_already = || {
            let Standing { others, own } = standing(None);
            self.infers(curriculum, learner, node, self.over_items(others + own))
        };
        Outlook {
            p: logit.logistic(),
            low,
            high,
            p_others: self.over_items(others + Normal::around_zero(own.var)).logistic(),
            inferred: self.infers(curriculum, learner, node, logit) && held_already(),
        }
    }
}

impl Learner {
    /// A query's occasion: without a date, as of the last response.
    pub(super) fn occasion<'a>(&self, item: Option<u32>, nodes: &'a [Node], at: Option<Time>) -> Occasion<'a> {
        Occasion { item, nodes, time: at.or_else(|| self.last_time(Node::ROOT)), is_exam: false }
    }
}

/// The mean and variance of a mixture of the lanes.
fn blend<V: Lanes>(belief: Normal<V>, fit: V) -> Normal<f32> {
    let mean = (belief.mean * fit).sum();
    let apart = belief.mean - V::all(mean);
    Normal { mean, var: ((belief.var + apart * apart) * fit).sum() }
}

/// A 90% interval for the chance whose logit is `scale` times `logit`, stretched if need be to hold its mean `p`.
fn interval(logit: Normal<f32>, scale: f32, p: f32) -> [f32; 2] {
    let end = |deviations: f32| (scale * (logit.mean + deviations * logit.var.sqrt())).logistic();
    [end(-Z_90).min(p), end(Z_90).max(p)]
}
