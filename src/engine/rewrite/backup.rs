//! A consistent copy of a state, made while it goes on taking responses.

use std::{fs, path::Path};

use super::rewriter::Rewriter;
use crate::{
    engine::state::recover,
    store::{
        Estimates, Frame, Journal, Position, StateDirectory, is_inside, new_epoch, remove_directories, replace_file,
    },
    types::{Error, Invalid, Result},
};

impl Rewriter<'_> {
    pub fn backup(&self, directory: &Path) -> Result<()> {
        self.check_destination(directory)?;
        let copy = StateDirectory::lock(directory)?;
        let end = self.copy_estimates(&copy).or_else(|error| {
            // A full disk or damaged estimates are when a backup is needed most, and the journal is enough.
            log::warn!("the backup holds the journal alone, and will rebuild when opened: {error}");
            remove_directories(recover::leftovers(Some(&copy), None)).map(|()| self.core.journal_so_far().1)
        })?;
        for (from, to) in
            self.core.directory.iter().flat_map(|directory| directory.side_files().into_iter().zip(copy.side_files()))
        {
            if from.exists() {
                replace_file(&to, &fs::read(&from).map_err(Error::io("read", &from))?)?;
            }
        }
        // The journal gets its name last, so an unfinished backup is never taken for a state.
        let mut journal = Journal::copy(&self.core.journal_so_far().0, end, &copy.next_journal())?;
        journal.append(&Frame::of([new_epoch()?]).bytes)?;
        journal.install(&copy.next_journal(), &copy.journal())
    }

    fn check_destination(&self, directory: &Path) -> Result<()> {
        let name = directory.display();
        if fs::read_dir(directory).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Invalid::path(directory).error(format!("{name} is not empty; back up into a new directory")));
        }
        if self.core.directory.as_ref().is_some_and(|state| is_inside(directory, state.path())) {
            return Err(Invalid::path(directory)
                .error(format!("{name} is inside the state, where erasures would miss it; choose another")));
        }
        Ok(())
    }

    fn copy_estimates(&self, copy: &StateDirectory) -> Result<Position> {
        let (retention, checkpoint) = self.retained_checkpoint()?;
        retention.0.copy_all(&Estimates::create(Some(&copy.estimates()))?, &checkpoint)?;
        Ok(checkpoint.position)
    }
}
