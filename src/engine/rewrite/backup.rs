//! A consistent copy of a state, made while it goes on taking responses.

use std::path::Path;

use super::rewriter::Rewriter;
use crate::{
    engine::state::recover,
    store::{Estimates, Frame, Journal, Position, StateDirectory, new_epoch, remove_directories},
    types::Result,
};

impl Rewriter<'_> {
    pub fn backup(&self, directory: &Path) -> Result<()> {
        let copy = StateDirectory::for_copy(directory, self.core.directory.as_ref())?;
        let end = self.copy_estimates(&copy).or_else(|error| {
            // A full disk or damaged estimates are when a backup is needed most, and the journal is enough.
            log::warn!("the backup holds the journal alone, and will rebuild when opened: {error}");
            remove_directories(recover::leftovers(Some(&copy), None)).map(|()| self.core.journal_so_far().1)
        })?;
        // A state of format 1 has no list yet. If one cannot be written, a restore asks for it.
        let is_wanted = |state: &StateDirectory| {
            state.is_writable() || (!StateDirectory::erasures(state.path()).exists() && state.has_owner_of(&copy))
        };
        if self.core.directory.as_ref().is_some_and(is_wanted) {
            let _ = self.list_erasures();
        }
        self.core.directory.iter().try_for_each(|state| state.copy_side_files(&copy))?;
        self.note_origin(&copy)?;
        // The journal gets its name last, so an unfinished backup is never taken for a state.
        let mut journal = Journal::copy(&self.core.journal_so_far().0, end, &copy.next_journal())?;
        journal.append(&Frame::of([new_epoch()?]).bytes)?;
        journal.install(&copy.next_journal(), &copy.journal())
    }

    fn copy_estimates(&self, copy: &StateDirectory) -> Result<Position> {
        let (retention, checkpoint) = self.retained_checkpoint()?;
        retention.0.copy_all(&Estimates::create(Some(&copy.estimates()))?, &checkpoint)?;
        Ok(checkpoint.position)
    }
}
