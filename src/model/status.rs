//! A student's standing on a node, and the rule by which it changes.

use serde::{Deserialize, Serialize};

use super::{
    lanes::{LOGIT_LIMIT, Real},
    learner::Trace,
};
use crate::MasterySettings;

/// Mastery survives a slip: losing it takes this many wrong answers among the node's last three.
const ERRORS_TO_LOSE: u32 = 2;

/// How far a student has come on a node.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
pub enum MasteryStatus {
    /// Too few responses to say.
    #[default]
    Unknown,
    /// Practised, and neither mastered nor struggling.
    Learning,
    /// Much practice with little success.
    Struggling,
    /// Very likely to answer a typical item correctly.
    Mastered,
}

impl MasteryStatus {
    /// The status as it is written in JSON and CSV.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Learning => "learning",
            Self::Struggling => "struggling",
            Self::Mastered => "mastered",
        }
    }
}

impl std::fmt::Display for MasteryStatus {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.pad(self.as_str())
    }
}

/// [`MasterySettings`] with its chances as logits.
#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub mastered_at: f32,
    lost_under: f32,
    struggling_under: f32,
    /// Halfway to the next threshold, so that one lucky answer does not end a struggle.
    recovered_at: f32,
    min_responses: u32,
    struggling_after: u32,
}

impl Rule {
    pub fn new(settings: &MasterySettings) -> Self {
        Self {
            mastered_at: least_logit(settings.mastered_at),
            lost_under: least_logit(settings.lost_under),
            struggling_under: least_logit(settings.struggling_under),
            recovered_at: least_logit(settings.struggling_under.midpoint(settings.lost_under)),
            min_responses: settings.min_responses.into(),
            struggling_after: settings.struggling_after.into(),
        }
    }

    /// The status once an answer is counted in `record`, given the logits of the node's `p` before and after it.
    ///
    /// A right answer never lowers a status, and a wrong one never raises it.
    #[inline(always)]
    pub fn status(&self, record: &Trace, correct: bool, before: f32, after: f32) -> MasteryStatus {
        use MasteryStatus::{Learning, Mastered, Struggling};
        let is_stuck = record.responses >= self.struggling_after && record.right < record.responses.div_ceil(2);
        match (record.status, correct) {
            (status, _) if record.responses < self.min_responses => status,
            (Mastered, true) => Mastered,
            (_, true) if before.min(after) >= self.mastered_at => Mastered,
            (Mastered, false) if before.max(after) >= self.lost_under || record.recent_errors() < ERRORS_TO_LOSE => {
                Mastered
            }
            (Struggling, _) if !correct || before < self.recovered_at => Struggling,
            (_, false) if is_stuck && before.max(after) < self.struggling_under => Struggling,
            _ => Learning,
        }
    }

    /// Whether any `p` after the answer could change the status.
    #[inline(always)]
    pub fn may_change(&self, record: &Trace, correct: bool, before: f32) -> bool {
        self.status(record, correct, before, if correct { f32::MAX } else { f32::MIN }) != record.status
    }
}

/// The least logit whose chance, as the model computes it, is `p` or more.
fn least_logit(p: f64) -> f32 {
    let (mut low, mut high) = (-2.0 * LOGIT_LIMIT, 2.0 * LOGIT_LIMIT);
    for _ in 0..32 {
        let middle = low.midpoint(high);
        *(if f64::from(middle.logistic()) < p { &mut low } else { &mut high }) = middle;
    }
    high
}
