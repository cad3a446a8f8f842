//! A consistent copy of a state, made while it goes on taking responses.

use std::{fs, path::Path, sync::Arc};

use crate::{
    engine::Engine,
    store::{
        Checkpoint, Estimates, Frame, Journal, Position, Retention, StateDirectory, Urgency, is_inside, new_epoch,
        replace_file,
    },
    types::{Error, Invalid, Result},
};

impl Engine {
    /// Copies the state, with every response acknowledged so far, into a new or empty directory.
    /// The copy is itself a state directory, with a change feed of its own epoch.
    pub fn backup(&self, directory: impl AsRef<Path>) -> Result<()> {
        let directory = directory.as_ref();
        self.check_destination(directory)?;
        let _rewriting = self.inner.rewriting.lock();
        let copy = StateDirectory::lock(directory)?;
        let end = self.copy_estimates(&copy).or_else(|error| {
            // A full disk or damaged estimates are when a backup is needed most, and the journal is enough.
            log::warn!("the backup holds the journal alone, and will rebuild when opened: {error}");
            Estimates::remove_others(&copy.estimates(), None).map(|()| self.journal_so_far().1)
        })?;
        for (from, to) in
            self.inner.directory.iter().flat_map(|directory| directory.side_files().into_iter().zip(copy.side_files()))
        {
            if from.exists() {
                replace_file(&to, &fs::read(&from).map_err(Error::io("read", &from))?)?;
            }
        }
        // The journal gets its name last, so an unfinished backup is never taken for a state.
        let mut journal = Journal::copy(&self.journal_so_far().0, end, &copy.next_journal())?;
        journal.append(&Frame::of([new_epoch()?]).bytes)?;
        journal.install(&copy.next_journal(), &copy.journal())
    }

    fn check_destination(&self, directory: &Path) -> Result<()> {
        let name = directory.display();
        if fs::read_dir(directory).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Invalid::path(directory).error(format!("{name} is not empty; back up into a new directory")));
        }
        if self.directory().is_some_and(|state| is_inside(directory, state)) {
            return Err(Invalid::path(directory)
                .error(format!("{name} is inside the state, where erasures would miss it; choose another")));
        }
        Ok(())
    }

    fn copy_estimates(&self, copy: &StateDirectory) -> Result<Position> {
        let (estimates, _retention, checkpoint) = self.retained_checkpoint()?;
        estimates.copy_all(&Estimates::create(Some(&copy.estimates()))?, &checkpoint)?;
        Ok(checkpoint.position)
    }

    /// A checkpoint as of now, which stays readable for as long as its retention lives.
    pub(super) fn retained_checkpoint(&self) -> Result<(Arc<Estimates>, Retention, Checkpoint)> {
        let writer = self.writer()?;
        let mut state = writer.state();
        let (estimates, retention, pending) =
            (Arc::clone(&state.estimates), state.estimates.retain(), state.checkpoint(Urgency::Serving));
        drop((state, writer));
        Ok((estimates, retention, pending.wait()?))
    }
}
