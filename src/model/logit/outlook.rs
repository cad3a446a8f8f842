//! What the estimates say, without learning anything.

use super::{
    features::Encounter,
    sums::{NodeTerms, rare_sums},
    typical::TypicalLogit,
};
use crate::{
    curriculum::{Curriculum, Node},
    model::{
        live::Model,
        math::{Lanes, Normal, Real, with_lanes},
        observation::{Ability, Prediction},
        preprocess::skills,
        student::Learner,
    },
    types::{ItemId, Time},
};

/// Standard deviations from the mean to the ends of a 90% interval.
const Z_90: f32 = 1.645;

/// One level's view of a student on a node.
pub(crate) struct Outlook {
    pub p: f32,
    pub low: f32,
    pub high: f32,
    /// The `p` of an average student with the same practice.
    pub p_others: f32,
    /// The logit of `p`.
    pub logit: f32,
}

impl Model {
    /// Over all lanes, so that a switch does not move it.
    pub fn ability(&self, learner: &Learner) -> Ability {
        with_lanes!(self.level_count, V => {
            let (root, weights) = (learner.root::<V>(), learner.blend());
            let gain = self.population.gains.ability.get::<V>().mean;
            let [ability, growth] = [root.ability, root.growth].map(|belief| blend(belief.times(gain), weights));
            Ability { mean: ability.mean, sd: ability.var.sqrt(), growth: growth.mean, growth_sd: growth.var.sqrt() }
        })
    }

    /// What [`Self::observe`] would predict, and a 90% interval for `p_correct`.
    pub fn predict(
        &self,
        curriculum: &Curriculum,
        learner: &Learner,
        item: Option<ItemId>,
        nodes: &[Node],
        at: Option<Time>,
    ) -> (Prediction, [f32; 2]) {
        with_lanes!(self.level_count, V => {
            let mut terms = NodeTerms::default();
            let encounter = learner.encounter(item, nodes, at);
            let sums = rare_sums::<V>(self, learner, encounter, &mut terms);
            let step = self.step(learner, (item, curriculum.skills_key(nodes)), &sums);
            let (p, first_skill) = (step.logit.damped().logistic(), nodes.len() - skills(nodes).len());
            let mastery = self.rate(learner, &sums, &mut terms).logit.logistic();
            let prediction = Prediction { mastery, ..self.prediction(learner, &terms[first_skill..], p) };
            (prediction, interval(blend(step.logit, learner.blend()), prediction.p_correct, |logit| logit))
        })
    }

    pub fn outlook(
        &self,
        curriculum: &Curriculum,
        learner: &Learner,
        node: Node,
        level: u8,
        at: Option<Time>,
    ) -> Outlook {
        let TypicalLogit { others, own } =
            self.typical_logit_on(curriculum, learner, node, level, learner.asked_at(at));
        let logit = learner.ceilings.cap(node, self.mastery_logit(others + own));
        let [low, high] = interval(others + own, logit.logistic(), |mean| self.mastery_logit(Normal::exactly(mean)));
        Outlook {
            p: logit.logistic(),
            low,
            high,
            p_others: self.mastery_logit(others + Normal::around_zero(own.var)).logistic(),
            logit,
        }
    }
}

impl Learner {
    /// The moment that a query is about: by default, their last response.
    pub fn asked_at(&self, at: Option<Time>) -> Option<Time> {
        at.or_else(|| self.last_time(Node::ROOT))
    }

    /// A query's occasion: without a date, as of the last response.
    pub(super) fn encounter<'a>(&self, item: Option<ItemId>, nodes: &'a [Node], at: Option<Time>) -> Encounter<'a> {
        Encounter { item, nodes, time: self.asked_at(at), is_exam: false }
    }
}

/// The mean and variance of a mixture of the lanes.
fn blend<V: Lanes>(belief: Normal<V>, weights: V) -> Normal<f32> {
    let mean = (belief.mean * weights).sum();
    let apart = belief.mean - V::all(mean);
    Normal { mean, var: ((belief.var + apart * apart) * weights).sum() }
}

/// A 90% interval for the chance whose logit is `link` of a belief, stretched if need be to hold its mean `p`.
fn interval(belief: Normal<f32>, p: f32, link: impl Fn(f32) -> f32) -> [f32; 2] {
    let end = |deviations: f32| link(belief.mean + deviations * belief.var.sqrt()).logistic();
    [end(-Z_90).min(p), end(Z_90).max(p)]
}
