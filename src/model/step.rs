//! The first pass over a response: every term of the logit, in every lane. It changes nothing, so queries share it.
//!
//! Each node adds its pairs to its level's row. Turning the rows into columns then puts each level in its own lane.

use smallvec::SmallVec;
use wide::f32x4;

use super::{
    Learner, Model,
    belief::Normal,
    effects::Root,
    features::{Features, Moment, Occasion, last_outcome},
    lanes::{Lanes, ONLY_LANE, Real},
    pair::{ByDepth, in_lanes},
    population::{HISTORIES, SkillWeights},
};
use crate::{MAX_LEVELS, curriculum::Node};

/// No item or skill turns a student's effects against them.
pub(super) const LEAST_GAIN: f32 = 0.1;

/// One node's part in a response.
#[derive(Clone, Copy)]
pub(super) struct Term {
    /// The student's pair of effects, brought up to now. The root's are in [`NodeSums::root`].
    pub effects: f32x4,
    /// The population's part of the logit, as a pair of terms.
    pub shared: f32x4,
    pub node: Node,
    /// Where the student's trace is; past the end, if they have none.
    pub place: u32,
    /// A skill's features and history.
    pub features: Features,
    pub history: u8,
    /// The logit of the node's `p` before the response, once [`Model::prediction`] has judged it.
    pub before: f32,
}

/// A term for each of an item's nodes, in their order.
pub(super) type Terms = SmallVec<[Term; 12]>;

/// Sums over an item's nodes. Those on one level are averaged.
pub(super) struct NodeSums<V> {
    pub moment: Moment,
    pub root: Root<V>,
    pub root_amounts: f32x4,
    pub root_history: usize,
    /// In each level's lane: 1 over its count of nodes, the student's two effects, and the population's part.
    pub weights: V,
    pub effects: [Normal<V>; 2],
    pub by_level: Normal<V>,
    /// The lanes' gains, and what the coarser lanes have found of the student.
    pub gains: [V; 5],
    pub coarser: V,
    /// The population's part of each lane's logit, and the student's own before the item's gain.
    pub shared: Normal<V>,
    pub own: Normal<V>,
    pub skills: SkillSums<V>,
    /// What the root's amounts add to the logit, feature by feature.
    pub root_parts: f32x4,
}

/// Sums over an item's skills.
#[derive(Clone, Copy)]
pub(super) struct SkillSums<V> {
    /// Their features, with the skills' gains in the last place of `flags`.
    pub features: Features,
    /// What those add to the logit, feature by feature.
    pub parts: Features,
    history: Normal<V>,
    is_new: bool,
}

/// A response's whole logit, with the features of the weights that are no node's.
pub(super) struct Step<'a, V> {
    pub nodes: &'a NodeSums<V>,
    /// 1 over the item's count of skills.
    pub skill_weight: f32,
    pub item_main: f32x4,
    pub item_context: f32x4,
    pub traits: f32x4,
    pub repeat: usize,
    /// The item's and its skills' gain on the student's own effects.
    pub gain: f32,
    pub easiness: f32,
    /// What the latest responses add, through the item's weights, the student's traits, repeats and histories.
    pub context: V,
    pub logit: Normal<V>,
}

impl Model {
    #[inline(always)]
    pub(super) fn step<'a, V: Lanes>(
        &self,
        learner: &Learner,
        number: Option<u32>,
        nodes: &'a NodeSums<V>,
    ) -> Step<'a, V> {
        let population = &self.population;
        let (item, skill_weight) = (population.item(number), nodes.weights.lane(self.finest));
        let [_, last_on_skill, _, skill_gain] = nodes.skills.features.flags.times(skill_weight).to_array();
        let practice = nodes.skills.features.amounts.to_array()[0] * skill_weight;
        let (easiness, item_gain) = (item.main.mean[0], item.context.mean[3]);
        let repeat = number.map_or(0, |item| learner.repeat_kind(item));
        let (is_repeat, is_new_skill) = (f32::from(repeat > 0), f32::from(nodes.skills.is_new) - 0.5);

        let item_main = f32x4::from_array([1.0, last_outcome(nodes.root_history as u8), last_on_skill, practice]);
        let item_context = f32x4::from_array([is_repeat, is_new_skill, 0.0, 0.0]);
        let traits = f32x4::from_array([is_repeat, is_new_skill, easiness, 0.0]);
        let shared = item.main.get().times(item_main)
            + item.context.get().times(item_context)
            + learner.traits.get().times(traits)
            + population.repeats[repeat].get();
        let histories =
            population.histories[0][nodes.root_history].get() + nodes.skills.history.times(V::all(skill_weight));
        let rest = shared.sum().in_every_lane() + histories;
        let gain = (1.0 + item_gain + skill_gain).at_least(LEAST_GAIN);
        let logit = nodes.shared + nodes.own.times(V::all(gain)) + rest;
        let context = rest.mean - V::all(easiness);
        Step { nodes, skill_weight, item_main, item_context, traits, repeat, gain, easiness, context, logit }
    }

    /// `terms` must be empty, and is filled.
    #[inline(always)]
    pub(super) fn sum_nodes<V: Lanes>(&self, learner: &Learner, occasion: Occasion, terms: &mut Terms) -> NodeSums<V> {
        let (moment, population) = (self.moment(learner, occasion.time), &self.population);
        let by_month = f32x4::from_array([1.0, moment.months, 1.0, moment.months * moment.months]);
        let [mut effects, mut trends]: [ByDepth; 2] = [[f32x4::ZERO; MAX_LEVELS]; 2];
        let mut counts = V::all(0.0);
        let (none, nothing) = (Normal::around_zero(V::all(0.0)), Features::default());
        let mut skills = SkillSums { features: nothing, parts: nothing, history: none, is_new: true };

        let trace = learner.traces.first().unwrap_or(&self.new_trace);
        let (root_amounts, root_history) =
            (Features::new(trace, moment).amounts, usize::from(trace.history) % HISTORIES);
        let mut root = learner.root();
        root.age(&self.priors, root_amounts.to_array()[2], occasion.is_exam);
        if moment.new_months != 0.0 {
            root.grow(moment.new_months);
        }
        let spacing = population.root_spacing.get().times(if occasion.is_exam {
            root_amounts * Features::LASTING.amounts
        } else {
            root_amounts
        });
        trends[0] = population.node(0).trend.get() * by_month + as_pair(spacing.sum());
        let root_term = Term {
            effects: f32x4::ZERO,
            shared: trends[0],
            node: Node::ROOT,
            place: 0,
            features: nothing,
            history: 0,
            before: 0.0,
        };
        terms.push(root_term);

        let ageing = &self.ageing[usize::from(occasion.is_exam)];
        for &node in &occasion.nodes[1..] {
            let (place, depth) = (learner.find(node.number), usize::from(node.depth) % V::WIDTH);
            let (trace, weights) =
                (place.map_or(&self.new_trace, |place| &learner.traces[place]), population.node(node.number));
            let (own, mut shared) = (ageing.apply(trace.effects.get()), weights.trend.get() * by_month);
            let mut features = nothing;
            if node.depth == self.finest {
                features = Features::new(trace, moment);
                if occasion.is_exam {
                    features = features.lasting();
                }
                shared += self.add_skill(&mut skills, &weights.skill, features, trace.history);
                skills.is_new &= (trace.position != moment.position) | (trace.responses == 0);
            }
            effects[depth] += own;
            trends[depth] += shared;
            counts = counts + V::load(&ONLY_LANE[depth]);
            let place = place.map_or(u32::MAX, |place| place as u32);
            terms.push(Term { effects: own, shared, node, place, features, history: trace.history, before: 0.0 });
        }

        let weights = V::all(1.0) / counts.at_least(V::all(1.0));
        let ([lasting, passing], [intercepts, slopes]) = (in_lanes::<V>(&effects), in_lanes::<V>(&trends));
        let (effects, by_level) =
            ([lasting.times(weights), passing.times(weights)], (intercepts + slopes).times(weights));
        let gain = |index: usize| V::load(&population.gains[index].mean);
        let gains = [gain(0), gain(1), gain(2), gain(3), gain(4)];
        let on_level = effects[0].times(gains[2]) + effects[1].times(gains[3]);
        let coarser = on_level.mean.sums_before();
        let mut own = root.ability.times(gains[0]) + root.passing.times(gains[1]) + on_level;
        own.mean = own.mean + coarser * gains[4];
        let shared = if self.priors.like_the_paper {
            by_level.times(V::all(1.0) - V::coarser_than(1)) + by_level.lane(0).in_every_lane()
        } else {
            by_level.sum().in_every_lane()
        };
        let root_parts = spacing.mean;
        NodeSums {
            moment,
            root,
            root_amounts,
            root_history,
            weights,
            effects,
            by_level,
            gains,
            coarser,
            shared,
            own,
            skills,
            root_parts,
        }
    }

    /// Gives the skill's part of the logit, as a pair.
    #[inline(always)]
    fn add_skill<V: Lanes>(
        &self,
        sums: &mut SkillSums<V>,
        weights: &SkillWeights,
        features: Features,
        history: u8,
    ) -> f32x4 {
        let every = &self.population.every_skill;
        let amounts = (weights.amounts.get() + every.amounts.get()).times(features.amounts);
        let flags = (weights.flags.get() + every.flags.get()).times(features.flags);
        sums.features.amounts += features.amounts;
        sums.features.flags += features.flags + weights.flags.get().mean * Features::GAIN;
        sums.parts.amounts += amounts.mean;
        sums.parts.flags += flags.mean;
        sums.history = sums.history + self.population.histories[1][usize::from(history) % HISTORIES].get();
        as_pair((amounts + flags).sum())
    }
}

/// One copy of [`Model::sum_nodes`] for all the callers that are off the usual path.
#[inline(never)]
pub(super) fn rare_sums<V: Lanes>(
    model: &Model,
    learner: &Learner,
    occasion: Occasion,
    terms: &mut Terms,
) -> NodeSums<V> {
    model.sum_nodes(learner, occasion, terms)
}

#[inline(always)]
fn as_pair(Normal { mean, var }: Normal<f32>) -> f32x4 {
    f32x4::from_array([mean, 0.0, var, 0.0])
}
