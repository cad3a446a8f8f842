//! What must not come back: erased students, their responses, and void ids. They are kept as salted hashes.

use hashbrown::{HashMap, HashSet};
use sha2::{Digest, Sha256};

use crate::{
    store::{Fact, SaltedHash},
    types::{Time, When, comparable_id},
};

#[derive(Default)]
pub(crate) struct Tombstones {
    pub(super) salt: [u8; 16],
    pub(super) students: HashMap<SaltedHash, Time>,
    pub(super) responses: HashSet<SaltedHash>,
    pub(super) void_ids: HashSet<SaltedHash>,
}

impl Tombstones {
    pub fn has_erased(&self) -> bool {
        !self.students.is_empty()
    }

    pub fn erased_at(&self, student: &str) -> Option<Time> {
        self.has_erased().then(|| self.students.get(&self.digest(student, "")).copied()).flatten()
    }

    #[inline]
    pub fn is_void_id(&self, id: &str) -> bool {
        !self.void_ids.is_empty() && self.is_among(&self.void_ids, "", id)
    }

    /// A row of a file with no time cannot show that it came after the erasure, so it is taken to be older.
    pub(super) fn was_erased(&self, student: &str, id: &str, when: When) -> bool {
        self.erased_at(student).is_some_and(|erased_at| {
            (!matches!(when, When::Arrival(_)) && when.time().is_none_or(|time| time <= erased_at))
                || (!id.is_empty() && self.is_among(&self.responses, student, id))
        })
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
        let students = self.students.iter().map(|(&name, &at)| Fact::ErasedStudent { name, at });
        students.chain(self.responses.iter().copied().map(Fact::ErasedResponse))
    }
}
