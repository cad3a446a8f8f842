//! The second pass over a response: every term of the logit learns from the outcome.

use wide::f32x4;

use super::{
    features::Features,
    step::Step,
    sums::{NodeTerm, SkillSums},
};
use crate::{
    curriculum::Node,
    model::{
        math::{Derivatives, LOGIT_LIMIT, Lanes, Pair, Real, Running, TermGroup, derivatives_by_depth},
        student::{Learner, Trace},
        weights::{
            Flags, GAINS, Gains, HISTORIES, ItemContext, ItemTerms, LEAST_GAIN, NodeWeights, Population, SkillWeights,
            Typical,
        },
    },
    types::{ItemId, grown},
};

/// Keeps an item's easiness open to change, so that an edited item is relearned: a share of its prior variance.
const ITEM_FLOOR: f32 = 0.01;
const MOST_GAIN: f32 = 3.0;

/// The derivatives of an outcome's log likelihood.
pub(crate) struct OutcomeDerivatives<V> {
    /// Each lane's own, for the student's effects.
    lanes: Derivatives<V>,
    /// Weighted by the student's blend. A lane's weights so learn from the students whom it fits, and the lanes grow
    /// apart; learning from everybody, they would all come to predict alike.
    by_blend: Derivatives<V>,
    /// The sum of those, for the weights that the lanes share.
    shared: Derivatives<f32>,
    blend: V,
    /// The response's context, over all lanes.
    context: f32,
}

impl<V: Lanes> OutcomeDerivatives<V> {
    #[inline(always)]
    pub fn new(step: &Step<V>, p: V, blend: V, correct: bool) -> Self {
        let outcome = f32::from(correct);
        // An outcome that was already certain moves nothing, or an endless streak would inflate ability.
        let slope = step.logit.damping() * step.logit.damped().times(2.0 * outcome - 1.0).under(LOGIT_LIMIT);
        let lanes =
            Derivatives { gradient: slope * (V::all(outcome) - p), curvature: slope * slope * p * (V::all(1.0) - p) };
        let by_blend = lanes.times(blend);
        Self { lanes, by_blend, shared: by_blend.sum(), blend, context: (step.context * blend).sum() }
    }
}

impl Learner {
    /// `counted` holds the item and outcome of a response that the student really gave.
    #[inline(always)]
    pub fn learn<V: Lanes>(
        &mut self,
        step: &Step<V>,
        terms: &mut [NodeTerm],
        by_outcome: &OutcomeDerivatives<V>,
        counted: Option<(ItemId, bool)>,
        new_trace: &Trace,
    ) {
        let (nodes, gain) = (&step.nodes, step.gain);
        self.months = nodes.moment.months;
        self.traits.learn(step.traits, by_outcome.shared.in_every_lane());
        self.set_root(
            &nodes
                .root
                .effects
                .updated([nodes.gains.ability.times(gain), nodes.gains.form.times(gain)], by_outcome.lanes),
        );
        if let Some((item, correct)) = counted {
            self.count(item, correct);
        }
        let (reach, position) = (nodes.weights.times(gain), self.responses as u16);
        let by_depth =
            derivatives_by_depth([nodes.gains.lasting * reach, nodes.gains.passing * reach], by_outcome.lanes);
        for term in terms {
            if term.place as usize >= self.traces.len() {
                term.place = self.insert(term.node.id, new_trace);
            }
            let trace = &mut self.traces[term.place as usize];
            trace.effects = Pair::updated(term.effects, by_depth[usize::from(term.node.depth) % V::WIDTH]);
            trace.time = trace.time.max(nodes.moment.clock);
            if let Some((_, correct)) = counted {
                trace.count(correct, position);
            }
        }
    }
}

impl Population {
    /// Under `is_paper`, a node's trend learns from its own lane alone.
    #[inline(always)]
    pub fn learn<V: Lanes>(
        &mut self,
        item: ItemId,
        step: &Step<V>,
        terms: &[NodeTerm],
        by_outcome: &OutcomeDerivatives<V>,
        (finest, is_paper): (u8, bool),
    ) {
        let (nodes, shared) = (&step.nodes, by_outcome.shared.in_every_lane::<f32x4>());
        let trend_derivatives = if is_paper { by_outcome.lanes } else { by_outcome.shared.in_every_lane() };
        let by_depth =
            derivatives_by_depth([nodes.weights, nodes.weights.times(nodes.moment.months)], trend_derivatives);
        // A gain's feature is what it multiplies.
        let own = (nodes.own.mean * by_outcome.blend).sum();
        for term in terms {
            let weights = grown(&mut self.nodes, term.node.id, &self.new_node);
            weights.trend = Pair::updated(weights.trend.get(), by_depth[usize::from(term.node.depth) % V::WIDTH]);
            if term.node.depth == finest && finest > 0 {
                weights.skill.learn(term.features, own, step.skill_weight, shared);
                self.skill_histories[usize::from(term.history) % HISTORIES]
                    .learn(V::all(step.skill_weight), by_outcome.by_blend);
            }
        }
        self.learn_item(item, step, own, by_outcome);
        self.learn_sequence(item, &step.sequence, by_outcome.shared);
        self.every_skill.amounts.learn(nodes.skills.features.amounts.times(step.skill_weight), shared);
        self.every_skill.flags.learn(nodes.skills.features.flags.times(step.skill_weight), shared);
        self.root_amounts.learn(nodes.root.amounts, shared);
        self.repeats[step.repeat].learn(f32x4::ONE, shared);
        self.root_histories[usize::from(nodes.root.history) % HISTORIES].learn(V::all(1.0), by_outcome.by_blend);
        let scaled = Gains {
            ability: nodes.root.effects.ability.mean,
            form: nodes.root.effects.form.mean,
            lasting: nodes.lasting.mean,
            passing: nodes.passing.mean,
            coarser: nodes.coarser,
        };
        let least = GAINS.map(|gain| gain.least).slots();
        for ((gain, x), least) in self.gains.slots_mut().into_iter().zip(scaled.slots()).zip(least) {
            gain.set(gain.get().bounded(x.times(step.gain), by_outcome.by_blend, [V::all(least), V::all(MOST_GAIN)]));
        }
    }

    #[inline(always)]
    fn learn_item<V: Lanes>(&mut self, item: ItemId, step: &Step<V>, own: f32, by_outcome: &OutcomeDerivatives<V>) {
        let (weights, shared) = (grown(&mut self.items, item, &self.new_item), by_outcome.shared.in_every_lane());
        let mut main = weights.main.get().updated(step.item_main, shared);
        main.var = main.var.at_least(
            self.new_item.main.get().var * ItemTerms { easiness: ITEM_FLOOR, ..ItemTerms::default() }.vector(),
        );
        // Earlier right answers never count against a student.
        main.mean =
            main.mean.at_least(ItemTerms { easiness: f32::MIN, previous: 0.0, last: 0.0, practice: f32::MIN }.vector());
        weights.main.set(main);

        let SkillSums { parts, .. } = step.nodes.skills;
        let root_spacing = step.nodes.root.parts * (f32x4::ONE - Features::is_lasting().amounts);
        let usual = ((parts.amounts + parts.flags).times(step.skill_weight) + root_spacing).sum() + by_outcome.context;
        weights.conditions = weights.conditions.with(usual);
        let bounds = [(f32::MIN, LEAST_GAIN), (f32::MAX, MOST_GAIN)]
            .map(|(free, gain)| ItemContext { repeat: free, new_skill: free, gain: gain - 1.0 }.vector());
        let features = step.item_context + ItemContext { gain: own, ..ItemContext::default() }.vector();
        weights.context.set(weights.context.get().bounded(features, shared, bounds));
    }

    /// Takes a response into the running means of one of its nodes.
    #[inline(always)]
    pub fn learn_typical<V: Lanes>(
        &mut self,
        node: Node,
        step: &Step<V>,
        by_outcome: &OutcomeDerivatives<V>,
        correct: bool,
    ) {
        let (nodes, SkillSums { parts, .. }) = (&step.nodes, step.nodes.skills);
        let finer = (nodes.by_level.mean * (V::all(1.0) - V::coarser_than(node.depth + 1))).sum();
        let fleeting = Features {
            amounts: parts.amounts.times(step.skill_weight) + nodes.root.parts,
            flags: parts.flags.times(step.skill_weight),
        };
        let spacing = (fleeting.amounts * (f32x4::ONE - Features::is_lasting().amounts)
            + fleeting.flags * (f32x4::ONE - Features::is_lasting().flags))
            .sum();
        let NodeWeights { typical, tried, .. } = grown(&mut self.nodes, node.id, &self.new_node);
        *tried = tried.after(correct);
        let now = Typical { easiness: step.easiness, context: by_outcome.context, finer, spacing };
        let Running { mean, rate } =
            Running { mean: typical.mean.vector(), rate: typical.rate.vector() }.with(now.vector());
        *typical = Running { mean: Typical::of(mean), rate: Typical::of(rate) };
    }
}

impl SkillWeights {
    #[inline(always)]
    fn learn(&mut self, features: Features, own: f32, weight: f32, derivatives: Derivatives<f32x4>) {
        self.amounts.learn(features.amounts.times(weight), derivatives);
        // The last outcome's weight is never negative, so that a right answer never counts against a student.
        let least = Flags { first: f32::MIN, last: 0.0, tagged: f32::MIN, gain: LEAST_GAIN - 1.0 };
        let most = Flags { first: f32::MAX, last: f32::MAX, tagged: f32::MAX, gain: MOST_GAIN - 1.0 };
        let flags = (features.flags + Features::gain(own)).times(weight);
        self.flags.set(self.flags.get().bounded(flags, derivatives, [least.vector(), most.vector()]));
    }
}
