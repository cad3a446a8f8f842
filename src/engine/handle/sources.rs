//! What the daemon needs of the engine on behalf of its sources.

use std::collections::BTreeMap;

use super::open::Engine;
use crate::{
    engine::{rewrite::adopt_levels, write::Writer},
    types::{BadRow, Continuation, Ingested, Log, Result},
};

impl Engine {
    pub(crate) fn ingest(&self, log: &Log, from: Continuation) -> Result<Ingested> {
        adopt_levels(&self.core, log.batch.tasks.iter())?;
        self.core.ingest(log, from, &mut ())
    }

    pub(crate) fn source_positions(&self) -> BTreeMap<u64, Vec<u8>> {
        self.core.state.read().metadata.source_positions.clone()
    }

    pub(crate) fn sync(&self) -> Result<()> {
        Writer::wait(&self.core)?.sync()
    }

    pub(crate) fn retract_last(&self, log: &Log) -> Result<()> {
        self.core.retract_last(log)
    }

    pub(crate) fn keep_rejects(&self, rows: &[BadRow]) -> Result<()> {
        self.core.keep_rejects(rows)
    }

    pub(crate) fn halt(&self, cause: &str) {
        self.core.halt(&cause);
    }
}
