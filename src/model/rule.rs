//! The rule by which a student's status on a node changes.

use super::{
    math::{LOGIT_LIMIT, Real},
    student::{MasteryStatus, Trace},
};
use crate::config::MasterySettings;

/// Mastery takes at least this many right answers in a row, each on another item than the one before.
pub(super) const IN_A_ROW: u32 = 2;

/// A lone slip takes nothing away while a node is more likely known than not.
pub(super) const LIKELY: f32 = 0.5;

/// [`MasterySettings`] as the model's arithmetic takes them.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub confidence: f32,
    pub confidence_logit: f32,
    pub mastered_at: f32,
    pub mastered_logit: f32,
    pub due_under: f32,
    pub min_responses: u32,
    pub mastered_after: u32,
    lost_under: f32,
    struggling_under: f32,
    struggling_after: u32,
}

impl Rule {
    pub fn new(settings: &MasterySettings) -> Self {
        Self {
            confidence: settings.confidence as f32,
            confidence_logit: least_logit(settings.confidence),
            mastered_at: settings.mastered_at as f32,
            mastered_logit: least_logit(settings.mastered_at),
            due_under: settings.due_under as f32,
            min_responses: settings.min_responses.into(),
            mastered_after: settings.mastered_after.into(),
            lost_under: settings.lost_under as f32,
            struggling_under: settings.struggling_under as f32,
            struggling_after: settings.struggling_after.into(),
        }
    }

    /// A skill that takes less is also kept on less, or it would be due for review as soon as it was mastered.
    pub(super) fn with_confidence(&self, confidence: f32) -> Self {
        let lowered = |limit: f32| limit * (confidence / self.confidence).at_most(1.0);
        Self {
            confidence,
            confidence_logit: least_logit(confidence.into()),
            due_under: lowered(self.due_under),
            lost_under: lowered(self.lost_under),
            ..*self
        }
    }

    /// The status once an answer is counted in `trace`. `clears` says whether `p` is at most so far under its bar.
    ///
    /// A right answer never lowers a status, and a wrong one never raises it.
    #[inline(always)]
    pub(super) fn status(
        &self,
        trace: &Trace,
        correct: bool,
        known: f32,
        clears: impl Fn(f32) -> bool,
    ) -> MasteryStatus {
        use MasteryStatus::{Excused, Learning, Mastered, Struggling, Unknown};
        let is_shown = || trace.streak >= IN_A_ROW as i16 && known >= self.confidence && clears(0.0);
        let is_losing = -i32::from(trace.streak) >= self.struggling_after as i32;
        let is_stuck = trace.responses >= self.struggling_after && trace.right < trace.responses.div_ceil(2);
        let is_lone_slip = trace.history & 0b110 == 0b110;
        let kept_from = if is_lone_slip { self.lost_under.at_most(LIKELY) } else { self.lost_under };
        match (trace.status, correct) {
            (Mastered, true) => Mastered,
            (_, true) if self.has_enough(trace) && (self.is_winning(trace) || is_shown()) => Mastered,
            (Excused, true) => Excused,
            _ if !self.has_enough(trace) => Unknown,
            (_, false) if is_losing => Struggling,
            (Mastered, false) if known >= kept_from && clears(KEPT_UNDER_BAR) => Mastered,
            (Struggling, _) if !correct || known < self.struggling_under => Struggling,
            (_, false) if is_stuck && known < self.struggling_under => Struggling,
            _ => Learning,
        }
    }

    /// The status of a node that has lost its excusal.
    pub(super) fn unproven(&self, trace: &Trace) -> MasteryStatus {
        if self.has_enough(trace) { MasteryStatus::Learning } else { MasteryStatus::Unknown }
    }

    #[inline(always)]
    pub fn has_enough(&self, trace: &Trace) -> bool {
        trace.responses >= self.min_responses
    }

    #[inline(always)]
    pub fn is_winning(&self, trace: &Trace) -> bool {
        i32::from(trace.streak) >= self.mastered_after as i32
    }

    /// How much of the least evidence for mastery the student has given.
    #[inline(always)]
    pub(super) fn share_shown(&self, trace: &Trace) -> f32 {
        (trace.right as f32 / self.min_responses as f32).at_most(1.0)
    }
}

/// The least logit whose chance, as the model computes it, is `p` or more.
pub(super) fn least_logit(p: f64) -> f32 {
    let (mut low, mut high) = (-2.0 * LOGIT_LIMIT, 2.0 * LOGIT_LIMIT);
    for _ in 0..32 {
        let middle = low.midpoint(high);
        *(if f64::from(middle.logistic()) < p { &mut low } else { &mut high }) = middle;
    }
    high
}

/// Mastery is lost only this many logits under the bar at which it is won.
pub(super) const KEPT_UNDER_BAR: f32 = 0.5;
