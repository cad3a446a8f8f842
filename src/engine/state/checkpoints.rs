//! Loading the state from a checkpoint, and keeping it in the store.

use std::sync::Arc;

use super::{catalog::Catalog, changes::Cursor, parts::State, schedule::Schedule, settings::StoredSettings};
use crate::{
    config::StoreSettings,
    engine::persist::{Cache, Checkpointer, Destination, Manifest, Metadata, Outgoing, Pending, Urgency},
    store::{Checkpoint, ESTIMATES_VERSION, Estimates, JournalFile, PageKey, decode, read_all},
    types::{Result, StudentId},
};

impl State {
    /// The state before the journal's first frame.
    pub fn empty(estimates: Estimates, journal: &Arc<JournalFile>, settings: &StoreSettings) -> Result<Self> {
        let (catalog, model) = Catalog::begin(StoredSettings::default());
        let estimates = Arc::new(estimates);
        Ok(Self {
            catalog,
            model,
            metadata: Metadata::default(),
            cache: Cache::new(0, settings.cache_bytes(), 1),
            checkpointer: Checkpointer::start(Arc::clone(&estimates), Arc::clone(journal))?,
            estimates,
            journal: Arc::clone(journal),
            position: journal.start(),
            published: 0,
            published_switches: 0,
            events: Vec::new(),
            schedule: Schedule::new(settings.checkpoint_interval(), journal.start()),
        })
    }

    /// The state at a checkpoint of `estimates`.
    pub fn load(
        estimates: Estimates,
        checkpoint: &Checkpoint,
        journal: &Arc<JournalFile>,
        settings: &StoreSettings,
    ) -> Result<Self> {
        let Manifest { metadata, population } = decode(&checkpoint.manifest)?;
        let mut state = Self::empty(estimates, journal, settings)?;
        let facts = metadata.facts.read(PageKey::Facts, &state.estimates)?;
        read_all(&facts, |fact| state.catalog.learn(fact, &mut state.model))?;
        Ok(Self {
            model: state.model.with_population(population),
            cache: Cache::new(state.catalog.students.len(), settings.cache_bytes(), checkpoint.generation + 1),
            position: checkpoint.position,
            published: metadata.feed.length,
            published_switches: metadata.feed.switches,
            metadata,
            schedule: Schedule::new(settings.checkpoint_interval(), checkpoint.position),
            ..state
        })
    }

    /// Hears that everything applied is durable.
    pub fn publish(&mut self) {
        (self.published, self.published_switches) = (self.metadata.feed.length, self.metadata.feed.switches);
        self.schedule.promise();
    }

    /// Brings the cache back within its budget.
    pub fn trim(&mut self) {
        let evicted = self.cache.evict();
        self.spill(evicted);
    }

    /// As much of that as spares the students in hand. Those who go are then written while these are learned.
    pub fn make_room(&mut self) {
        let evicted = self.cache.evict_unused();
        self.spill(evicted);
    }

    fn spill(&self, evicted: Vec<Outgoing>) {
        if !evicted.is_empty() {
            self.write_back(evicted, Destination::Spill { is_final: false });
        }
    }

    /// Writes students and full pages ahead of the checkpoint that will make them count.
    fn write_back(&self, students: Vec<Outgoing>, destination: Destination) {
        if !students.is_empty() || self.estimates.has_pending_pages() {
            self.checkpointer.write(self.cache.generation, self.position, students, destination);
        }
    }

    /// The place after the last change that may be shown.
    pub fn head(&self) -> Cursor {
        // Another model makes other changes from the same journal, so each version has epochs of its own.
        let epoch = self.metadata.feed.epoch.wrapping_add(ESTIMATES_VERSION - 1).max(1);
        Cursor { epoch, sequence: self.published }
    }

    /// The bytes of journal that a start would have to apply now.
    pub fn bytes_since_checkpoint(&self) -> u64 {
        self.position.offset - self.schedule.position.offset
    }

    /// A checkpoint, unless the last one holds everything and has been written.
    pub fn checkpoint_if_changed(&mut self) -> Option<Pending> {
        let is_settled = self.bytes_since_checkpoint() == 0 && !self.checkpointer.is_committing();
        (!is_settled).then(|| self.checkpoint(Urgency::Rest))
    }

    pub fn checkpoint_if_due(&mut self) {
        if self.bytes_since_checkpoint() > 0
            && !self.checkpointer.is_committing()
            && self.schedule.is_due(self.cache.dirty_bytes() as u64 + self.estimates.spilled_bytes())
        {
            self.checkpoint(Urgency::Serving);
        }
    }

    /// A checkpoint, if a start would take long to learn the provisional frames.
    pub fn checkpoint_before_promising(&mut self) -> Option<Pending> {
        self.schedule.is_long_provisional(self.checkpointer.is_committing()).then(|| self.checkpoint(Urgency::Rest))
    }

    /// Closes the open generation. The checkpointer does the writing.
    pub fn checkpoint(&mut self, urgency: Urgency) -> Pending {
        let manifest = Manifest { metadata: self.metadata.clone(), population: self.model.population().clone() };
        let pending =
            self.checkpointer.commit(self.cache.generation, self.position, self.cache.take_dirty(), manifest, urgency);
        self.cache.generation += 1;
        self.schedule.begin_checkpoint(self.position);
        pending
    }

    /// Stores students who will not be needed soon now, beside the learning, instead of after it.
    pub fn store_early(&mut self, students: Vec<StudentId>) {
        let finished = students.into_iter().filter_map(|student| self.cache.release(student)).collect();
        self.write_back(
            finished,
            if self.cache.holds_everybody() { Destination::Sled } else { Destination::Spill { is_final: true } },
        );
    }
}
