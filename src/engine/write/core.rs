//! What the engine's threads share, and the locks over it.

use std::sync::{Arc, OnceLock, atomic::AtomicBool};

use parking_lot::{Condvar, Mutex, MutexGuard, ReentrantMutex, ReentrantMutexGuard, RwLock};

use super::{
    intake_status::IntakeStatus,
    memory::{Holder, MemoryShare},
    reject_summary::RejectSummary,
};
use crate::{
    config::StoreSettings,
    engine::{
        identity::Identity,
        state::{ClassTokens, Cursor, State, TopicPosition},
    },
    input::BodyReader,
    store::{Journal, JournalFile, PageKey, Position, Scratch, StateDirectory},
    types::{ClockWatch, Error, Invalid, Result},
};

/// Locks are taken in the order of these fields, and the directory's is let go last.
pub(crate) struct Core {
    rewriting: Mutex<()>,
    /// Reentrant only so that its holder can be told.
    ingesting: ReentrantMutex<()>,
    pub(super) rejects: Mutex<RejectSummary>,
    pub journal: Mutex<Journal>,
    pub identity: Mutex<Identity>,
    pub state: RwLock<State>,
    /// These three mirror the state, for threads that must not wait while it is written.
    pub bodies: RwLock<Arc<BodyReader>>,
    pub class_tokens: RwLock<ClassTokens>,
    pub head: Mutex<Cursor>,
    pub head_moved: Condvar,
    /// On a replica, the position after the command in hand, which the one write of that command takes with it.
    pub next_position: Mutex<Option<TopicPosition>>,
    pub(super) clock: Mutex<ClockWatch>,
    pub intake: Mutex<IntakeStatus>,
    pub(super) has_verified: AtomicBool,
    pub halted: OnceLock<String>,
    pub store: StoreSettings,
    pub memory: MemoryShare,
    pub directory: Option<StateDirectory>,
    /// Where the estimates are, if the directory is only being read.
    _scratch: Option<Scratch>,
}

impl Core {
    pub fn new(
        (directory, scratch): (Option<StateDirectory>, Option<Scratch>),
        (journal, state): (Journal, State),
        (store, memory): (StoreSettings, MemoryShare),
    ) -> Result<Arc<Self>> {
        let identity = Identity::from_facts(&state.metadata.facts.read(PageKey::Facts, &state.estimates)?)?.into();
        let (rewriting, ingesting, rejects, head_moved, has_verified, halted) = Default::default();
        let (bodies, head) = (Arc::clone(&state.catalog.bodies).into(), state.head().into());
        let class_tokens = state.catalog.classes.tokens.clone().into();
        let (journal, state) = (journal.into(), state.into());
        let core = Arc::new(Self {
            class_tokens,
            memory,
            rewriting,
            ingesting,
            rejects,
            journal,
            identity,
            state,
            bodies,
            head,
            head_moved,
            next_position: Mutex::default(),
            clock: Mutex::default(),
            intake: IntakeStatus::load(directory.as_ref()).into(),
            has_verified,
            halted,
            store,
            directory,
            _scratch: scratch,
        });
        core.memory.belongs_to(Arc::<Self>::downgrade(&core));
        Ok(core)
    }

    /// Held by whatever copies the journal or changes the stored settings.
    pub fn lock_rewriting(&self) -> Result<MutexGuard<'_, ()>> {
        self.check_not_ingesting().map(|()| self.rewriting.lock())
    }

    /// Held for the whole of a file.
    pub fn lock_ingesting(&self) -> Result<ReentrantMutexGuard<'_, ()>> {
        self.check_not_ingesting().map(|()| self.ingesting.lock())
    }

    pub fn check_not_ingesting(&self) -> Result<()> {
        if self.ingesting.is_owned_by_current_thread() {
            return Err(Invalid::Reentrant.error(
                "this call waits for the end of the replay whose callback made it; make it after the replay returns",
            ));
        }
        Ok(())
    }

    pub fn is_replica(&self) -> bool {
        self.bodies.read().reader.shard.is_some()
    }

    /// The journal, and how far it has been applied.
    pub fn journal_so_far(&self) -> (Arc<JournalFile>, Position) {
        let state = self.state.read();
        (Arc::clone(&state.journal), state.position)
    }

    /// Changes whenever the numbers of students or of their responses may have.
    pub fn numbering(&self) -> u64 {
        let state = self.state.read();
        state.position.lineage().wrapping_add(state.catalog.students.merges() as u64)
    }

    /// Stops accepting responses until the state is opened again. The first cause stands.
    pub fn halt(&self, cause: &dyn std::fmt::Display) -> Error {
        if self.halted.set(cause.to_string()).is_ok() {
            log::error!("{cause}; no more responses are accepted until the state is opened again");
        }
        Error::Halted(self.halted.get().cloned().unwrap_or_default())
    }
}

impl Holder for Core {
    /// Another course's writer calls it, and must not wait for this one's.
    fn shrink_to(&self, bytes: usize) -> Option<usize> {
        let (_writer, reserved) = (self.journal.try_lock()?, self.identity.try_lock()?.trim(bytes / 2));
        let mut state = self.state.try_write()?;
        (state.cache.budget, state.cache.reserved) = (bytes, reserved);
        state.trim();
        Some(state.cache.bytes())
    }
}
