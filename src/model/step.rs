//! The first pass over a response: every term of the logit, in every lane. It changes nothing, so queries share it.

use smallvec::SmallVec;
use wide::f32x4;

use super::{
    Learner, Model,
    belief::Normal,
    effects::{Effects, Root},
    features::{Features, Moment, Occasion},
    lanes::{Lanes, Real},
    learner::Trace,
    priors::Dynamics,
};
use crate::curriculum::Node;

/// No item or skill turns a student's effects against them.
pub(super) const LEAST_GAIN: f32 = 0.1;

/// One node's part in a response.
#[derive(Clone, Copy)]
pub(super) struct Term<V> {
    pub features: Features,
    /// The population's part of the logit, and the student's own before the item's gain.
    pub shared: Normal<V>,
    pub own: Normal<V>,
    /// The student's effects, brought up to now. The root's are in [`Step::root`].
    pub effects: Effects<f32>,
    pub node: Node,
    /// An item's nodes on one level are averaged.
    pub weight: f32,
    /// Where the student's trace is, if they have one.
    pub place: Option<u32>,
    pub history: u8,
}

pub(super) type Terms<V> = SmallVec<[Term<V>; 10]>;

/// Sums over an item's nodes.
pub(super) struct NodeSums<V> {
    pub moment: Moment,
    pub root: Root<V>,
    pub shared: Normal<V>,
    pub own: Normal<V>,
    /// The part of `shared` that comes from spacing.
    pub spacing: f32x4,
    history: Normal<V>,
    /// Means over the item's skills: last outcome, practice, distance and gain.
    skills: f32x4,
    is_new_skill: bool,
}

/// A response's whole logit, with the features of the weights that are no node's.
pub(super) struct Step<V> {
    pub nodes: NodeSums<V>,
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
    /// Adds a term for each node to `terms`.
    #[inline(always)]
    pub(super) fn step<V: Lanes>(&self, learner: &Learner, occasion: Occasion, terms: &mut Terms<V>) -> Step<V> {
        let nodes = self.sum_nodes(learner, occasion, terms);
        let item = self.population.item(occasion.item);
        let (easiness, item_gain) = (item.main.mean[0], item.context.mean[3]);
        let [last_on_skill, practice, distance, skill_gain] = nodes.skills.to_array();
        let repeat = occasion.item.map_or(0, |item| learner.repeat_kind(item));
        let (is_repeat, is_new_skill) = (f32::from(repeat > 0), f32::from(nodes.is_new_skill) - 0.5);
        let last_outcome = learner.traces.first().map_or(0.0, Trace::last_outcome);

        let item_main = f32x4::from_array([1.0, last_outcome, last_on_skill, practice]);
        let item_context = f32x4::from_array([is_repeat, is_new_skill, distance, 0.0]);
        let traits = f32x4::from_array([easiness, is_repeat, is_new_skill, 0.0]);
        let shared = item.main.get().times(item_main)
            + item.context.get().times(item_context)
            + learner.traits.get().times(traits)
            + self.population.repeats[repeat].get();
        let rest = shared.sum().in_every_lane() + nodes.history;
        let gain = (1.0 + item_gain + skill_gain).at_least(LEAST_GAIN);
        let logit = nodes.shared + nodes.own.times(V::all(gain)) + rest;
        let context = rest.mean - V::all(easiness);
        Step { nodes, item_main, item_context, traits, repeat, gain, easiness, context, logit }
    }

    #[inline(always)]
    pub(super) fn sum_nodes<V: Lanes>(
        &self,
        learner: &Learner,
        occasion: Occasion,
        terms: &mut Terms<V>,
    ) -> NodeSums<V> {
        let (moment, none) = (self.moment(learner, occasion.time), Normal::around_zero(V::all(0.0)));
        let (spacing, skills) = (f32x4::ZERO, f32x4::ZERO);
        let root = learner.root();
        let mut sums =
            NodeSums { moment, root, shared: none, own: none, spacing, history: none, skills, is_new_skill: true };
        let mut levels = occasion.nodes[1..].chunk_by(|one, other| one.depth == other.depth).peekable();
        let next_depth = |next: Option<&&[Node]>| next.map(|nodes| nodes[0].depth);
        let place = Place { node: Node::ROOT, weight: 1.0, finer: next_depth(levels.peek()) };
        terms.push(self.term::<V, true>(learner, place, occasion.is_exam, &mut sums));
        while let Some(siblings) = levels.next() {
            let (weight, finer) = (1.0 / siblings.len() as f32, next_depth(levels.peek()));
            for &node in siblings {
                terms.push(self.term::<V, false>(learner, Place { node, weight, finer }, occasion.is_exam, &mut sums));
            }
        }
        sums
    }

    #[inline(always)]
    fn term<V: Lanes, const IS_ROOT: bool>(
        &self,
        learner: &Learner,
        Place { node, weight, finer }: Place,
        is_exam: bool,
        sums: &mut NodeSums<V>,
    ) -> Term<V> {
        let (level, weights) = (&self.population.levels[usize::from(node.depth)], self.population.node(node.number));
        let place = learner.find(node.number);
        let trace = place.map_or(&self.new_trace, |place| &learner.traces[place]);
        let mut features = Features::new(trace, sums.moment);
        let kept = |dynamics: &Dynamics| if is_exam { 0.0 } else { dynamics.kept(features.log_hours()) };
        let mut effects = trace.effects();
        let own = if IS_ROOT {
            sums.root.effects = sums.root.effects.advanced(&self.priors.root, kept(&self.priors.root));
            sums.root.grow(sums.moment.new_months);
            level.own(sums.root.effects)
        } else {
            effects = effects.advanced(&self.priors.node, kept(&self.priors.node));
            level.own(effects.in_every_lane())
        };
        if is_exam {
            features.spacing = f32x4::ZERO;
        }
        let mut spacing = level.spacing.get().times(features.spacing);
        if self.is_skill(node) {
            spacing = spacing + weights.recency.get().times(features.recency());
        }
        let mut shared =
            ((weights.curve.get() + level.curve.get()).times(features.curve) + spacing).sum().in_every_lane();
        if self.priors.like_the_paper {
            shared = shared.times(lanes_between(node.depth, finer));
        }

        sums.shared = sums.shared + shared.times(V::all(weight));
        sums.own = sums.own + own.times(V::all(weight));
        sums.spacing += spacing.mean.times(weight);
        if let Some(history) = level.history.get(usize::from(trace.history)) {
            sums.history = sums.history + history.get().times(V::all(weight));
        }
        if finer.is_none() {
            let ([_, practice, ..], [last, distance, ..]) = (features.curve.to_array(), features.spacing.to_array());
            sums.skills += f32x4::from_array([last, practice, distance, weights.recency.mean[3]]).times(weight);
            sums.is_new_skill &= (trace.position != sums.moment.position) | (trace.responses == 0);
        }
        Term {
            features,
            shared,
            own,
            effects,
            node,
            weight,
            place: place.map(|place| place as u32),
            history: trace.history,
        }
    }

    #[inline(always)]
    pub(super) fn is_skill(&self, node: Node) -> bool {
        usize::from(node.depth) + 1 == self.level_count
    }
}

/// Where a node stands among an item's nodes.
#[derive(Clone, Copy)]
struct Place {
    node: Node,
    weight: f32,
    /// The next depth at which the item has nodes.
    finer: Option<u8>,
}

/// 1 in a level's own lane, and in those of the next levels on which the item has no node.
#[inline(always)]
fn lanes_between<V: Lanes>(depth: u8, finer: Option<u8>) -> V {
    let depths = V::load(&std::array::from_fn(|lane| lane as f32));
    depths.under(finer.map_or(f32::MAX, f32::from)) - depths.under(depth.into())
}
