//! The thread that feeds the engine from the inbox, and keeps its bad rows.

use std::{path::Path, sync::Arc, time::Duration};

use crossbeam_channel::{Receiver, Sender, TryRecvError};

use super::status_log::LogEvent;
use crate::{
    engine::Engine,
    source::{Delivery, Inbox},
    store::is_inside,
    types::{Counters, Invalid, Result},
};

const STOP_CHECK: Duration = Duration::from_millis(100);
const RETRY: Duration = Duration::from_secs(1);
/// Of one delivery's bad rows, only so many go to the status log. `rejected.jsonl` has them all.
const REJECTS_SHOWN: usize = 5;

pub(super) struct InboxWatcher {
    inbox: Inbox,
    engine: Engine,
    counters: Arc<Counters>,
    events: Sender<LogEvent>,
}

impl InboxWatcher {
    pub fn open(path: &Path, engine: &Engine, counters: &Arc<Counters>, events: Sender<LogEvent>) -> Result<Self> {
        if engine.directory().is_some_and(|state| is_inside(state, path) || is_inside(path, state)) {
            return Err(
                Invalid::path(path).error("the inbox and the state directory overlap; keep each outside the other")
            );
        }
        let shared = Arc::clone(counters);
        Ok(Self {
            inbox: Inbox::open(path, engine.reader(), move |bytes| shared.lock().unread_bytes = bytes)?,
            engine: engine.clone(),
            counters: Arc::clone(counters),
            events,
        })
    }

    pub fn run(mut self, stopping: &Receiver<()>) {
        let mut last_failure = None;
        loop {
            let is_last = stopping.try_recv() == Err(TryRecvError::Disconnected);
            if is_last {
                self.inbox.rescan();
            }
            let failure = self.poll().err().map(|error| error.to_string());
            if let Some(cause) = &failure {
                if failure != last_failure {
                    log::error!("the inbox is waiting: {cause}");
                }
                let _ = stopping.recv_timeout(RETRY);
            }
            if is_last {
                return;
            }
            last_failure = failure;
            self.inbox.wait(STOP_CHECK);
        }
    }

    fn poll(&mut self) -> Result<()> {
        let Self { inbox, engine, counters, events } = self;
        inbox.poll(engine, &mut |Delivery { file, recognised, summary, mut rejected, .. }| {
            counters.lock().count_file(&summary, rejected.len());
            rejected.extend(summary.conflicts);
            engine.keep_rejects(&rejected)?;
            let skipped = summary.skipped.iter().map(|(reason, rows)| format!("skipped {rows}: {reason}"));
            let notes =
                recognised.into_iter().chain(skipped).map(|message| LogEvent::File { file: file.clone(), message });
            let rejects = rejected.into_iter().take(REJECTS_SHOWN);
            let rejects = rejects.map(|row| LogEvent::Rejected { file: row.file, line: row.line, reason: row.reason });
            // A full queue means that the log is behind, and the next summary has the counts.
            notes.chain(rejects).for_each(|event| drop(events.try_send(event)));
            Ok(())
        })
    }
}
