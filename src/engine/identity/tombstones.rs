//! What must not come back: erased students, their responses, and void ids. They are kept as salted hashes.

use hashbrown::{HashMap, HashSet};
use sha2::{Digest, Sha256};

use super::known::Known;
use crate::{
    store::{Fact, SaltedHash},
    types::{Time, When, comparable_id},
};

/// What is left of an erased student.
#[derive(Clone, Copy)]
pub(super) struct Erased {
    at: Time,
    /// The latest time that came with a response, and whether all had ids. Format 1 kept neither these nor their items.
    history: Option<(Option<Time>, bool)>,
}

/// Whether a row is from before its student's erasure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Erasedness {
    No,
    /// It has no time, and an item that they had answered.
    Perhaps,
    Yes,
}

#[derive(Default)]
pub(crate) struct Tombstones {
    salt: [u8; 16],
    students: HashMap<SaltedHash, Erased>,
    responses: HashSet<SaltedHash>,
    void_ids: HashSet<SaltedHash>,
}

impl Tombstones {
    pub fn learn(&mut self, fact: Fact) {
        match fact {
            Fact::Salt(salt) => self.salt = salt,
            Fact::ErasedStudent { name, at } => _ = self.students.insert(name, Erased { at, history: None }),
            Fact::ErasedHistory { name, latest, had_only_ids } => self
                .students
                .get_mut(&name)
                .into_iter()
                .for_each(|erased| erased.history = Some((latest, had_only_ids))),
            Fact::ErasedResponse(digest) => _ = self.responses.insert(digest),
            Fact::VoidId(digest) => _ = self.void_ids.insert(digest),
            _ => {}
        }
    }

    pub fn salt(&self) -> [u8; 16] {
        self.salt
    }

    /// Takes in the erasures of another course, which has the same salt. Of two under one name, the later stands.
    pub fn absorb(&mut self, other: &Self) {
        for (&name, &erased) in &other.students {
            let own = self.students.entry(name).or_insert(erased);
            let history = own.history.zip(erased.history).map(|(one, other)| (one.0.max(other.0), one.1 && other.1));
            *own = Erased { at: own.at.max(erased.at), history };
        }
        self.responses.extend(&other.responses);
    }

    pub fn time_of_erasure(&self, name: &SaltedHash) -> Option<Time> {
        self.students.get(name).map(|erased| erased.at)
    }

    pub fn is_empty(&self) -> bool {
        self.students.is_empty() && self.void_ids.is_empty()
    }

    pub fn has_erased(&self) -> bool {
        !self.students.is_empty()
    }

    pub fn erased_at(&self, student: &str) -> Option<Time> {
        self.erased(student).map(|erased| erased.at)
    }

    #[inline]
    pub(super) fn erased(&self, student: &str) -> Option<Erased> {
        self.has_erased().then(|| self.students.get(&self.digest(student, "")).copied()).flatten()
    }

    /// The facts that record an erasure at `now`, of a student who may have been erased before.
    pub fn erasure(&self, student: &str, now: Time, latest: Option<Time>, had_only_ids: bool) -> [Fact<'static>; 2] {
        let (name, before) = (self.digest(student, ""), self.erased(student));
        let (earlier_latest, earlier_ids) = before.and_then(|erased| erased.history).unwrap_or((None, true));
        let history =
            Fact::ErasedHistory { name, latest: latest.max(earlier_latest), had_only_ids: had_only_ids && earlier_ids };
        [Fact::ErasedStudent { name, at: now }, history]
    }

    /// A salted hash for a student's response to an item, after so many others to it. It says nothing of the outcome.
    pub fn item_digest(&self, student: &str, item_hash: u32, earlier: u32) -> SaltedHash {
        self.digest_as_spelt(student, &format!("\0{item_hash}\0{earlier}"))
    }

    #[inline]
    pub fn is_void_id(&self, id: &str) -> bool {
        !self.void_ids.is_empty() && self.is_among(&self.void_ids, "", id)
    }

    /// `earlier` counts the student's rows for the same item before this one.
    pub(super) fn erasedness(
        &self,
        (student, erased): (&str, Erased),
        (row, id): (&Known, &str),
        earlier: u32,
        now: Time,
    ) -> Erasedness {
        let had_item = |earlier| self.responses.contains(&self.item_digest(student, row.item, earlier));
        let is_erased = match (row.when(), erased.history) {
            _ if !id.is_empty() && self.is_among(&self.responses, student, id) => true,
            (When::Arrival(_), _) => false,
            (when, None) => when.time().is_none_or(|time| time <= erased.at),
            (When::Unknown, Some((_, had_only_ids))) if (id.is_empty() || !had_only_ids) && had_item(earlier) => {
                return Erasedness::Perhaps;
            }
            (When::Unknown, _) => false,
            // An erasure that seems yet to come was dated by a stray clock. A sender's may have been ahead, too.
            (when, Some((latest, had_only_ids))) => {
                let at = Some(erased.at).filter(|&at| at <= now);
                when.last_moment() <= at
                    || (when.time() <= latest.max(at) && (id.is_empty() || !had_only_ids) && had_item(0))
            }
        };
        if is_erased { Erasedness::Yes } else { Erasedness::No }
    }

    /// A salted hash of a student's name and a response's id; either may be empty.
    pub fn digest(&self, student: &str, id: &str) -> SaltedHash {
        self.digest_as_spelt(student, &comparable_id(id))
    }

    /// The first release hashed a UUID in the case in which it came.
    fn is_among(&self, hashes: &HashSet<SaltedHash>, student: &str, id: &str) -> bool {
        hashes.contains(&self.digest(student, id))
            || (comparable_id(id) != id && hashes.contains(&self.digest_as_spelt(student, id)))
    }

    fn digest_as_spelt(&self, student: &str, id: &str) -> SaltedHash {
        let hash = Sha256::new().chain_update(self.salt).chain_update(student).chain_update([0]).chain_update(id);
        let hash = hash.finalize();
        std::array::from_fn(|index| hash[index])
    }

    /// The facts of every erasure.
    pub fn erasures(&self) -> impl Iterator<Item = Fact<'static>> {
        let students = self.students.iter().flat_map(|(&name, &Erased { at, history })| {
            let history = history.map(|(latest, had_only_ids)| Fact::ErasedHistory { name, latest, had_only_ids });
            std::iter::once(Fact::ErasedStudent { name, at }).chain(history)
        });
        students.chain(self.responses.iter().copied().map(Fact::ErasedResponse))
    }
}
