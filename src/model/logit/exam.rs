//! The mean and variance of an exam score. Questions that share a node go right or wrong together.

use wide::f32x4;

use super::{
    features::Encounter,
    sums::{NodeSums, NodeTerm, NodeTerms, SkillSums, rare_sums},
};
use crate::{
    curriculum::{Node, Nodes},
    model::{
        live::Model,
        math::{Lanes, Normal, ONLY_LANE, Real, TermGroup, pair, with_lanes},
        preprocess::skills,
        student::Learner,
        weights::{Flags, Typical},
    },
    types::{ItemId, Time},
};

/// One question of an exam, numbered.
#[derive(Clone, Debug)]
pub(crate) struct ExamQuestion {
    pub item: Option<ItemId>,
    pub nodes: Nodes,
    pub points: f64,
}

impl Model {
    /// The mean and variance of the score, over all lanes.
    pub fn exam_score(&self, learner: &Learner, questions: &[ExamQuestion], at: Option<Time>) -> (f64, f64) {
        with_lanes!(self.level_count, V => self.exam_score_in::<V>(learner, questions, at))
    }

    fn exam_score_in<V: Lanes>(&self, learner: &Learner, questions: &[ExamQuestion], at: Option<Time>) -> (f64, f64) {
        let (blend, zero) = (learner.blend::<V>(), V::all(0.0));
        let (mut expected, mut means, mut variances) = (0.0, zero, zero);
        // How many points one standard deviation of a node's effects is worth, through each question.
        let mut swings: Vec<(Node, V)> = Vec::new();
        for question in questions {
            let mut terms = NodeTerms::default();
            let encounter = Encounter { is_exam: true, ..learner.encounter(question.item, &question.nodes, at) };
            let sums = rare_sums::<V>(self, learner, encounter, &mut terms);
            let (gain, item) = (self.gain(self.population.item(question.item), &sums), self.exam_item(question, &sums));
            let logit = sums.shared + sums.own.times(V::all(gain)) + item.in_every_lane();
            let (p, points) = (logit.damped().logistic(), question.points as f32);
            let noise = p * (V::all(1.0) - p);
            expected += question.points * f64::from((p * blend).sum());
            means = means + p.times(points);
            variances = variances + noise.times(points * points);
            for term in &terms {
                let swing = (noise * logit.damping() * self.spread(&sums, gain, term)).times(points);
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
        (expected, f64::from(((variances + apart * apart) * blend).sum().max(0.0)))
    }

    /// The standard deviation that one node adds to each lane's logit. The root's trend is as good as known.
    fn spread<V: Lanes>(&self, nodes: &NodeSums<V>, gain: f32, term: &NodeTerm) -> V {
        let depth = term.node.depth;
        if depth == 0 {
            return (nodes.root.effects.ability.times(nodes.gains.ability)
                + nodes.root.effects.form.times(nodes.gains.form))
            .var
            .root()
            .times(gain);
        }
        let own_lane = V::load(&ONLY_LANE[usize::from(depth)]);
        let own =
            pair::total(term.effects, [nodes.gains.lasting.lane(depth) * gain, nodes.gains.passing.lane(depth) * gain]);
        let reach = if self.priors.like_the_paper { own_lane } else { V::all(1.0) };
        (own_lane.times(own.var) + reach.times(pair::total(term.shared, [1.0; 2]).var))
            .root()
            .times(nodes.weights.lane(depth))
    }

    /// What an item adds under usual conditions. One that nobody has answered is typical of its skills.
    fn exam_item<V: Lanes>(&self, question: &ExamQuestion, sums: &NodeSums<V>) -> Normal<f32> {
        let skills = skills(&question.nodes);
        let typical = skills
            .iter()
            .map(|skill| self.population.node(skill.id).typical.mean.vector())
            .fold(f32x4::ZERO, |sum, means| sum + means);
        let Typical { easiness, context, finer, spacing } = Typical::of(typical.times(1.0 / skills.len() as f32));
        let weights = self.population.item(question.item);
        if *weights == self.population.new_item {
            return Normal { mean: easiness + context + finer + spacing, var: self.priors.item_spread };
        }
        // A student who has not met the skills is taken to meet the item as the others did, not as their very first.
        let (SkillSums { features, parts, .. }, skill_weight) = (sums.skills, sums.weights.lane(self.finest));
        let unmet = Flags::of(features.flags).first * skill_weight;
        let as_others_did = weights.conditions.mean - (parts.amounts + parts.flags).sum() * skill_weight;
        let conditions = unmet * as_others_did + (1.0 - unmet) * (context + finer + spacing);
        Normal { mean: weights.main.mean().easiness + conditions, var: weights.main.var().easiness }
    }
}
