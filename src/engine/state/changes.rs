//! The change feed as its readers see it.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::catalog::Catalog;
use crate::{
    engine::persist::Note,
    model::{Event, MasteryStatus},
    types::{Error, Invalid, Result, Time},
};

impl Note {
    pub fn describe(self, sequence: u64, catalog: &Catalog) -> Change {
        let curriculum = &catalog.curriculum;
        let kind = match self.event {
            Event::Switch { from, to, p_from, p_to } => ChangeKind::Switch {
                from: curriculum.level_name(from).into(),
                to: curriculum.level_name(to).into(),
                p_from,
                p_to,
            },
            Event::Mastery { node, from, to, p, known } => {
                let node = curriculum.node(node);
                let (level, node) = (curriculum.level_name(node.depth).into(), curriculum.node_name(node).into());
                ChangeKind::Mastery { level, node, from, to, p, known }
            }
        };
        let student = catalog.students.get(self.student).into();
        Change { sequence, student, responses: self.responses, time: self.time, kind }
    }
}

/// A switch, or a change of mastery.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Change {
    /// Its number in the feed, from 1, without gaps.
    pub sequence: u64,
    /// Whose it is.
    pub student: String,
    /// How many responses the student had given.
    pub responses: u32,
    /// The time of the response that brought it about.
    pub time: Option<Time>,
    /// What changed.
    #[serde(flatten)]
    pub kind: ChangeKind,
}

/// What a [`Change`] changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ChangeKind {
    /// The student's level.
    Switch {
        /// The level left.
        from: String,
        /// The level now tracked.
        to: String,
        /// The probability that the level left fits the student best.
        p_from: f32,
        /// The same for the new level.
        p_to: f32,
    },
    /// The status of one node.
    Mastery {
        /// The node's level.
        level: String,
        /// The node.
        node: String,
        /// Its status before.
        from: MasteryStatus,
        /// Its status now.
        to: MasteryStatus,
        /// The chance of a right answer to a typical item of it.
        p: f32,
        /// The probability that the student knows it.
        known: f32,
    },
}

/// A place in the change feed, written `EPOCH-SEQUENCE`. The default, written `0`, is the start of any epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Cursor {
    pub(crate) epoch: u32,
    pub(crate) sequence: u64,
}

impl fmt::Display for Cursor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::default() { out.write_str("0") } else { write!(out, "{:08x}-{}", self.epoch, self.sequence) }
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |(epoch, sequence): (&str, &str)| {
            Some(Self { epoch: u32::from_str_radix(epoch, 16).ok()?, sequence: sequence.parse().ok()? })
        };
        match text {
            "" | "0" => Ok(Self::default()),
            _ => text.split_once('-').and_then(parse).ok_or_else(|| {
                Invalid::Argument
                    .error(format!("{text:?} is not a cursor; pass the `cursor` of the last reply, or 0 to begin"))
            }),
        }
    }
}

impl From<Cursor> for String {
    fn from(cursor: Cursor) -> Self {
        cursor.to_string()
    }
}

impl TryFrom<String> for Cursor {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

/// A stretch of the change feed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Changes {
    /// The changes, in order.
    pub changes: Vec<Change>,
    /// Where to go on from.
    #[schema(value_type = String)]
    pub cursor: Cursor,
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { student, responses, .. } = self;
        match &self.kind {
            ChangeKind::Switch { from, to, p_from, p_to } => {
                write!(out, "{student:?} {from} -> {to} (p {p_to:.2} against {p_from:.2}, after {responses} responses)")
            }
            ChangeKind::Mastery { level, node, from, to, p, known } => {
                write!(
                    out,
                    "{student:?} {level} {node:?} {} -> {} (known {known:.2}, p {p:.2})",
                    from.as_str(),
                    to.as_str()
                )
            }
        }
    }
}
