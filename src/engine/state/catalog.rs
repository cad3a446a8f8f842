//! The names and tables that the journal's facts add up to.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::{
    accounts::Accounts, classes::Classes, difference::Difference, membership::Membership, settings::StoredSettings,
};
use crate::{
    curriculum::{Curriculum, Task},
    input::BodyReader,
    model::Model,
    store::{Fact, from_bytes},
    types::{Id, Names, Result, TaskId, TaskName},
};

pub(crate) struct Catalog {
    pub stored: StoredSettings,
    pub bodies: Arc<BodyReader>,
    pub curriculum: Curriculum,
    pub students: Accounts,
    pub classes: Classes,
    pub membership: Option<Membership>,
    pub task_keys: Names<TaskId>,
    pub tasks: Vec<Task>,
    /// The journal's first settings have been read.
    has_begun: bool,
    pub has_erased: bool,
    /// Hashes of the parameters imported so far.
    imports: Vec<u64>,
}

impl Catalog {
    /// The catalog and model of a journal that begins with `stored`.
    pub fn begin(stored: StoredSettings) -> (Self, Model) {
        let curriculum = Curriculum::new(&stored.levels, &stored.table);
        let mut model = Model::new(&stored.settings.model, &stored.settings.mastery, curriculum.level_count());
        model.take_annotations(&curriculum);
        let catalog = Self {
            bodies: Arc::new(BodyReader::new(stored.reader())),
            stored,
            curriculum,
            students: Accounts::default(),
            classes: Classes::default(),
            membership: None,
            task_keys: Names::default(),
            tasks: Vec::new(),
            has_begun: false,
            has_erased: false,
            imports: Vec::new(),
        };
        (catalog, model)
    }

    pub fn learn(&mut self, fact: Fact, model: &mut Model) -> Result<()> {
        match fact {
            Fact::Student(name) => self.students.push(name),
            Fact::Task(key) => {
                self.task_keys.push(key);
                let task = self.curriculum.resolve(&TaskName::from_key(key));
                // A response that names the item alone counts toward the tags that the item has been given since.
                if let Some(bare) =
                    self.task_keys.find(TaskName::item_of(key)).filter(|bare| bare.index() < self.tasks.len())
                {
                    self.tasks[bare].clone_from(&task);
                }
                self.tasks.push(task);
            }
            Fact::Settings(bytes) if !self.has_begun => {
                (*self, *model) = Self::begin(StoredSettings::from_bytes(bytes)?);
                self.has_begun = true;
            }
            Fact::Settings(bytes) => self.extend_settings(StoredSettings::from_bytes(bytes)?, model),
            Fact::SettingsEdit(edit) => self.extend_settings(self.stored.edited(edit)?, model),
            Fact::Parameters(bytes) => {
                self.imports.push(xxh3_64(bytes));
                // They fitted when they were journaled, but a rebuild may have changed the levels since.
                if let Err(error) = model.import_parameters(&mut self.curriculum, &from_bytes(bytes)?) {
                    log::warn!("the imported parameters no longer apply: {error}");
                }
            }
            Fact::ErasedStudent { .. } => self.has_erased = true,
            Fact::Merge { from, into } => self.students.merge(from, into),
            Fact::Erasure { student, name } => self.students.erase(student, name),
            Fact::Class(bytes) => self.classes.set(from_bytes(bytes)?),
            Fact::ClassRemoved(name) => self.classes.remove(name),
            Fact::Membership(bytes) => {
                self.membership = from_bytes(bytes)?;
                self.students.shard = self.membership.as_ref().map(|membership| membership.shard);
                self.renew_reader();
            }
            Fact::Salt(_)
            | Fact::Marks { .. }
            | Fact::ErasedHistory { .. }
            | Fact::ErasedResponse(_)
            | Fact::VoidId(_) => {}
        }
        Ok(())
    }

    /// Later settings only add: any other change rewrites the journal with the new settings first.
    fn extend_settings(&mut self, stored: StoredSettings, model: &mut Model) {
        self.stored = stored;
        self.renew_reader();
        self.curriculum.set_table(&self.stored.table);
        model.take_annotations(&self.curriculum);
    }

    fn renew_reader(&mut self) {
        let mut reader = self.stored.reader();
        reader.shard = self.students.shard;
        self.bodies = Arc::new(BodyReader::new(reader));
    }

    /// Whether a student, an item or a node has this very name.
    pub fn has_name(&self, name: &str) -> bool {
        let curriculum = &self.curriculum;
        let has_node = |depth| curriculum.find_node(depth, name).is_some_and(|node| curriculum.node_name(node) == name);
        self.students.find(name).is_some()
            || curriculum.find_item(name).is_some_and(|item| curriculum.item_name(item) == name)
            || curriculum.level_names().any(|level| level == name)
            || (0..=curriculum.finest()).any(has_node)
    }

    pub fn difference(&self, next: &StoredSettings) -> Difference {
        self.stored.difference(next, &self.task_keys.iter().map(TaskName::item_of).collect())
    }

    pub fn has_imported(&self, parameters: &[u8]) -> bool {
        self.imports.contains(&xxh3_64(parameters))
    }
}
