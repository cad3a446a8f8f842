//! The terms of the order of practice: what came just before this item, and how briskly the student has been answering.

use wide::f32x4;

use super::features::{Moment, SITTING_GAP, last_outcome};
use crate::{
    curriculum::Keys,
    model::{
        math::{Derivatives, Normal, Pair, Real, TermGroup, pair, rough_log1p},
        student::Learner,
        weights::{ItemWeights, LEAST_GAIN, Population, Sequence},
    },
    types::{ItemId, grown},
};

/// How much the outcome before last counts, beside the last.
const OUTCOME_BEFORE_LAST: f32 = 0.7;
/// Earlier right answers never count against a student.
const LEAST_WEIGHTS: f32x4 = f32x4::from_array([f32::MIN, 0.0, 0.0, 0.0]);
/// Where an item always follows the same one, most of how easy it is should still be its own.
const MOST_GAIN: f32 = 1.5;
/// Pace is the logarithm of the seconds between responses, less this, over about their last ten.
const USUAL_PACE: f32 = 3.0;
const PACE_RATE: f32 = 0.1;

/// One response's part in these terms.
pub(crate) struct SequenceStep {
    before: Keys,
    skills_key: u32,
    /// The weights of the item's transition and of its skills', and their gains.
    transitions: [(f32x4, f32); 2],
    outcomes: f32,
    /// Those of [`Sequence`]. A gain's feature is what it multiplies.
    features: f32x4,
    pub logit: Normal<f32>,
}

impl Population {
    /// `history` is the student's latest outcomes.
    #[inline(always)]
    pub(super) fn sequence_step(
        &self,
        learner: &Learner,
        (item, skills_key): (&ItemWeights, u32),
        history: u8,
    ) -> SequenceStep {
        let (before, pace) = (learner.last_keys, learner.pace);
        let [new_for_item, new_for_skills] = &self.new_transitions;
        let of_item = item.transitions.get(before.item, new_for_item);
        let of_skills =
            self.by_skills.get(&skills_key).map_or(*new_for_skills, |all| all.get(before.skills, new_for_skills));
        let outcomes = last_outcome(history) + OUTCOME_BEFORE_LAST * last_outcome((history >> 1).max(1));
        let (weights, var) = (self.sequence.mean(), self.sequence.var());
        let transitions = [(of_item.get(), 1.0 + weights.item_gain), (of_skills.get(), 1.0 + weights.skills_gain)];
        let [item, skills] = transitions.map(|(pair, _)| pair::total(pair, [1.0, outcomes]));
        let logit = item.times(transitions[0].1)
            + skills.times(transitions[1].1)
            + Normal { mean: weights.pace, var: var.pace }.times(pace);
        let features = Sequence { item_gain: item.mean, skills_gain: skills.mean, pace }.vector();
        SequenceStep { before, skills_key, transitions, outcomes, features, logit }
    }

    #[inline(always)]
    pub(super) fn learn_sequence(&mut self, item: ItemId, step: &SequenceStep, derivatives: Derivatives<f32>) {
        let [of_item, of_skills] = step.transitions.map(|(weights, gain)| {
            let learned =
                Pair::updated(weights, f32x4::from_array(pair::derivatives([gain, gain * step.outcomes], derivatives)));
            Pair(learned.get().at_least(LEAST_WEIGHTS).to_array())
        });
        // A response that teaches nothing displaces nothing.
        if of_skills.0 != step.transitions[1].0.to_array() {
            grown(&mut self.items, item, &self.new_item).transitions.set(step.before.item, of_item);
            self.skill_transitions_mut(step.skills_key).set(step.before.skills, of_skills);
        }
        let bounds = [(LEAST_GAIN, f32::MIN), (MOST_GAIN, f32::MAX)]
            .map(|(gain, pace)| Sequence { item_gain: gain - 1.0, skills_gain: gain - 1.0, pace }.vector());
        self.sequence.set(self.sequence.get().bounded(step.features, derivatives.in_every_lane(), bounds));
    }
}

impl Learner {
    /// Hears what has just been answered, and when.
    #[inline(always)]
    pub fn follow_sequence(&mut self, keys: Keys, Moment { gap, .. }: Moment) {
        self.last_keys = keys;
        if (1..SITTING_GAP).contains(&gap) {
            let [log_gap, ..] = rough_log1p(f32x4::splat(gap as f32)).to_array();
            self.pace += PACE_RATE * (log_gap - USUAL_PACE - self.pace);
        }
    }
}
