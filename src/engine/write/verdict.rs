//! What the sender of a live response is told.

use serde::{Deserialize, Serialize};

use crate::{
    engine::{
        persist::{Note, NoteKind},
        state::{Applied, Catalog, Change},
    },
    types::{Omission, Outcome},
};

/// The answer to one response.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Verdict {
    /// What became of it.
    pub status: Outcome,
    /// For an applied response, the chance of a right answer as predicted before the outcome was learned.
    pub p_correct: Option<f32>,
    /// For an applied or duplicate response, the student's level now.
    pub level: Option<String>,
    /// The switch and the changes of mastery that it brought about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// The cause and the remedy, unless it was applied or a duplicate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Verdict {
    pub(super) fn bare(status: Outcome, reason: Option<String>) -> Self {
        Self { status, p_correct: None, level: None, changes: Vec::new(), reason }
    }

    pub(crate) fn omitted(omission: &Omission) -> Self {
        match omission {
            Omission::Skipped(reason) => Self::bare(Outcome::Skipped, Some(reason.clone())),
            Omission::Rejected(reason) => Self::bare(Outcome::Rejected, Some(reason.clone())),
            Omission::Void(_) => Self::bare(Outcome::Skipped, Some("it voids another statement".into())),
        }
    }

    pub(super) fn applied(catalog: &Catalog, applied: &Applied) -> Self {
        let &Applied { student, responses, time, events, .. } = applied;
        let sequences = applied.last_sequence + 1 - events.len() as u64..;
        let describe = |(&event, sequence)| {
            Note { student, responses, time, kind: NoteKind::Model(event) }.describe(sequence, catalog)
        };
        Self {
            p_correct: Some(applied.prediction.p_correct),
            level: Some(catalog.curriculum.level_name(applied.level).into()),
            changes: events.iter().zip(sequences).map(describe).collect(),
            ..Self::bare(Outcome::Applied, None)
        }
    }
}
