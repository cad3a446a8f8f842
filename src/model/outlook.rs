//! What the estimates say, without learning anything.

use super::{
    Ability, Learner, Model, Prediction, Z_90,
    belief::Normal,
    features::Occasion,
    lanes::{Lanes, Real, with_lanes},
    standing::Standing,
    sums::{NodeTerms, rare_sums},
};
use crate::{
    Time,
    curriculum::{Curriculum, Node},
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
            let (root, fit, gain) = (learner.root::<V>(), learner.fit_lanes(), self.population.gains.ability.get::<V>().mean);
            let [ability, growth] = [root.ability, root.growth].map(|belief| blend(belief.times(gain), fit));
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
            let mut terms = NodeTerms::default();
            let sums = rare_sums::<V>(self, learner, learner.occasion(item, nodes, at), &mut terms);
            let step = self.step(learner, item, &sums);
            let p = step.logit.damped().logistic();
            let (prediction, _) = self.prediction(curriculum, learner, &sums, &mut terms, p);
            (prediction, interval(blend(step.logit, learner.fit_lanes()), prediction.p_correct, |logit| logit))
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
        let standing = |at: Option<Time>| {
            self.standing_on(curriculum, learner, node, level, at.or_else(|| learner.last_time(Node::ROOT)))
        };
        let Standing { others, own } = standing(at);
        let logit = learner.ceilings.cap(node, self.mastery_logit(others + own));
        let [low, high] = interval(others + own, logit.logistic(), |mean| self.mastery_logit(Normal::exactly(mean)));
        // Time alone excuses nobody.
        let held_already = || {
            let Standing { others, own } = standing(None);
            self.infers(curriculum, learner, node, self.mastery_logit(others + own))
        };
        Outlook {
            p: logit.logistic(),
            low,
            high,
            p_others: self.mastery_logit(others + Normal::around_zero(own.var)).logistic(),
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

/// A 90% interval for the chance whose logit is `link` of a belief, stretched if need be to hold its mean `p`.
fn interval(belief: Normal<f32>, p: f32, link: impl Fn(f32) -> f32) -> [f32; 2] {
    let end = |deviations: f32| link(belief.mean + deviations * belief.var.sqrt()).logistic();
    [end(-Z_90).min(p), end(Z_90).max(p)]
}
