//! The right to write: journal first, then apply, and stop for good once a write has failed.

use parking_lot::{MutexGuard, RwLockWriteGuard};

use crate::{
    engine::{
        Inner,
        state::{Applied, Catalog, State, recover},
    },
    store::{Commit, Entry, Journal},
    types::{Error, Result},
};

pub(crate) struct Writer<'a> {
    inner: &'a Inner,
    journal: Option<MutexGuard<'a, Journal>>,
}

impl<'a> Writer<'a> {
    /// Waits for the journal, whether or not it can still be written.
    pub fn wait(inner: &'a Inner) -> Self {
        Self { inner, journal: Some(inner.journal.lock()) }
    }

    /// Refuses if an earlier write failed, and mends any damage that the checkpointer has met.
    pub fn ready(mut self) -> Result<Self> {
        if let Some(cause) = self.inner.halted.get() {
            return Err(Error::Halted(cause.clone()));
        }
        let health = self.inner.state.read().checkpointer.check();
        match health {
            Err(Error::Damaged(cause)) => self.repair(&cause)?,
            other => other?,
        }
        Ok(self)
    }

    pub fn journal(&mut self) -> &mut Journal {
        self.journal.as_mut().expect("the guard is held until drop")
    }

    pub fn state(&self) -> RwLockWriteGuard<'a, State> {
        self.inner.state.write()
    }

    /// Runs a step that changes no estimate. If it meets damage, it runs again after a rebuild.
    pub fn prepare<T>(&mut self, mut step: impl FnMut(&mut State) -> Result<T>) -> Result<T> {
        let first_try = step(&mut self.state());
        let Err(Error::Damaged(cause)) = first_try else { return first_try };
        self.repair(&cause)?;
        step(&mut self.state())
    }

    /// Makes a frame durable, then applies it. Readers are not held up by the sync.
    pub fn commit(&mut self, commit: Commit, observer: impl FnMut(&Catalog, &Applied)) -> Result<()> {
        self.write(commit, true, observer)?;
        self.publish();
        Ok(())
    }

    pub fn commit_entries<'e>(&mut self, entries: impl IntoIterator<Item = Entry<'e>>) -> Result<()> {
        self.commit(Commit { latest: Vec::from_iter(entries), ..Commit::default() }, |_, _| {})
    }

    /// For all but the end of a long file, which [`Self::seal`] makes durable.
    pub fn commit_unsynced(&mut self, commit: Commit, observer: impl FnMut(&Catalog, &Applied)) -> Result<()> {
        self.write(commit, false, observer)
    }

    pub fn seal(&mut self) -> Result<()> {
        let sealed = self.journal().seal();
        sealed.map_err(|error| self.halt(&error))?;
        self.publish();
        Ok(())
    }

    fn write(&mut self, commit: Commit, sync: bool, mut observer: impl FnMut(&Catalog, &Applied)) -> Result<()> {
        let Commit { earlier: mut frame, latest, wants_mastery } = commit;
        let earlier = ..frame.bytes.len();
        frame.extend(latest.iter().copied());
        let journal = self.journal();
        let appended = if frame.bytes.is_empty() { Ok(journal.end()) } else { journal.append(&frame.bytes) };
        // Even an empty frame syncs: its duplicates may be of rows of a long file that are not yet durable.
        let written = appended.and_then(|end| if sync { journal.sync().map(|()| end) } else { Ok(end) });
        let end = written.map_err(|error| self.halt(&error))?;
        let mut state = self.state();
        let applied = state.apply_encoded(&frame.bytes[earlier], wants_mastery, &mut observer);
        if let Err(error) = applied.and_then(|()| state.apply(&latest, wants_mastery, &mut observer)) {
            drop(state);
            self.repair(&error.to_string())?;
            return Err(error);
        }
        if frame.bytes.is_empty() {
            // Finding duplicates has read students in.
            state.trim();
        } else {
            state.position = end;
        }
        state.checkpoint_if_due();
        Ok(())
    }

    /// Shows the feed's readers everything applied, all of which is durable by now.
    pub fn publish(&self) {
        let mut state = self.state();
        state.publish();
        let head = state.head();
        self.inner.reader.write().clone_from(&state.catalog.reader);
        drop(state);
        if std::mem::replace(&mut *self.inner.head.lock(), head) != head {
            self.inner.head_moved.notify_all();
        }
    }

    /// Makes the estimates again from the journal.
    pub fn repair(&mut self, cause: &str) -> Result<()> {
        let inner = self.inner;
        log::warn!("the stored estimates cannot be used ({cause}); rebuilding them from the journal");
        self.state().checkpointer.stop();
        let rebuilt = recover::from_journal(inner.directory.as_ref(), self.journal(), &inner.store);
        drop(self.swap(rebuilt.map_err(|error| self.halt(&error))?));
        inner.remove_leftovers()
    }

    /// Serves `next` from now on, and returns the state that it replaces.
    pub fn swap(&self, next: State) -> State {
        let old = std::mem::replace(&mut *self.state(), next);
        self.publish();
        old
    }

    pub fn halt(&self, error: &Error) -> Error {
        let cause = self.inner.halted.get_or_init(|| {
            log::error!("{error}; no more responses are accepted until a restart");
            error.to_string()
        });
        Error::Halted(cause.clone())
    }
}

impl Drop for Writer<'_> {
    /// Whoever waits goes next, so that a long file cannot starve live responses.
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.inner.halted.get_or_init(|| "a write was interrupted by a fault in grainwise".into());
        }
        self.journal.take().into_iter().for_each(MutexGuard::unlock_fair);
    }
}
