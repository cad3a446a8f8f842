//! The change feed as its readers see it.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::catalog::Catalog;
use crate::{
    engine::persist::{Note, NoteKind},
    model::{Event, MasteryStatus},
    types::{Error, Invalid, Result, Time},
};

impl Note {
    pub fn describe(self, sequence: u64, catalog: &Catalog) -> Change {
        let curriculum = &catalog.curriculum;
        let kind = match self.kind {
            NoteKind::Model(Event::Switch { from, to, p_from, p_to }) => ChangeKind::Switch {
                from: curriculum.level_name(from).into(),
                to: curriculum.level_name(to).into(),
                p_from,
                p_to,
            },
            NoteKind::Model(Event::Mastery { node, from, to, p, known, overridden }) => {
                let node = curriculum.node(node);
                let (level, node) = (curriculum.level_name(node.depth).into(), curriculum.node_name(node).into());
                ChangeKind::Mastery { level, node, from, to, p, known, overridden }
            }
            NoteKind::Merged { into } => {
                ChangeKind::Merged { into: catalog.students.get(into).into(), into_key: into.0 }
            }
            NoteKind::Erased => ChangeKind::Erased,
        };
        let student = catalog.students.get(self.student).into();
        Change { sequence, student, student_key: self.student.0, responses: self.responses, time: self.time, kind }
    }
}

/// A switch, a change of mastery, a merge or an erasure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Change {
    /// Its number in the feed, from 1. The only gaps are where erased students' were.
    pub sequence: u64,
    /// Whose it is; empty for an erasure.
    pub student: String,
    /// The same as a number, which is theirs alone and outlasts their name.
    pub student_key: u32,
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
        /// Whether a teacher has set the status. If only this has changed, `from` and `to` are the same.
        overridden: bool,
    },
    /// The student is now part of another. Their statuses have all become `unknown`, and the other's changes follow.
    Merged {
        /// The other.
        into: String,
        /// The other's `student_key`.
        into_key: u32,
    },
    /// The student is erased: drop all that you hold under their `student_key`.
    Erased,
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
            ChangeKind::Mastery { level, node, from, to, p, known, overridden } => {
                let by = if *overridden { ", overridden" } else { "" };
                write!(out, "{student:?} {level} {node:?} {from} -> {to} (known {known:.2}, p {p:.2}{by})")
            }
            ChangeKind::Merged { into, .. } => write!(out, "{student:?} is merged into {into:?}"),
            ChangeKind::Erased => write!(out, "the student with key {} is erased", self.student_key),
        }
    }
}
