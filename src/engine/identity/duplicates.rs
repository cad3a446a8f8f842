//! Recognising a response that a student has given before.

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    store::Validity,
    types::{Content, When, comparable_id, mix},
};

impl Content {
    fn signature(self) -> Signature {
        let given = match self.when {
            When::Exact(time) | When::Day(time) => mix([time.0 as u64]) as u32 | 1,
            When::Unknown | When::Arrival(_) => 0,
        };
        Signature { outcome: mix([self.item_hash, self.correct.into()]) as u32, time: given }
    }
}

/// Enough of a response's content to tell a retry from a conflict. `time` is 0 where none was given.
#[derive(Clone, Copy)]
struct Signature {
    outcome: u32,
    time: u32,
}

impl Signature {
    fn agrees_with(self, other: Self) -> bool {
        self.outcome == other.outcome && (self.time == other.time || self.time == 0 || other.time == 0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Match {
    New,
    Duplicate,
    Conflict,
}

/// An index of responses. `owner` tells students apart where one index holds several.
#[derive(Default)]
pub(crate) struct DuplicateIndex {
    by_id: HashMap<u64, Signature>,
    /// Ids are free again once voided, but not for the same content.
    voided: HashMap<u64, Vec<Signature>>,
    /// How many id-less responses share each content.
    copies: HashMap<u64, u32>,
}

impl DuplicateIndex {
    pub fn insert(&mut self, owner: u64, id: &str, content: Content, validity: Validity) {
        match validity {
            Validity::Retracted => {}
            _ if id.is_empty() => {
                if matches!(content.when, When::Exact(_) | When::Arrival(_)) {
                    *self.copies.entry(content.hash(owner)).or_default() += 1;
                }
            }
            Validity::Counted => _ = self.by_id.insert(id_hash(owner, id), content.signature()),
            Validity::Voided => self.voided.entry(id_hash(owner, id)).or_default().push(content.signature()),
        }
    }

    pub fn match_id(&self, owner: u64, id: &str, content: Content) -> Match {
        let (key, signature) = (id_hash(owner, id), content.signature());
        if self.voided.get(&key).is_some_and(|voided| voided.iter().any(|old| old.agrees_with(signature))) {
            return Match::Duplicate;
        }
        match self.by_id.get(&key) {
            None => Match::New,
            Some(known) if known.agrees_with(signature) => Match::Duplicate,
            Some(_) => Match::Conflict,
        }
    }

    pub fn copies(&self, owner: u64, content: Content) -> u32 {
        self.copies.get(&content.hash(owner)).copied().unwrap_or(0)
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.by_id.allocation_size() + self.voided.allocation_size() + self.copies.allocation_size()
    }
}

fn id_hash(owner: u64, id: &str) -> u64 {
    mix([owner, xxh3_64(comparable_id(id).as_bytes())])
}
