//! The thread that takes in the skills table whenever its file changes.

use std::{os::unix::fs::MetadataExt, path::PathBuf, time::Duration};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use crate::engine::{Engine, Options};

const POLL: Duration = Duration::from_millis(250);

/// Polls rather than listens: it is one file, often replaced by a rename or reached by a link.
pub(super) struct SkillsWatcher {
    path: PathBuf,
    engine: Engine,
}

/// Changes whenever the file does; `None` while it is missing.
type FileVersion = Option<(u64, u64, i64, i64)>;

impl SkillsWatcher {
    pub fn new(path: PathBuf, engine: Engine) -> Self {
        Self { path, engine }
    }

    fn stamp(&self) -> FileVersion {
        self.path.metadata().ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
    }

    /// Begins from the file as it is now, which is taken to be in force.
    pub fn start(self) -> impl FnOnce(&Receiver<()>) {
        let (mut taken, mut last_seen) = (self.stamp(), self.stamp());
        move |stopping| {
            while stopping.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                // A file that is still changing may be half written, and half a table would untag the rest.
                let stamp = self.stamp();
                if std::mem::replace(&mut last_seen, stamp) == stamp && std::mem::replace(&mut taken, stamp) != stamp {
                    self.take_in();
                }
            }
        }
    }

    fn take_in(&self) {
        let table = self.engine.reader().read_skills(&self.path);
        if let Err(error) = table.and_then(|table| self.engine.reconfigure(&Options::with_skills(table))) {
            log::error!("the skills file was not taken in, and the last good one stays: {error}");
        }
    }
}
