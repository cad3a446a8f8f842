//! What a replica remembers of its topic.

use serde::{Deserialize, Serialize};

use crate::{
    store::{Entry, to_bytes},
    types::{OwnKey, Shard},
};

/// The partition whose messages alone may change a state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Membership {
    pub topic: String,
    pub shard: Shard,
    /// These two tell one history of the partition from any other.
    pub history: String,
    pub first_offset: i64,
    /// The topic has shown that the history began as this replica supposed.
    pub is_confirmed: bool,
}

/// A place between two messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TopicPosition {
    pub next: i64,
    /// The offset and a hash of the last message, by which the place is recognised.
    pub last: Option<(i64, u64)>,
}

impl TopicPosition {
    pub fn to_bytes(self) -> Vec<u8> {
        to_bytes(&self)
    }

    pub fn entry(bytes: &[u8]) -> Entry<'_> {
        Entry::SourcePosition { key: OwnKey::Topic as u64, position: bytes }
    }
}

/// The epoch of a replica's change feed. It must be the same on all, so it counts up where another state's is random.
#[derive(Clone, Copy)]
pub(crate) struct SharedEpoch(pub u32);

impl SharedEpoch {
    /// Leaves room for the versions of the model, which a cursor adds.
    const STEP: u32 = 1024;
    const DIVERGED: u32 = 1 << 31;

    /// It leaves room for a million rebuilds.
    pub fn first(seed: u64) -> Self {
        Self((seed as u32 % (1 << 30)).max(1))
    }

    pub fn next(self) -> Self {
        Self(self.0.wrapping_add(Self::STEP) & !Self::DIVERGED)
    }

    /// That of estimates which are no longer the other replicas', until all rebuild.
    pub fn diverged(self) -> Self {
        Self(self.0 | Self::DIVERGED)
    }

    pub fn has_diverged(self) -> bool {
        self.0 & Self::DIVERGED != 0
    }
}
