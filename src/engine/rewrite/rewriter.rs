//! The right to copy the journal, or to change the stored settings. One thread has it at a time.

use std::sync::Arc;

use parking_lot::MutexGuard;

use super::journal::JournalRewrite;
use crate::{
    engine::{
        persist::Urgency,
        state::recover,
        write::{Core, Writer},
    },
    store::{Checkpoint, Retention, StateDirectory, remove_directories},
    types::Result,
};

pub(crate) struct Rewriter<'a> {
    pub(super) core: &'a Core,
    _turn: MutexGuard<'a, ()>,
}

impl<'a> Rewriter<'a> {
    pub fn wait(core: &'a Core) -> Result<Self> {
        Ok(Self { core, _turn: core.lock_rewriting()? })
    }

    pub(super) fn writer(&self) -> Result<Writer<'a>> {
        Writer::wait(self.core)
    }

    /// Runs a rewrite, and deletes whatever it leaves unused.
    pub(super) fn rewrite(&self, work: impl FnOnce(JournalRewrite) -> Result<()>) -> Result<()> {
        let outcome = JournalRewrite::begin(self.core, &self.core.journal_so_far().0).and_then(work);
        let directory = self.core.directory.as_ref();
        let leftovers = {
            // A writer holds this lock while it replaces damaged estimates, and the new ones must not be taken for leftovers.
            let _no_writer = self.core.journal.lock();
            let in_use = Arc::clone(&self.core.state.read().estimates);
            recover::leftovers(directory, Some(&in_use))
        };
        let removed = recover::remove_unfinished_journals(directory.map(StateDirectory::next_journal));
        outcome.and(removed.and_then(|()| remove_directories(leftovers)))
    }

    /// A checkpoint as of now, which stays readable for as long as its retention lives.
    pub(super) fn retained_checkpoint(&self) -> Result<(Retention, Checkpoint)> {
        let writer = self.writer()?;
        let mut state = writer.state();
        let (retention, pending) = (state.estimates.retain(), state.checkpoint(Urgency::Serving));
        drop((state, writer));
        Ok((retention, pending.wait()?))
    }
}
