//! The log keeps mastery and excusal honest: where answers on such skills are too often wrong, they take more.
//!
//! A tutor that asks nothing more about a skill once it is done with leaves these bars where they start.

use crate::model::{live::Model, math::Real, rule::Rule, weights::Population};

/// How far from the logit of `mastered_at` the least `p` may lie. Both bars start at the bottom.
const LOWEST: f32 = -1.7;
const HIGHEST: f32 = 0.5;
/// The bottom is here on a log where `p` is the better guide. An excusal has none of the student's answers behind it.
const LOWEST_FOR_MASTERY: f32 = -0.35;
const LOWEST_FOR_EXCUSAL: f32 = -0.25;
/// An excusal's strictness. Under 0 it takes that many logits off `confidence`, and over 0 it lifts the bar on `p`.
const EXCUSAL_STRICTNESS: [f32; 2] = [-2.0, 2.8];
/// Answers on mastered skills may fall this far short of `mastered_at`, and those on excused ones must pass it by as much.
const TOLERANCE: f32 = 0.02;
/// Steps start large, and shrink about as 1 over this share of their number, down to these.
const SETTLING: f32 = 0.1;
const LEAST_MASTERY_STEP: f32 = 0.04;
const LEAST_EXCUSAL_STEP: f32 = 0.1;
const EASING: f32 = 0.001;

impl Model {
    /// The least logit of `p` at which a node is mastered.
    #[inline(always)]
    pub(super) fn mastery_bar(&self) -> f32 {
        let [strictness, ..] = self.population.bars.0.0;
        let lowest = if self.population.mix.logit_leads_clearly() { LOWEST_FOR_MASTERY } else { LOWEST };
        self.rule.mastered_logit + (LOWEST + strictness).at_least(lowest)
    }

    /// The least `known`, and the least logit of `p`, at which a skill is excused.
    pub(super) fn excusal_bars(&self, rule: &Rule) -> (f32, f32) {
        let [_, strictness, ..] = self.population.bars.0.0;
        let lowest = if self.population.mix.stages_lead() { LOWEST } else { LOWEST_FOR_EXCUSAL };
        let lifted = lowest + (HIGHEST - lowest) * strictness.at_least(0.0) / EXCUSAL_STRICTNESS[1];
        let known = (rule.confidence_logit + strictness.at_most(0.0)).logistic();
        (known.at_least(rule.due_under), (self.rule.mastered_logit + lifted).at_least(self.mastery_bar()))
    }
}

impl Population {
    /// Hears of an answer to an item whose skills were all done with, and had not faded.
    pub fn learn_bars(&mut self, mastered_at: f32, was_excused: bool, correct: bool) {
        let [mastery, excusal] = self.bars.0.estimates();
        let ([strictness, step], goal, [least, most], least_step) = if was_excused {
            (excusal, mastered_at + TOLERANCE, EXCUSAL_STRICTNESS, LEAST_EXCUSAL_STEP)
        } else {
            (mastery, mastered_at - TOLERANCE, [0.0, HIGHEST - LOWEST], LEAST_MASTERY_STEP)
        };
        *strictness = (*strictness + *step * (goal - f32::from(correct))).clamp(least, most);
        *step = (*step / (1.0 + SETTLING * *step)).at_least(least_step);
    }

    /// Hears that a node has been mastered. Where nothing puts mastery to the test any more, its bar sinks back.
    pub fn ease_mastery_bar(&mut self) {
        let [[strictness, _], _] = self.bars.0.estimates();
        *strictness = (*strictness - EASING).at_least(0.0);
    }
}
