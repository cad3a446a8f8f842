//! The names, tables and tombstones that the journal's facts add up to.

use hashbrown::{HashMap, HashSet};
use sha2::{Digest as _, Sha256};
use xxhash_rust::xxh3::xxh3_64;

use super::settings::StoredSettings;
use crate::{
    curriculum::{Curriculum, Task},
    engine::identity::PrefixIndex,
    input::Reader,
    model::Model,
    store::{Answer, Fact, SaltedHash, from_bytes},
    types::{Content, Names, Result, StudentId, TaskId, TaskName, Time, item_hash},
};

pub(crate) struct Catalog {
    pub stored: StoredSettings,
    pub reader: Reader,
    pub curriculum: Curriculum,
    pub students: Names<StudentId>,
    pub task_keys: Names<TaskId>,
    pub tasks: Vec<Task>,
    item_hashes: Vec<u64>,
    pub prefixes: PrefixIndex,
    salt: [u8; 16],
    erased_students: HashMap<SaltedHash, Time>,
    erased_responses: HashSet<SaltedHash>,
    void_ids: HashSet<SaltedHash>,
    /// Hashes of the parameters imported so far.
    imports: Vec<u64>,
}

impl Catalog {
    /// The catalog and model of a journal that begins with `stored`.
    pub fn begin(stored: StoredSettings) -> (Self, Model) {
        let curriculum = Curriculum::new(&stored.levels, &stored.table);
        let model = Model::new(&stored.settings.model, &stored.settings.mastery, curriculum.level_count());
        let catalog = Self {
            reader: stored.reader(),
            stored,
            curriculum,
            students: Names::default(),
            task_keys: Names::default(),
            tasks: Vec::new(),
            item_hashes: Vec::new(),
            prefixes: PrefixIndex::default(),
            salt: [0; 16],
            erased_students: HashMap::new(),
            erased_responses: HashSet::new(),
            void_ids: HashSet::new(),
            imports: Vec::new(),
        };
        (catalog, model)
    }

    pub fn learn(&mut self, fact: Fact, model: &mut Model) -> Result<()> {
        match fact {
            Fact::Student(name) => _ = self.students.push(name),
            Fact::Task(key) => {
                self.task_keys.push(key);
                self.tasks.push(self.curriculum.resolve(&TaskName::from_key(key)));
                self.item_hashes.push(item_hash(key));
            }
            Fact::Salt(salt) => self.salt = salt,
            // Only the first settings come before the salt.
            Fact::Settings(bytes) if self.salt == [0; 16] => {
                (*self, *model) = Self::begin(StoredSettings::from_bytes(bytes)?)
            }
            Fact::Settings(bytes) => {
                // Later settings only add: any other change rewrites the journal with the new settings first.
                self.stored = StoredSettings::from_bytes(bytes)?;
                self.reader = self.stored.reader();
                self.curriculum.set_table(&self.stored.table);
            }
            Fact::Parameters(bytes) => {
                self.imports.push(xxh3_64(bytes));
                // They fitted when they were journaled, but a rebuild may have changed the levels since.
                if let Err(error) = model.import_parameters(&mut self.curriculum, &from_bytes(bytes)?) {
                    log::warn!("the imported parameters no longer apply: {error}");
                }
            }
            Fact::Marks { file, head, from, marks } => self.prefixes.write(file, head, from, marks),
            Fact::ErasedStudent { name, at } => _ = self.erased_students.insert(name, at),
            Fact::ErasedResponse(digest) => _ = self.erased_responses.insert(digest),
            Fact::VoidId(digest) => _ = self.void_ids.insert(digest),
        }
        Ok(())
    }

    #[inline]
    pub fn content(&self, answer: &Answer) -> Content {
        Content { item_hash: self.item_hashes[answer.task], when: answer.when(), correct: answer.correct() }
    }

    /// A salted hash of a student's name and a response's id; either may be empty.
    pub fn digest(&self, student: &str, id: &str) -> SaltedHash {
        let hash = Sha256::new().chain_update(self.salt).chain_update(student).chain_update([0]).chain_update(id);
        let hash = hash.finalize();
        std::array::from_fn(|index| hash[index])
    }

    pub fn has_imported(&self, parameters: &[u8]) -> bool {
        self.imports.contains(&xxh3_64(parameters))
    }

    pub fn has_erased(&self) -> bool {
        !self.erased_students.is_empty()
    }

    pub fn erased_at(&self, student: &str) -> Option<Time> {
        self.has_erased().then(|| self.erased_students.get(&self.digest(student, "")).copied()).flatten()
    }

    pub fn is_erased_response(&self, student: &str, id: &str) -> bool {
        self.erased_responses.contains(&self.digest(student, id))
    }

    #[inline]
    pub fn is_void_id(&self, id: &str) -> bool {
        !self.void_ids.is_empty() && self.void_ids.contains(&self.digest("", id))
    }
}
