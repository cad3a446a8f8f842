//! What the daemon needs of the engine on behalf of its sources.

use std::{collections::BTreeMap, path::PathBuf};

use super::open::Engine;
use crate::{
    engine::{
        persist::Metadata,
        rewrite::adopt_levels,
        write::{IntakeStatus, RejectGroup, Writer},
    },
    store::Entry,
    types::{BadRow, Claims, Continuation, Ingested, Listing, Log, Outcome, OwnKey, Result},
};

impl Engine {
    pub(crate) fn ingest(&self, log: &Log, from: Continuation) -> Result<Ingested> {
        adopt_levels(&self.core, log.batch.tasks.iter())?;
        self.core.ingest(log, from)
    }

    pub(crate) fn recall(&self, log: &Log, key: u64, listing: Option<Listing>) -> Result<Claims> {
        self.core.recall(log, key, listing)
    }

    pub(crate) fn forget_positions(&self, keys: &[u64]) -> Result<()> {
        Writer::wait(&self.core)?.commit_entries(keys.iter().map(|&key| Entry::SourcePosition { key, position: &[] }))
    }

    pub(crate) fn source_positions(&self) -> BTreeMap<u64, (Vec<u8>, Option<Listing>)> {
        let Metadata { source_positions, listings, .. } = &self.core.state.read().metadata;
        let of_files = source_positions.iter().filter(|&(&key, _)| !OwnKey::includes(key));
        of_files.map(|(&key, bytes)| (key, (bytes.clone(), listings.get(&key).copied()))).collect()
    }

    pub(crate) fn own_position(&self, key: OwnKey) -> Option<Vec<u8>> {
        self.core.state.read().own_position(key).map(Into::into)
    }

    pub(crate) fn set_own_position(&self, key: OwnKey, position: &[u8]) -> Result<()> {
        Writer::wait(&self.core)?.set_position(key, position)
    }

    pub(crate) fn sync(&self) -> Result<()> {
        self.core.sync()
    }

    pub(crate) fn retract_last(&self, log: &Log, key: u64, position: &[u8]) -> Result<()> {
        self.core.retract_last(log, key, position)
    }

    pub(crate) fn keep_rejects(&self, rows: &[BadRow]) -> Result<()> {
        self.core.keep_rejects(rows)
    }

    pub(crate) fn read_rejects<T>(&self, read: impl FnOnce(&[RejectGroup]) -> T) -> Result<T> {
        self.core.read_rejects(read)
    }

    pub(crate) fn count_omitted(&self, outcome: Outcome, reason: &str, responses: u64) {
        self.core.intake.lock().count_omitted(outcome, reason, responses);
    }

    pub(crate) fn save_omissions(&self) -> Result<()> {
        self.core.directory.as_ref().map_or(Ok(()), |directory| IntakeStatus::save(&self.core.intake, directory))
    }

    pub(crate) fn set_inbox(&self, inbox: Option<PathBuf>) {
        self.core.intake.lock().inbox = inbox;
    }

    /// Replaces what one thread says is wrong with its input.
    pub(crate) fn set_faults(&self, thread: &'static str, faults: Vec<String>) {
        self.core.intake.lock().faults.insert(thread, faults);
    }

    pub(crate) fn intake_status(&self) -> IntakeStatus {
        self.core.intake.lock().clone()
    }

    pub(crate) fn halt(&self, cause: &str) {
        self.core.halt(&cause);
    }
}
