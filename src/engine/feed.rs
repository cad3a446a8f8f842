//! Switches and changes of mastery, numbered in one sequence.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{
    catalog::Catalog,
    entry::{append, read_all},
};
use crate::{
    Error, MasteryStatus, Result, Time,
    model::Event,
    store::{Estimates, PageKey, PagedLog},
};

const NOTES_PER_PAGE: u64 = 200;

/// A change as stored.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Note {
    pub student: u32,
    pub responses: u32,
    pub time: Option<Time>,
    pub event: Event,
}

#[derive(Clone, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct Feed {
    log: PagedLog,
    pub epoch: u32,
    /// The number of the last change; the first is 1.
    pub length: u64,
    pub switches: u64,
    pub mastery_gained: u64,
    pub mastery_lost: u64,
}

impl Feed {
    pub fn push(&mut self, note: Note, estimates: &Estimates) {
        match note.event {
            Event::Switch { .. } => self.switches += 1,
            Event::Mastery { from, to, .. } => {
                self.mastery_gained += u64::from(to == MasteryStatus::Mastered);
                self.mastery_lost += u64::from(from == MasteryStatus::Mastered);
            }
        }
        append(&note, &mut self.log.tail);
        self.length += 1;
        if self.length.is_multiple_of(NOTES_PER_PAGE) {
            self.log.close_page(PageKey::Changes, estimates);
        }
    }

    /// Visits the changes numbered above `after` and up to `last`.
    pub fn read(&self, after: u64, last: u64, estimates: &Estimates, mut visit: impl FnMut(u64, Note)) -> Result<()> {
        for page in after / NOTES_PER_PAGE..last.div_ceil(NOTES_PER_PAGE) {
            let mut bytes = Vec::new();
            if page < u64::from(self.log.pages) {
                estimates.read_page(PageKey::Changes, page as u32, &mut bytes)?;
            } else {
                bytes.clone_from(&self.log.tail);
            }
            let mut sequence = page * NOTES_PER_PAGE;
            read_all(&bytes, |note| {
                sequence += 1;
                if after < sequence && sequence <= last {
                    visit(sequence, note);
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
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
                Error::Input(format!("{text:?} is not a cursor; pass the `cursor` of the last reply, or 0 to begin"))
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
pub struct Changes {
    /// The changes, in order.
    pub changes: Vec<Change>,
    /// Where to go on from.
    #[cfg_attr(feature = "http", schema(value_type = String))]
    pub cursor: Cursor,
}
