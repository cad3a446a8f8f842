//! What the daemon needs of the engine on behalf of its sources.

use std::collections::BTreeMap;

use super::open::Engine;
use crate::{
    engine::{persist::Metadata, rewrite::adopt_levels, write::Writer},
    store::Entry,
    types::{BadRow, Claims, Continuation, Ingested, Listing, Log, Result},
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
        source_positions.iter().map(|(&key, bytes)| (key, (bytes.clone(), listings.get(&key).copied()))).collect()
    }

    pub(crate) fn sync(&self) -> Result<()> {
        Writer::wait(&self.core)?.sync()
    }

    pub(crate) fn retract_last(&self, log: &Log, key: u64, position: &[u8]) -> Result<()> {
        self.core.retract_last(log, key, position)
    }

    pub(crate) fn keep_rejects(&self, rows: &[BadRow]) -> Result<()> {
        self.core.keep_rejects(rows)
    }

    pub(crate) fn halt(&self, cause: &str) {
        self.core.halt(&cause);
    }
}
