//! A consistent copy of one course, made while it goes on taking responses.

use super::rewriter::Rewriter;
use crate::{
    engine::state::recover,
    store::{Estimates, Frame, Journal, Position, StateDirectory, new_epoch, remove_directories},
    types::Result,
};

impl Rewriter<'_> {
    /// The copy is no state until the journal that this returns is installed.
    pub fn backup(&self, copy: &StateDirectory) -> Result<Journal> {
        let end = self.copy_estimates(copy).or_else(|error| {
            // A full disk or damaged estimates are when a backup is needed most, and the journal is enough.
            log::warn!("the backup holds the journal alone, and will rebuild when opened: {error}");
            remove_directories(recover::leftovers(Some(copy), None)).map(|()| self.core.journal_so_far().1)
        })?;
        self.core.directory.iter().try_for_each(|state| state.copy_side_files(copy))?;

        let mut journal = Journal::copy(&self.core.journal_so_far().0, end, &copy.next_journal())?;
        // A replica's copy goes on with the same history, so the same cursors serve.
        if !self.core.is_replica() {
            journal.append(&Frame::of([new_epoch()?]).bytes)?;
        }
        Ok(journal)
    }

    fn copy_estimates(&self, copy: &StateDirectory) -> Result<Position> {
        let (retention, checkpoint) = self.retained_checkpoint()?;
        retention.0.copy_all(&Estimates::create(Some(&copy.estimates()))?, &checkpoint)?;
        Ok(checkpoint.position)
    }
}
