//! The thread that feeds the engine from a source, and keeps its bad rows.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use crossbeam_channel::{Receiver, Sender, TryRecvError};

use super::status_log::LogEvent;
use crate::{
    engine::Engine,
    input::Reader,
    source::{Delivery, Sink, Source},
    types::{BadRow, Claims, Continuation, Counters, Ingested, Listing, Log, Outcome, Result, Summary, release_memory},
};

const STOP_CHECK: Duration = Duration::from_millis(100);
const RETRY: Duration = Duration::from_secs(1);
/// Of one delivery's bad rows, only so many go to the status log. `rejected.jsonl` has them all.
const REJECTS_SHOWN: usize = 5;

#[derive(Clone)]
pub(super) struct EngineSink {
    pub engine: Engine,
    pub counters: Arc<Counters>,
    pub events: Sender<LogEvent>,
}

impl EngineSink {
    /// Counts what became of some rows, and keeps and logs the bad ones.
    pub fn account(&self, summary: Summary, mut rejected: Vec<BadRow>) -> Result<()> {
        self.counters.lock().count_file(&summary, rejected.len());
        rejected.extend(summary.conflicts);
        self.engine.keep_rejects(&rejected)?;
        summary.skipped.iter().for_each(|(reason, &rows)| self.engine.count_omitted(Outcome::Skipped, reason, rows));
        for BadRow { file, line, reason, .. } in rejected.into_iter().take(REJECTS_SHOWN) {
            self.log(LogEvent::Rejected { file, line, reason });
        }
        Ok(())
    }

    /// A full queue means that the log is behind, and the next summary has the counts.
    fn log(&self, event: LogEvent) {
        _ = self.events.try_send(event);
    }

    pub fn follow(mut self, source: &mut dyn Source, stopping: &Receiver<()>) {
        let mut last_failure = None;
        let is_stopped = || stopping.try_recv() == Err(TryRecvError::Disconnected);
        loop {
            let is_last = is_stopped();
            if is_last {
                source.finish();
            }
            let failure = source.poll(&mut self).err().map(|error| error.to_string());
            let waiting = failure.iter().map(|cause| format!("The {} is waiting: {cause}", source.name()));
            self.engine.set_faults(source.name(), waiting.chain(source.faults()).collect());
            if let Some(cause) = &failure {
                if failure != last_failure {
                    log::error!("the {} is waiting: {cause}", source.name());
                }
                let _ = stopping.recv_timeout(RETRY);
            }
            if is_last {
                return;
            }
            last_failure = failure;
            release_memory();
            source.wait(if is_stopped() { Duration::ZERO } else { STOP_CHECK });
        }
    }
}

impl Sink for EngineSink {
    fn reader(&self) -> Reader {
        self.engine.reader()
    }

    fn positions(&self) -> BTreeMap<u64, (Vec<u8>, Option<Listing>)> {
        self.engine.source_positions()
    }

    fn ingest(&mut self, log: &Log, from: Continuation) -> Result<Ingested> {
        self.engine.ingest(log, from)
    }

    fn recall(&mut self, log: &Log, key: u64, listing: Option<Listing>) -> Result<Claims> {
        self.engine.recall(log, key, listing)
    }

    fn forget(&mut self, keys: &[u64]) -> Result<()> {
        self.engine.forget_positions(keys)
    }

    fn sync(&mut self) -> Result<()> {
        self.engine.sync()
    }

    fn retract_last(&mut self, log: &Log, key: u64, position: &[u8]) -> Result<()> {
        self.engine.retract_last(log, key, position)
    }

    fn report(&mut self, Delivery { file, recognised, summary, rejected }: Delivery) -> Result<()> {
        let skipped = summary.skipped.iter().map(|(reason, rows)| format!("skipped {rows}: {reason}"));
        let notes = recognised.into_iter().chain(skipped).map(|message| LogEvent::File { file: file.clone(), message });
        notes.for_each(|event| self.log(event));
        self.account(summary, rejected)
    }

    fn set_backlog(&mut self, bytes: u64) {
        self.counters.lock().unread_bytes = bytes;
    }
}
