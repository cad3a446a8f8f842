//! A student's standing on a node, and the rule by which it changes.

use serde::{Deserialize, Serialize};

use crate::MasterySettings;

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

    /// The status after an answer that left the node at `p`. Right answers only raise it, and wrong ones only lower it.
    #[inline]
    pub(super) fn after(self, correct: bool, p: f32, responses: u16, rule: &MasterySettings) -> Self {
        let p = f64::from(p);
        // Halfway to the next threshold, so that one lucky answer does not end the flag.
        let recovered = rule.struggling_under.midpoint(rule.lost_under);
        match (self, correct) {
            _ if responses < rule.min_responses => self,
            (_, true) if p >= rule.mastered_at => Self::Mastered,
            (Self::Mastered, _) if correct || p >= rule.lost_under => Self::Mastered,
            (_, false) if p < rule.struggling_under && responses >= rule.struggling_after => Self::Struggling,
            (Self::Struggling, _) if !correct || p < recovered => Self::Struggling,
            _ => Self::Learning,
        }
    }
}

impl std::fmt::Display for MasteryStatus {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.pad(self.as_str())
    }
}
