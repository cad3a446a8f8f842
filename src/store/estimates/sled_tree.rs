//! Calls into sled, with its failures sorted into damage and failed writes.

use std::{
    io::ErrorKind::{InvalidData, InvalidInput, NotFound, UnexpectedEof},
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::OnceLock,
    time::Duration,
};

use crate::{
    store::directory::make_private,
    types::{Error, Result},
};

/// sled's own cache. Students are cached above it, and its accounting runs well under its real use.
const CACHE_BYTES: u64 = 16 << 20;

/// A sled tree, opened at its first use. For a new state that falls to the checkpointer, beside the first learning.
pub(super) struct Sled {
    pub path: PathBuf,
    tree: OnceLock<sled::Result<sled::Db>>,
}

impl Sled {
    pub fn at(path: PathBuf) -> Self {
        Self { path, tree: OnceLock::new() }
    }

    pub fn read<T>(&self, call: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Result<T> {
        self.call(call)?.map_err(|cause| Error::Damaged(cause.to_string()))
    }

    /// A write reads its leaf first, so it can meet damage as well as a full disk.
    pub fn write<T>(&self, call: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Result<T> {
        self.call(call)?.map_err(|error| match error {
            sled::Error::Io(cause) if ![InvalidData, InvalidInput, NotFound, UnexpectedEof].contains(&cause.kind()) => {
                Error::io("write", &self.path)(cause)
            }
            other => Error::Damaged(other.to_string()),
        })
    }

    /// sled panics on some kinds of damage, which must lead to a rebuild like any other.
    fn call<T>(&self, call: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Result<sled::Result<T>> {
        let attempt = || call(self.tree.get_or_init(|| self.open()).as_ref().map_err(Clone::clone)?);
        catch_unwind(AssertUnwindSafe(attempt))
            .map_err(|_| Error::Damaged("sled cannot make sense of its files".into()))
    }

    fn open(&self) -> sled::Result<sled::Db> {
        let config = sled::Config::new().path(&self.path).cache_capacity(CACHE_BYTES).flush_every_ms(None);
        let mut opened = config.open();
        // sled's threads let go of its lock a moment after the last handle is dropped.
        for _ in 0..200 {
            if !opened.as_ref().is_err_and(|cause| cause.to_string().contains("could not acquire lock")) {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
            opened = config.open();
        }
        make_private(&self.path);
        opened
    }
}
