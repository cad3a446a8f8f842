//! A response's whole logit, in every lane: the sums over its nodes, and the terms that are no node's.

use wide::f32x4;

use super::{features::last_outcome, sequence::SequenceStep, sums::NodeSums};
use crate::{
    model::{
        live::Model,
        math::{Lanes, Normal, Real, TermGroup},
        student::Learner,
        weights::{Amounts, Flags, HISTORIES, ItemContext, ItemTerms, ItemWeights, LEAST_GAIN, Traits},
    },
    types::ItemId,
};

/// A response's whole logit, with the features of the weights that are no node's.
pub(crate) struct Step<'a, V> {
    pub nodes: &'a NodeSums<V>,
    /// 1 over the item's count of skills.
    pub skill_weight: f32,
    pub item_main: f32x4,
    pub item_context: f32x4,
    pub traits: f32x4,
    pub repeat: usize,
    pub sequence: SequenceStep,
    /// See [`Model::gain`].
    pub gain: f32,
    pub easiness: f32,
    /// What the latest responses add, through the item's weights, the student's traits, repeats, histories and transitions.
    pub context: V,
    pub logit: Normal<V>,
}

impl Model {
    /// An item's and its skills' gain on the student's own effects.
    #[inline(always)]
    pub(super) fn gain<V: Lanes>(&self, item: &ItemWeights, nodes: &NodeSums<V>) -> f32 {
        let of_skills = Flags::of(nodes.skills.features.flags).gain * nodes.weights.lane(self.finest);
        (1.0 + item.context.mean().gain + of_skills).at_least(LEAST_GAIN)
    }

    /// The item comes with the [key](crate::curriculum::Keys) of its skills.
    #[inline(always)]
    pub fn step<'a, V: Lanes>(
        &self,
        learner: &Learner,
        (number, skills_key): (Option<ItemId>, u32),
        nodes: &'a NodeSums<V>,
    ) -> Step<'a, V> {
        let population = &self.population;
        let (item, skill_weight) = (population.item(number), nodes.weights.lane(self.finest));
        let flags = Flags::of(nodes.skills.features.flags.times(skill_weight));
        let practice = Amounts::of(nodes.skills.features.amounts).practice * skill_weight;
        let easiness = item.main.mean().easiness;
        let repeat = number.map_or(0, |item| learner.repeat_kind(item));
        let (is_repeat, new_skill) = (f32::from(repeat > 0), f32::from(nodes.skills.is_new) - 0.5);

        let item_main =
            ItemTerms { easiness: 1.0, previous: last_outcome(nodes.root.history), last: flags.last, practice }
                .vector();
        let item_context = ItemContext { repeat: is_repeat, new_skill, gain: 0.0 }.vector();
        let traits = Traits { repeat: is_repeat, new_skill, easiness }.vector();
        let shared = item.main.get().times(item_main)
            + item.context.get().times(item_context)
            + learner.traits.get().times(traits)
            + population.repeats[repeat].get();
        let histories = population.root_histories[usize::from(nodes.root.history) % HISTORIES].get()
            + nodes.skills.history.times(V::all(skill_weight));
        let sequence = population.sequence_step(learner, (item, skills_key), nodes.root.history);
        let rest = (shared.sum() + sequence.logit).in_every_lane() + histories;
        let gain = self.gain(item, nodes);
        let logit = nodes.shared + nodes.own.times(V::all(gain)) + rest;
        let context = rest.mean - V::all(easiness);
        Step { nodes, skill_weight, item_main, item_context, traits, repeat, sequence, gain, easiness, context, logit }
    }
}
