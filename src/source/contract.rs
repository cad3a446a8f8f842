//! What any source of responses is, and what it may ask of the daemon. A source knows no engine.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    input::Reader,
    types::{BadRow, Claims, Continuation, Ingested, Listing, Log, Result, Summary},
};

/// News of one part of the input. Bad rows come in a delivery of their own, before the rows around them are applied.
#[derive(Debug, Default)]
pub(crate) struct Delivery {
    pub file: String,
    /// The format and columns, the first time that the file is read.
    pub recognised: Option<String>,
    pub summary: Summary,
    /// Bad rows, or the refusal of the whole file as a row without text.
    pub rejected: Vec<BadRow>,
}

/// Something that the daemon reads responses from, on a thread of its own.
pub(crate) trait Source: Send {
    /// For its thread and for the status log.
    fn name(&self) -> &'static str;

    /// Returns when something may be ready, or after `timeout`.
    fn wait(&mut self, timeout: Duration);

    /// Hands over whatever is newly complete. After a failure it is called again.
    fn poll(&mut self, sink: &mut dyn Sink) -> Result<()>;

    /// What is keeping some of its input from being read, in sentences for an operator.
    fn faults(&self) -> Vec<String>;

    /// Makes sure that the next poll, which is the last, misses nothing sent before this call.
    fn finish(&mut self);
}

/// Where a source's rows go. A position is journaled with the rows that it passes, so each counts once across a crash.
pub(crate) trait Sink {
    /// A reader under the settings now in force, and at the present moment.
    fn reader(&self) -> Reader;

    /// The last position under each key, with the listing of its rows.
    fn positions(&self) -> BTreeMap<u64, (Vec<u8>, Option<Listing>)>;

    /// Applies a log's new rows. Those with neither id nor time are known by their student's other rows in the input,
    /// so a source of separate messages gives each an id. Its bad rows are kept only by way of [`Self::report`].
    fn ingest(&mut self, log: &Log, from: Continuation) -> Result<Ingested>;

    /// What a log that was ingested earlier stands for, so that its input can be read on from there.
    fn recall(&mut self, log: &Log, key: u64, listing: Option<Listing>) -> Result<Claims>;

    /// Drops the positions of input that is gone.
    fn forget(&mut self, keys: &[u64]) -> Result<()>;

    /// Makes durable all that has been ingested.
    fn sync(&mut self) -> Result<()>;

    /// Forgets the last row of a whole file, whose line has turned out to be unfinished, and moves its position.
    fn retract_last(&mut self, log: &Log, key: u64, position: &[u8]) -> Result<()>;

    /// Counts what was done, and keeps and logs the bad rows.
    fn report(&mut self, delivery: Delivery) -> Result<()>;

    /// Hears how many bytes are waiting to be read.
    fn set_backlog(&mut self, bytes: u64);
}
