//! A log as one part of an input that goes on.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{ids::StudentId, log::Summary};

/// How a log stands in the input that it was read from.
pub(crate) struct Continuation<'a> {
    /// A hash of what names the input, such as a file's path. All sources share the keys.
    pub key: u64,
    /// What is known of the part of this very input that has been read, under whatever name.
    pub listing: Option<Listing>,
    /// So many of the log's first rows have been read before.
    pub known_rows: usize,
    /// What the earlier parts stand for, if the log is a later one.
    pub claims: Option<&'a mut Claims>,
    /// Journaled with the last of its rows, unless some conflict. Only the source knows what the bytes mean.
    pub position: Option<Vec<u8>>,
    /// The caller will sync, as it may to share one sync among many small logs.
    pub syncs_later: bool,
}

impl Continuation<'_> {
    pub fn whole(key: u64) -> Self {
        Self { key, listing: None, known_rows: 0, claims: None, position: None, syncs_later: false }
    }
}

/// The keys of the positions that are no file's.
#[derive(Clone, Copy)]
pub(crate) enum OwnKey {
    /// A hash of the table that was last taken from the skills file.
    Skills,
    /// How far the topic has been applied.
    Topic,
    /// What a replica has begun from, until the topic confirms it.
    Founding,
    /// How far the change feed has been published.
    Published,
}

impl OwnKey {
    pub fn includes(key: u64) -> bool {
        key <= Self::Published as u64
    }
}

pub(crate) enum Ingested {
    Done {
        summary: Summary,
        /// The log's last row was new.
        is_last_new: bool,
        listing: Listing,
    },
    /// Nothing was done: the journal has been rewritten since the claims were made. Recall them again.
    Outdated,
}

/// The rows of a file that have neither id nor time.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
pub(crate) struct Listing {
    /// The number that their responses are stored with, which a file shares with its copies; 0 for none.
    pub origin: u32,
    pub rows: u64,
    /// The file's bad rows, which a later version may have mended.
    pub bad_rows: u64,
}

/// Which stored responses a file's rows are compared with, where neither id nor time can do it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Overlap {
    pub shape: OverlapShape,
    /// Those of one file, or else all.
    pub origin: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum OverlapShape {
    /// The file ends with the first of them.
    Earlier,
    /// It begins with the last of them, or lies within them.
    Later,
    /// It holds them all, in any order.
    Whole,
}

/// The stored responses that a file's rows so far stand for, at a bit each. A later row like one of them is another.
#[derive(Default)]
pub(crate) struct Claims {
    pub students: HashMap<StudentId, StudentClaims>,
    /// They hold only under this numbering of students and responses, which a merge or a rewritten journal changes.
    pub numbering: u64,
    pub listing: Listing,
    /// How its rows repeat responses from elsewhere, if they do.
    pub overlap: Option<Overlap>,
    /// Some of its rows have been compared with such responses.
    pub is_tested: bool,
}

#[derive(Default)]
pub(crate) struct StudentClaims {
    bits: SmallVec<u64, 2>,
    /// No later row without id or time repeats a response before this one.
    pub settled: u32,
}

impl StudentClaims {
    pub fn contains(&self, nth: u32) -> bool {
        self.bits.get(nth as usize / 64).is_some_and(|word| word >> (nth % 64) & 1 == 1)
    }

    pub fn count(&self) -> u32 {
        self.bits.iter().map(|word| word.count_ones()).sum()
    }

    pub fn insert(&mut self, nth: u32) {
        self.bits.resize(self.bits.len().max(nth as usize / 64 + 1), 0);
        self.bits[nth as usize / 64] |= 1 << (nth % 64);
    }
}
