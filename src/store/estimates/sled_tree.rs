//! Calls into sled, with its failures sorted into damage and failures of the system.

use std::{
    fs::File,
    io::ErrorKind::{InvalidData, InvalidInput, NotFound, UnexpectedEof},
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::{OnceLock, atomic::AtomicU64},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::{
    store::directory::{lock_within, make_private},
    types::{Error, Result},
};

/// A sled tree, opened at its first use. For a new state that falls to the checkpointer, beside the first learning.
pub(super) struct Sled {
    pub path: PathBuf,
    /// About how much it has written since it was opened.
    pub log_bytes: AtomicU64,
    cache_bytes: u64,
    tree: OnceLock<sled::Result<sled::Db>>,
    last_used: Mutex<Instant>,
}

impl Sled {
    pub fn at(path: PathBuf, cache_bytes: u64) -> Self {
        Self { path, log_bytes: 0.into(), cache_bytes, tree: OnceLock::new(), last_used: Instant::now().into() }
    }

    pub fn flush(&self) -> Result<()> {
        self.write(|tree| tree.flush())?;
        free_retired_buffers();
        Ok(())
    }

    /// sled's own flush leaves the file's length, and the disk's cache, to the system.
    pub fn sync(&self) -> Result<()> {
        self.flush()?;
        let path = self.path.join("db");
        File::open(&path).and_then(|file| file.sync_data()).map_err(Error::io("sync", &path))
    }

    pub fn close(&mut self) -> Result<()> {
        self.flush()?;
        *self = Self::at(self.path.clone(), self.cache_bytes);
        Ok(())
    }

    /// None unless it is open.
    pub fn idle_time(&self) -> Option<Duration> {
        self.tree.get().map(|_| self.last_used.lock().elapsed())
    }

    pub fn read<T>(&self, call: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Result<T> {
        self.call("read", call)
    }

    pub fn write<T>(&self, call: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Result<T> {
        self.call("write", call)
    }

    /// Only what is wrong with the files' contents is damage, on some of which sled panics. A failure of the system
    /// may pass, and a rebuild would not mend it.
    fn call<T>(&self, verb: &str, call: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Result<T> {
        *self.last_used.lock() = Instant::now();
        let attempt = || call(self.tree.get_or_init(|| self.open()).as_ref().map_err(Clone::clone)?);
        let outcome = catch_unwind(AssertUnwindSafe(attempt));
        outcome.map_err(|_| Error::Damaged("sled cannot make sense of its files".into()))?.map_err(
            |error| match error {
                sled::Error::Io(cause)
                    if ![InvalidData, InvalidInput, NotFound, UnexpectedEof].contains(&cause.kind()) =>
                {
                    Error::io(verb, &self.path)(cause)
                }
                other => Error::Damaged(other.to_string()),
            },
        )
    }

    fn open(&self) -> sled::Result<sled::Db> {
        // sled's threads let go of its lock a moment after the last handle is dropped. If they do not, it says so.
        if let Ok(file) = File::open(self.path.join("db")) {
            let _ = lock_within(Duration::from_secs(2), || file.try_lock()).map(|()| file.unlock());
        }
        let opened = sled::Config::new().path(&self.path).cache_capacity(self.cache_bytes).flush_every_ms(None).open();
        make_private(&self.path);
        opened
    }
}

/// sled leaves its used buffers to whichever thread next works on any tree, and in an idle daemon none does.
pub(super) fn free_retired_buffers() {
    crossbeam_epoch::pin().flush();
}
