//! The right to write: journal first, then apply, and stop for good once a write has failed.

use std::{
    fs,
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use parking_lot::{MutexGuard, RwLockWriteGuard};

use super::core::Core;
use crate::{
    engine::{
        identity::{Access, Extent, Histories, Identity},
        persist::{History, Pending},
        state::{Applied, Catalog, State, TopicPosition, recover},
    },
    store::{Answer, Commit, Entry, Frame, Journal, StateDirectory, note_live_writes, remove_directories},
    types::{Error, OwnKey, Result, StudentId, progress::Watch},
};

/// A daemon checks the rest in the background.
const VERIFIED_AT_FIRST: u64 = 64 << 20;
/// The most that an acknowledgement is held back for the sake of a checkpoint.
const LONGEST_PAUSE: Duration = Duration::from_millis(120);

pub(crate) struct Writer<'a> {
    pub core: &'a Core,
    journal: Option<MutexGuard<'a, Journal>>,
    /// Taken at the end, so that a checkpoint can catch up.
    pause: Duration,
    longest_pause: Duration,
}

impl<'a> Writer<'a> {
    /// Waits for the journal. It refuses if an earlier write failed, and mends any damage that the checkpointer has met.
    pub fn wait(core: &'a Core) -> Result<Self> {
        let mut writer =
            Self { core, journal: Some(core.journal.lock()), pause: Duration::ZERO, longest_pause: LONGEST_PAUSE };
        if let Some(cause) = core.halted.get() {
            return Err(Error::Halted(cause.clone()));
        }
        let health = core.state.read().checkpointer.check();
        match health {
            Err(Error::Damaged(cause)) => writer.replace_estimates(&cause)?,
            other => other?,
        }
        Ok(writer)
    }

    /// For writes that nobody is waiting on, which may pause for as long as checkpoints need.
    pub fn unhurried(mut self) -> Self {
        self.longest_pause = Duration::MAX;
        self
    }

    pub fn journal(&mut self) -> &mut Journal {
        self.journal.as_mut().expect("the guard is held until drop")
    }

    pub fn state(&self) -> RwLockWriteGuard<'a, State> {
        self.core.state.write()
    }

    /// Runs a step that changes no estimate. If it meets damage, it runs again after a rebuild.
    pub fn prepare<T>(&mut self, mut step: impl FnMut(&mut State) -> Result<T>) -> Result<T> {
        let first_try = step(&mut self.state());
        let Err(Error::Damaged(cause)) = first_try else { return first_try };
        self.replace_estimates(&cause)?;
        step(&mut self.state())
    }

    /// Brings the identity index within its half of the course's memory, and leaves the rest to the students.
    fn within_budget(&self) -> RwLockWriteGuard<'a, State> {
        let budget = self.core.memory.allowance();
        let reserved = self.core.identity.lock().trim(budget / 2);
        let mut state = self.state();
        (state.cache.budget, state.cache.reserved) = (budget, reserved);
        state
    }

    fn settle(&self, state: RwLockWriteGuard<State>) {
        let bytes = state.cache.bytes();
        drop(state);
        self.core.memory.settle(bytes);
    }

    pub fn trim(&self) {
        let mut state = self.within_budget();
        state.trim();
        self.settle(state);
    }

    /// Journals a frame, then applies it. Readers are not held up by the sync. Without one, the frame is provisional
    /// until [`Self::sync`].
    pub fn commit(&mut self, commit: Commit, sync: bool, observer: impl FnMut(&Catalog, &Applied)) -> Result<()> {
        self.write(commit, sync, observer)?;
        if sync {
            self.publish();
        }
        Ok(())
    }

    pub fn commit_entries<'e>(&mut self, entries: impl IntoIterator<Item = Entry<'e>>) -> Result<()> {
        let position = self.core.next_position.lock().take().map(TopicPosition::to_bytes);
        let mut entries: Vec<Entry> = Vec::from_iter(entries);
        entries.extend(position.as_deref().map(TopicPosition::entry));
        self.commit(Commit { entries, wants_mastery: false }, true, |_, _| {})
    }

    /// It changes no estimate, so any thread may do so on a replica too.
    pub fn set_position(&mut self, key: OwnKey, position: &[u8]) -> Result<()> {
        let entries = vec![Entry::SourcePosition { key: key as u64, position }];
        self.commit(Commit { entries, wants_mastery: false }, true, |_, _| {})
    }

    /// Journals responses that somebody waits for. A topic's go with the position after them, and its reader syncs.
    pub fn commit_live(
        &mut self,
        entries: Vec<Entry>,
        position: Option<TopicPosition>,
        observer: impl FnMut(&Catalog, &Applied),
    ) -> Result<()> {
        note_live_writes();
        let position = position.map(TopicPosition::to_bytes);
        let mut commit = Commit { entries, wants_mastery: false };
        commit.entries.extend(position.as_deref().map(TopicPosition::entry));
        self.commit(commit, position.is_none(), observer)
    }

    pub fn sync(&mut self) -> Result<()> {
        self.check_in_place()?;
        let sealed = self.journal().seal();
        sealed.map_err(|error| self.core.halt(&error))?;
        self.publish();
        Ok(())
    }

    fn write(&mut self, commit: Commit, sync: bool, mut observer: impl FnMut(&Catalog, &Applied)) -> Result<()> {
        let Commit { entries, wants_mastery } = commit;
        self.check_journal()?;
        let began = Instant::now();
        self.prepare(|state| state.load_students(&entries))?;
        let loading = began.elapsed();
        let frame = Frame::of(entries.iter().copied());
        let journal = self.journal();
        let appended = if frame.bytes.is_empty() { Ok(journal.end()) } else { journal.append_as(&frame.bytes, !sync) };
        // Even an empty frame syncs: its duplicates may be of rows of a long file that are not yet durable.
        let written = appended.and_then(|end| if sync { journal.sync().map(|()| end) } else { Ok(end) });
        let end = written.map_err(|error| self.core.halt(&error))?;
        let mut identity = self.core.identity.lock();
        entries.iter().for_each(|entry| identity.record(entry));
        drop(identity);
        let (mut state, began) = (self.within_budget(), Instant::now());
        if let Err(error) = state.apply(&entries, wants_mastery, &mut observer) {
            drop(state);
            self.replace_estimates(&error.to_string())?;
            return Err(error);
        }
        if frame.bytes.is_empty() {
            // Finding duplicates has read students in.
            state.trim();
        } else {
            state.position = end;
        }
        let work = loading + began.elapsed();
        state.schedule.add_work(work);
        if sync {
            state.schedule.promise();
        }
        state.checkpoint_if_due();
        if state.checkpointer.is_committing() {
            self.pause = self.pause.max(state.schedule.pause_after(work));
        }
        self.settle(state);
        Ok(())
    }

    /// Halts unless the journal is in its place. The first time, it also checks all the frames that take a moment.
    pub fn check_journal(&mut self) -> Result<()> {
        if !self.core.has_verified.swap(true, Relaxed) {
            let journal = self.journal();
            let verified = journal.file().verify(journal.file().start(), journal.end(), VERIFIED_AT_FIRST);
            verified.map_err(|error| self.lose_journal(&error))?;
        }
        self.check_in_place()
    }

    fn check_in_place(&mut self) -> Result<()> {
        let Err(error) = self.journal().check_in_place() else { return Ok(()) };
        let by_way_of = self.core.directory.as_ref().map(StateDirectory::restored_journal);
        Err(match by_way_of.map(|path| self.journal().put_back(&path).inspect_err(|_| drop(fs::remove_file(&path)))) {
            Some(Ok(())) => self.core.halt(&format_args!("{error}, and has been put back whole")),
            _ => self.lose_journal(&error),
        })
    }

    /// Halts, after a checkpoint: the estimates are then proof of the loss, and hold what a repair needs.
    pub fn lose_journal(&self, cause: &Error) -> Error {
        let pending = self.state().checkpoint_if_changed();
        let _ = pending.map(Pending::wait);
        self.core.halt(cause)
    }

    /// Shows the feed's readers everything applied, all of which is durable by now.
    pub fn publish(&self) {
        let mut state = self.state();
        state.publish();
        let head = state.head();
        self.core.bodies.write().clone_from(&state.catalog.bodies);
        self.core.class_tokens.write().clone_from(&state.catalog.classes.tokens);
        drop(state);
        if std::mem::replace(&mut *self.core.head.lock(), head) != head {
            self.core.head_moved.notify_all();
        }
    }

    /// Makes the estimates again from the journal.
    pub fn replace_estimates(&mut self, cause: &str) -> Result<()> {
        let core = self.core;
        log::warn!("the stored estimates cannot be used ({cause}); rebuilding them from the journal");
        self.state().checkpointer.stop();
        // An interruption would leave the engine with no estimates.
        let rebuilt =
            Watch::default().over(|| recover::from_journal(core.directory.as_ref(), self.journal(), &core.store));
        let damaged = self.swap(rebuilt.map_err(|error| core.halt(&error))?).estimates.path();
        // Any other directory may be a running rewrite's.
        remove_directories(damaged)
    }

    /// Serves `next` from now on, and returns the state that it replaces.
    pub fn swap(&self, next: State) -> State {
        let old = std::mem::replace(&mut *self.state(), next);
        self.publish();
        old
    }
}

impl Drop for Writer<'_> {
    /// Whoever waits goes next, so that a long file cannot starve live responses.
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.core.halted.get_or_init(|| "a write was interrupted by a fault in grainwise".into());
        }
        self.journal.take().into_iter().for_each(MutexGuard::unlock_fair);
        std::thread::sleep(self.pause.min(self.longest_pause));
    }
}

/// The state is locked only to read a student whom the index lacks.
impl Access for Writer<'_> {
    fn turn(&mut self, work: &mut dyn FnMut(&mut Identity, &mut dyn Histories) -> Result<()>) -> Result<()> {
        work(&mut self.core.identity.lock(), self)
    }
}

impl Access for &Core {
    fn turn(&mut self, work: &mut dyn FnMut(&mut Identity, &mut dyn Histories) -> Result<()>) -> Result<()> {
        let mut writer = Writer::wait(self)?;
        writer.turn(work).map(|()| writer.trim())
    }
}

impl Histories for Writer<'_> {
    fn extent(&mut self, student: StudentId) -> Result<Extent> {
        self.prepare(|state| {
            let History { length, reach, has_untimed, .. } = state.cache.load(student, &state.estimates)?.history;
            Ok(Extent { length, reach, has_untimed })
        })
    }

    fn answers(&mut self, student: StudentId, visit: &mut dyn FnMut(&Answer)) -> Result<()> {
        let past =
            self.prepare(|state| state.cache.load(student, &state.estimates)?.history.read(student, &state.estimates))?;
        past.answers().map(|answers| answers.iter().for_each(visit))
    }
}

impl Core {
    /// Makes the provisional frames durable. If they are many, a checkpoint comes first, while others may write.
    pub fn sync(&self) -> Result<()> {
        let mut writer = Writer::wait(self)?;
        let pending = writer.state().checkpoint_before_promising();
        if let Some(pending) = pending {
            drop(writer);
            // The next writer hears of a failure.
            _ = pending.wait();
            writer = Writer::wait(self)?;
        }
        writer.sync()
    }

    pub fn checkpoint(&self) -> Result<()> {
        let Some(directory) = self.directory.as_ref().filter(|directory| directory.is_writable()) else {
            return Ok(());
        };
        let attempt = || {
            let mut writer = Writer::wait(self)?;
            let pending = writer.state().checkpoint_if_changed();
            writer.sync()?;
            drop(writer);
            pending.map_or(Ok(()), |pending| pending.wait().map(drop))
        };
        let outcome = match attempt() {
            Err(Error::Damaged(_)) => attempt(),
            other => other,
        };
        directory.keep_owner();
        outcome
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        // Every response is in the journal, and a failure has been logged.
        let _ = self.checkpoint();
    }
}
