//! Checking a state, and saving what is left of a damaged one.

use std::path::Path;

use super::open::Engine;
use crate::{
    engine::{
        rewrite::{Repair, salvage},
        write::Writer,
    },
    store::{Journal, Position},
    types::{Error, Result},
};

impl Engine {
    /// Reads every frame of each course's journal, and everything stored of every student. Damaged estimates are made again.
    /// A damaged journal is an error, and halts the engine; see [`Self::repair`].
    pub fn check(&self) -> Result<()> {
        self.courses.all()?.into_iter().try_for_each(|core| {
            let course = Self { core, ..self.clone() };
            course.verify_journal(None, u64::MAX)?;
            course.halted().map_or(Ok(()), |cause| Err(Error::Halted(cause)))?;
            course.state_reader().read_everybody()
        })
    }

    /// Makes a new state, in a new or empty directory, of all that can be read of a damaged one, which no process may
    /// have open. Responses that its journal has lost are taken from its estimates. The damaged state is kept.
    pub fn repair(damaged: impl AsRef<Path>, directory: impl AsRef<Path>) -> Result<Repair> {
        salvage(damaged.as_ref(), directory.as_ref())
    }

    pub(crate) fn check_before_writing(&self) -> Result<()> {
        Writer::wait(&self.core)?.check_journal()
    }

    /// Checks about so many bytes of the journal, and returns where to go on from, unless that was the end.
    pub(crate) fn verify_journal(&self, from: Option<Position>, most_bytes: u64) -> Result<Option<Position>> {
        let (journal, end) = self.core.journal_so_far();
        let verified = journal.verify(from.unwrap_or(journal.start()), end, most_bytes);
        if let Err(damage @ Error::Storage(_)) = &verified
            && let Ok(writer) = Writer::wait(&self.core)
        {
            writer.lose_journal(damage);
        }
        verified.map(|reached| (reached != end).then_some(reached))
    }

    /// Whether opening a halted engine's state again would let it go on. An error means that it never will.
    pub(crate) fn can_resume(&self) -> Result<bool> {
        let Some(directory) = self.core.directory.as_ref().filter(|directory| directory.has_room()) else {
            return Ok(false);
        };
        let (journal, end) = (Journal::open(&directory.journal())?, self.core.journal_so_far().1);
        journal.file().check_holds(end)?;
        journal.file().verify(journal.file().start(), end, u64::MAX).map(|_| true)
    }
}
