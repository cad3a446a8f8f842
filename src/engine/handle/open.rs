//! Opening and closing.

use std::{path::Path, sync::Arc};

use crate::{
    config::StoreSettings,
    engine::{
        read::StateReader,
        rewrite::Rewriter,
        state::{Options, State, StoredSettings, recover},
        write::{Core, Writer},
    },
    store::{Journal, StateDirectory},
    types::Result,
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
    pub(super) core: Arc<Core>,
}

impl Engine {
    /// Opens a state directory, or makes one. It recovers from any crash, and takes in whatever `options` change.
    ///
    /// Only one process can have a directory open; a second gets [`Error::Locked`](crate::Error::Locked).
    pub fn open(directory: impl AsRef<Path>, options: &Options) -> Result<Self> {
        options.store.check()?;
        let path = directory.as_ref();
        let first =
            (!StateDirectory::holds_state(path)).then(|| StoredSettings::default().revised(options)).transpose()?;
        let directory = StateDirectory::lock(path)?;
        recover::remove_unfinished_journals([directory.next_journal(), directory.restored_journal()])?;
        if let Some(stored) = first.filter(|_| !StateDirectory::holds_state(path)) {
            directory.check_unused()?;
            let parts = recover::create(Some(&directory), &stored, &options.store)?;
            let engine = Self::assemble(Some(directory), parts, options.store.clone())?;
            return Rewriter::wait(&engine.core).and_then(|rewriter| rewriter.list_erasures()).map(|()| engine.clone());
        }
        let parts = recover::open(&directory, &options.store)?;
        let engine = Self::assemble(Some(directory), parts, options.store.clone())?;
        engine.reconfigure(options)?;
        Ok(engine)
    }

    /// As [`Self::open`], but a directory that holds no state is an error.
    pub fn open_existing(directory: impl AsRef<Path>, options: &Options) -> Result<Self> {
        StateDirectory::require_state(directory.as_ref())?;
        Self::open(directory, options)
    }

    /// A state as it is now, to be read. Nothing is written there, and another process may open it meanwhile.
    pub(crate) fn open_to_read(directory: &Path, store: &StoreSettings) -> Result<Self> {
        StateDirectory::require_state(directory)?;
        let (directory, scratch, parts) = recover::open_to_read(directory, store)?;
        let mut core = Core::new(Some(directory), parts, store.clone())?;
        core.scratch = Some(scratch);
        Ok(Self { core: Arc::new(core) })
    }

    /// An engine that stores nothing on disk.
    pub fn in_memory(options: &Options) -> Result<Self> {
        let store = StoreSettings::without_disk();
        let parts = recover::create(None, &StoredSettings::default().revised(options)?, &store)?;
        Self::assemble(None, parts, store)
    }

    /// The state directory, unless the engine is in memory.
    pub fn directory(&self) -> Option<&Path> {
        self.core.directory.as_ref().map(StateDirectory::path)
    }

    /// Stores the estimates now, so that the next start has nothing to recover. Responses are durable without it.
    pub fn checkpoint(&self) -> Result<()> {
        self.core.checkpoint()
    }

    /// Checkpoints, and lets go of the directory if this is the last clone. Dropping does the same, silently.
    pub fn close(self) -> Result<()> {
        self.checkpoint()
    }

    /// Checks the journal and the clock, and starts a checkpoint if one is due. Writes do so themselves; this covers the
    /// quiet after the last of them.
    pub(crate) fn tick(&self) {
        if let Ok(mut writer) = Writer::wait(&self.core)
            && writer.check_journal().and_then(|()| writer.watch_clock(&[])).is_ok()
        {
            writer.state().checkpoint_if_due();
        }
    }

    pub(crate) fn state_reader(&self) -> StateReader<'_> {
        StateReader { core: &self.core }
    }

    fn assemble(directory: Option<StateDirectory>, parts: (Journal, State), store: StoreSettings) -> Result<Self> {
        Ok(Self { core: Arc::new(Core::new(directory, parts, store)?) })
    }
}
