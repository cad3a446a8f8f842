//! The single writer: identify, journal, apply, checkpoint, answer.

mod identity;
mod persist;
mod query;
mod read;
mod rewrite;
mod state;
mod write;

use std::{
    path::Path,
    sync::{Arc, OnceLock},
};

use parking_lot::{Condvar, Mutex, RwLock};

pub use self::{
    persist::{TimelinePoint, TrajectoryPoint},
    query::Focus,
    read::{Export, LevelStatus, PastResponse, Status},
    rewrite::Erasure,
    state::{Change, ChangeKind, Changes, Cursor, Difference, Options, Settings},
    write::{Replay, ReplayOptions, Verdict},
};
pub(crate) use self::{read::ResponseLog, write::Request};
use self::{
    state::{State, StoredSettings, recover},
    write::Writer,
};
use crate::{
    config::StoreSettings,
    input::Reader,
    store::{Journal, StateDirectory},
    types::{Error, Result},
};

/// The student model with its storage. Clones share one engine, and any thread may call any method.
///
/// ```
/// use grainwise::{Engine, Options, Response};
///
/// # let directory = tempfile::tempdir().unwrap();
/// let engine = Engine::open(&directory, &Options::default())?;
/// engine.observe(&Response::new("s-17", "q1", true).with_skill("fractions"))?;
/// engine.close()?;
///
/// let engine = Engine::open(&directory, &Options::default())?;
/// assert_eq!(engine.status().responses, 1);
/// # Ok::<(), grainwise::Error>(())
/// ```
#[derive(Clone)]
pub struct Engine {
    inner: Arc<Inner>,
}

/// Locks are taken in the order of these fields, and the directory's is let go last.
struct Inner {
    /// Held by whatever copies the journal or changes the stored settings.
    rewriting: Mutex<()>,
    /// Held for the whole of a file.
    ingesting: Mutex<()>,
    rejects: Mutex<()>,
    journal: Mutex<Journal>,
    state: RwLock<State>,
    /// These two mirror the state, for threads that must not wait while it is written.
    reader: RwLock<Reader>,
    head: Mutex<Cursor>,
    head_moved: Condvar,
    halted: OnceLock<String>,
    store: StoreSettings,
    directory: Option<StateDirectory>,
}

impl Engine {
    /// Opens a state directory, or makes one. It recovers from any crash, and takes in whatever `options` change.
    ///
    /// Only one process can have a directory open; a second gets [`Error::Locked`].
    pub fn open(directory: impl AsRef<Path>, options: &Options) -> Result<Self> {
        options.store.check()?;
        let path = directory.as_ref();
        let first =
            (!StateDirectory::holds_state(path)).then(|| StoredSettings::default().revised(options)).transpose()?;
        let directory = StateDirectory::lock(path)?;
        recover::remove_unfinished_journal(&directory)?;
        if let Some(stored) = first.filter(|_| !StateDirectory::holds_state(path)) {
            directory.check_unused()?;
            let parts = recover::create(Some(&directory), &stored, &options.store)?;
            return Ok(Self::assemble(Some(directory), parts, options.store.clone()));
        }
        let parts = recover::open(&directory, &options.store)?;
        let engine = Self::assemble(Some(directory), parts, options.store.clone());
        engine.reconfigure(options)?;
        Ok(engine)
    }

    /// As [`Self::open`], but a directory that holds no state is an error.
    pub fn open_existing(directory: impl AsRef<Path>, options: &Options) -> Result<Self> {
        StateDirectory::require_state(directory.as_ref())?;
        Self::open(directory, options)
    }

    /// A copy in memory of a state as it is now, even while another process has it open. It replays the whole journal.
    pub fn copy_of(directory: impl AsRef<Path>) -> Result<Self> {
        let (mut journal, store) =
            (Journal::read(&StateDirectory::require_state(directory.as_ref())?)?, StoreSettings::without_disk());
        let state = recover::from_journal(None, &mut journal, &store)?;
        Ok(Self::assemble(None, (journal, state), store))
    }

    /// An engine that stores nothing on disk.
    pub fn in_memory(options: &Options) -> Result<Self> {
        let store = StoreSettings::without_disk();
        let parts = recover::create(None, &StoredSettings::default().revised(options)?, &store)?;
        Ok(Self::assemble(None, parts, store))
    }

    fn assemble(directory: Option<StateDirectory>, (journal, state): (Journal, State), store: StoreSettings) -> Self {
        let (ingesting, rewriting, rejects, head_moved, halted) = Default::default();
        let reader = RwLock::new(state.catalog.reader.clone());
        let (head, journal, state) = (Mutex::new(state.head()), Mutex::new(journal), RwLock::new(state));
        Self {
            inner: Arc::new(Inner {
                ingesting,
                rewriting,
                journal,
                state,
                rejects,
                reader,
                head,
                head_moved,
                halted,
                store,
                directory,
            }),
        }
    }

    /// The state directory, unless the engine is in memory.
    pub fn directory(&self) -> Option<&Path> {
        self.inner.directory.as_ref().map(StateDirectory::path)
    }

    /// Stores the estimates now, so that the next start has nothing to recover. Responses are durable without it.
    pub fn checkpoint(&self) -> Result<()> {
        self.inner.checkpoint()
    }

    /// Checkpoints, and lets go of the directory if this is the last clone. Dropping does the same, silently.
    pub fn close(self) -> Result<()> {
        self.checkpoint()
    }

    /// Starts a checkpoint if one is due. Writes do so themselves; this covers the quiet after the last of them.
    pub(crate) fn tick(&self) {
        if let Ok(writer) = self.writer() {
            writer.state().checkpoint_if_due();
        }
    }

    fn writer(&self) -> Result<Writer<'_>> {
        Writer::wait(&self.inner).ready()
    }

    /// Runs a query. If it meets damage, it runs again after a rebuild.
    fn read<T>(&self, mut query: impl FnMut(&State) -> Result<T>) -> Result<T> {
        let first_try = query(&self.inner.state.read());
        let Err(Error::Damaged(_)) = first_try else { return first_try };
        self.writer()?.prepare(|state| query(state))
    }
}

impl Inner {
    /// Deletes all estimates but those in use.
    fn remove_leftovers(&self) -> Result<()> {
        let in_use = Arc::clone(&self.state.read().estimates);
        recover::remove_leftovers(self.directory.as_ref(), &in_use)
    }

    fn checkpoint(&self) -> Result<()> {
        if self.directory.is_none() {
            return Ok(());
        }
        let attempt = || {
            let mut writer = Writer::wait(self).ready()?;
            let pending = writer.state().checkpoint_if_changed();
            writer.seal()?;
            drop(writer);
            pending.map_or(Ok(()), |pending| pending.wait().map(drop))
        };
        match attempt() {
            Err(Error::Damaged(_)) => attempt(),
            other => other,
        }
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        // Every response is in the journal, and a failure has been logged.
        let _ = self.checkpoint();
    }
}
