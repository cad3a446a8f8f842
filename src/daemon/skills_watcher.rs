//! The thread that takes in the skills table whenever its file changes.

use std::{
    os::unix::fs::MetadataExt,
    path::Path,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::skills_file::{is_to_be_taken, note_as_taken};
use crate::{
    engine::{Engine, Options},
    types::{SkillsTable, release_memory},
};

const POLL: Duration = Duration::from_millis(250);
/// A table that could not be taken in is tried again after twice as long each time, up to this.
const LONGEST_RETRY: Duration = Duration::from_secs(300);

/// Changes whenever the file does; `None` while it is missing.
type FileVersion = Option<(u64, u64, i64, i64)>;

/// Polls rather than listens: it is one file, often replaced by a rename or reached by a link.
pub(super) fn watch_skills(path: &Path, engine: &Engine, at_start: SkillsTable, stopping: &Receiver<()>) {
    let version = || path.metadata().ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()));
    let mut seen: FileVersion = version();
    // The file may have changed since the engine was given its table. If not, one sent since by other means stands.
    let mut at_start = Some(at_start);
    let mut take_in = || {
        let (at_start, table) = (at_start.take(), engine.reader().read_skills(path)?);
        if at_start.as_ref() != Some(&table) {
            if !is_to_be_taken(engine, &table, path)? {
                return Ok(());
            }
            engine.reconfigure(&Options::with_skills(table.clone()))?;
        }
        note_as_taken(engine, &table)
    };
    let (mut due, mut retry, mut last_failure) = (seen.map(|_| Instant::now()), POLL, None);
    while stopping.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
        release_memory();
        // A file that is still changing may be half written, and half a table would untag the rest.
        if std::mem::replace(&mut seen, version()) != seen {
            (due, retry, last_failure) = (Some(Instant::now()), POLL, None);
        } else if due.take_if(|due| *due <= Instant::now()).is_some() {
            let failure =
                take_in().err().map(|error| format!("was not taken in, and the last good one stays: {error}"));
            engine.set_faults("skills", failure.iter().map(|failure| format!("The skills file {failure}")).collect());
            let Some(failure) = failure else { continue };
            if last_failure.replace(failure.clone()) != last_failure {
                log::error!("the skills file {failure}");
            }
            retry = LONGEST_RETRY.min(retry * 2);
            due = Some(Instant::now() + retry);
        }
    }
}
