//! The first pass over a response's nodes. It changes nothing, so queries share it.
//!
//! Each node adds its pairs to its level's row. Turning the rows into columns then puts each level in its own lane.

use smallvec::SmallVec;
use wide::f32x4;

use super::features::{Encounter, Features, Moment};
use crate::{
    curriculum::{MAX_LEVELS, Node},
    model::{
        live::Model,
        math::{ByDepth, Lanes, Normal, ONLY_LANE, TermGroup, in_lanes},
        student::{Learner, Root},
        weights::{Amounts, Gains, HISTORIES, SkillWeights},
    },
};

/// The place of a node on which the student has no trace.
pub(crate) const NOWHERE: u32 = u32::MAX;

/// One node's part in a response.
#[derive(Clone, Copy)]
pub(crate) struct NodeTerm {
    /// The student's pair of effects, brought up to now. The root's are in [`NodeSums::root`].
    pub effects: f32x4,
    /// The population's part of the logit, as a pair of terms.
    pub shared: f32x4,
    /// Their belief over the stages, once [`Model::item_beliefs`] has gathered it.
    pub stages: f32x4,
    pub node: Node,
    /// Where the student's trace is. One that is yet to be made lies past the end.
    pub place: u32,
    /// A skill's features and history.
    pub features: Features,
    pub history: u8,
    /// Since the student's last response to the node.
    pub idle_seconds: i32,
    /// The logit of the node's `p` before the response, if [`Model::rate`] has been asked for it.
    pub before: Option<f32>,
}

/// A term for each of an item's nodes, in their order.
pub(crate) type NodeTerms = SmallVec<NodeTerm, 12>;

/// Sums over an item's nodes. Those on one level are averaged.
pub(crate) struct NodeSums<V> {
    pub moment: Moment,
    pub root: RootNow<V>,
    /// In each level's lane: 1 over its count of nodes, the student's two effects, and the population's part.
    pub weights: V,
    pub lasting: Normal<V>,
    pub passing: Normal<V>,
    pub by_level: Normal<V>,
    /// The lanes' gains, and what the coarser lanes have found of the student.
    pub gains: Gains<V>,
    pub coarser: V,
    /// The population's part of each lane's logit, and the student's own before the item's gain.
    pub shared: Normal<V>,
    pub own: Normal<V>,
    pub skills: SkillSums<V>,
}

/// The student on the root, brought up to now.
pub(crate) struct RootNow<V> {
    pub effects: Root<V>,
    pub amounts: f32x4,
    /// What the amounts add to the logit, one by one.
    pub parts: f32x4,
    pub history: u8,
}

/// An item's nodes, summed level by level.
struct LevelSums<V> {
    effects: ByDepth,
    shared: ByDepth,
    counts: V,
    skills: SkillSums<V>,
}

/// Sums over an item's skills.
#[derive(Clone, Copy)]
pub(crate) struct SkillSums<V> {
    /// Their features, with the skills' gains among the flags.
    pub features: Features,
    /// What those add to the logit, feature by feature.
    pub parts: Features,
    pub history: Normal<V>,
    pub is_new: bool,
}

impl Model {
    /// `terms` must be empty, and is filled.
    #[inline(always)]
    pub fn sum_nodes<V: Lanes>(&self, learner: &Learner, encounter: Encounter, terms: &mut NodeTerms) -> NodeSums<V> {
        let moment = self.moment(learner, encounter.time);
        let (root, root_term) = self.root_now(learner, moment, encounter.is_exam);
        let (nothing, history) = (Features::default(), Normal::around_zero(V::all(0.0)));
        let skills = SkillSums { features: nothing, parts: nothing, history, is_new: true };
        let empty = [f32x4::ZERO; MAX_LEVELS];
        let mut rows = LevelSums { effects: empty, shared: empty, counts: V::all(0.0), skills };
        rows.shared[0] = root_term.shared;
        terms.push(root_term);
        for &node in &encounter.nodes[1..] {
            terms.push(self.add_node(&mut rows, learner, node, moment, encounter.is_exam));
        }
        self.in_lanes(&rows, root, moment)
    }

    #[inline(always)]
    fn root_now<V: Lanes>(&self, learner: &Learner, moment: Moment, is_exam: bool) -> (RootNow<V>, NodeTerm) {
        let trace = learner.traces.first().unwrap_or(&self.new_trace);
        let (mut effects, mut features) = (learner.root(), Features::new(trace, moment));
        effects.age(&self.priors, Amounts::of(features.amounts).hours, is_exam);
        if moment.new_months != 0.0 {
            effects.grow(moment.new_months);
        }
        if is_exam {
            features = features.lasting();
        }
        let (spacing, history) = (self.population.root_amounts.get().times(features.amounts), trace.history);
        let shared = self.population.node(Node::ROOT.id).trend.get() * moment.by_month() + as_pair(spacing.sum());
        (
            RootNow { effects, amounts: features.amounts, parts: spacing.mean, history },
            NodeTerm {
                effects: f32x4::ZERO,
                shared,
                stages: f32x4::ZERO,
                node: Node::ROOT,
                place: 0,
                features: Features::default(),
                history,
                idle_seconds: moment.clock.seconds_since(trace.time),
                before: None,
            },
        )
    }

    #[inline(always)]
    fn add_node<V: Lanes>(
        &self,
        rows: &mut LevelSums<V>,
        learner: &Learner,
        node: Node,
        moment: Moment,
        is_exam: bool,
    ) -> NodeTerm {
        let place = learner.find(node.id).map_or(NOWHERE, |place| place as u32);
        let weights = self.population.node(node.id);
        let trace = learner.traces.get(place as usize).unwrap_or(&self.new_trace);
        let effects = self.ageing[usize::from(is_exam)].apply(trace.effects.get());
        let (mut shared, mut features) = (weights.trend.get() * moment.by_month(), Features::default());
        if node.depth == self.finest {
            features = Features::new(trace, moment);
            if is_exam {
                features = features.lasting();
            }
            shared += self.add_skill(&mut rows.skills, &weights.skill, features, trace.history);
            rows.skills.is_new &= (trace.position != moment.position) | (trace.responses == 0);
        }
        let depth = usize::from(node.depth) % V::WIDTH;
        rows.effects[depth] += effects;
        rows.shared[depth] += shared;
        rows.counts = rows.counts + V::load(&ONLY_LANE[depth]);
        NodeTerm {
            effects,
            shared,
            stages: f32x4::ZERO,
            node,
            place,
            features,
            history: trace.history,
            idle_seconds: moment.clock.seconds_since(trace.time),
            before: None,
        }
    }

    #[inline(always)]
    fn in_lanes<V: Lanes>(&self, rows: &LevelSums<V>, root: RootNow<V>, moment: Moment) -> NodeSums<V> {
        let weights = V::all(1.0) / rows.counts.at_least(V::all(1.0));
        let ([lasting, passing], [intercepts, slopes]) = (in_lanes::<V>(&rows.effects), in_lanes::<V>(&rows.shared));
        let (lasting, passing) = (lasting.times(weights), passing.times(weights));
        let by_level = (intercepts + slopes).times(weights);
        let gains = self.population.gains.map(|gain| gain.get::<V>().mean);
        let on_level = lasting.times(gains.lasting) + passing.times(gains.passing);
        let coarser = on_level.mean.sums_before();
        let mut own = root.effects.ability.times(gains.ability) + root.effects.form.times(gains.form) + on_level;
        own.mean = own.mean + coarser * gains.coarser;
        let shared = if self.priors.like_the_paper {
            by_level.times(V::all(1.0) - V::coarser_than(1)) + by_level.lane(0).in_every_lane()
        } else {
            by_level.sum().in_every_lane()
        };
        NodeSums { moment, root, weights, lasting, passing, by_level, gains, coarser, shared, own, skills: rows.skills }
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
        sums.features.flags += features.flags + weights.flags.get().mean * Features::gain(1.0);
        sums.parts.amounts += amounts.mean;
        sums.parts.flags += flags.mean;
        sums.history = sums.history + self.population.skill_histories[usize::from(history) % HISTORIES].get();
        as_pair((amounts + flags).sum())
    }
}

/// One copy of [`Model::sum_nodes`] for all the callers that are off the usual path.
#[inline(never)]
pub(crate) fn rare_sums<V: Lanes>(
    model: &Model,
    learner: &Learner,
    encounter: Encounter,
    terms: &mut NodeTerms,
) -> NodeSums<V> {
    model.sum_nodes(learner, encounter, terms)
}

#[inline(always)]
fn as_pair(Normal { mean, var }: Normal<f32>) -> f32x4 {
    f32x4::from_array([mean, 0.0, var, 0.0])
}
