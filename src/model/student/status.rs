//! A student's status on a node.

use serde::{Deserialize, Serialize};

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
    utoipa::ToSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum MasteryStatus {
    /// Too few responses to say.
    #[default]
    Unknown,
    /// Practised, and neither mastered nor struggling.
    Learning,
    /// Much practice with little success.
    Struggling,
    /// Their own answers show that they know it.
    Mastered,
    /// Their answers on related skills show that they know it, so it needs no practice.
    Excused,
}

impl MasteryStatus {
    /// The status as it is written in JSON and CSV.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Learning => "learning",
            Self::Struggling => "struggling",
            Self::Mastered => "mastered",
            Self::Excused => "excused",
        }
    }

    /// Whether it is mastered or excused.
    #[inline]
    pub fn is_done(self) -> bool {
        matches!(self, Self::Mastered | Self::Excused)
    }
}

impl std::fmt::Display for MasteryStatus {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.pad(self.as_str())
    }
}

/// A status that a teacher has set. It stands, whatever the answers, until it is removed or its node is reset.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
    utoipa::ToSchema,
)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Override {
    /// It needs no practice, and is never due
    Mastered,
    /// It needs practice
    Learning,
}

/// How a student's record on a node began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) enum Beginning {
    Natural,
    /// After a reset, only its own answers speak for a skill.
    Reset,
    /// Placement has excused it, and only its own answers can end that.
    Placed,
}

/// What is kept of a student's excusals besides their statuses.
#[derive(Clone, Copy, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Excusals {
    pub count: u32,
    /// The start of the level under which all of them were last reviewed.
    pub reviewed_since: u32,
    /// The student's count of responses at the last look through a node's skills, after a wrong and a right answer.
    pub looked: [u32; 2],
}
