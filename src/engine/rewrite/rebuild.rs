//! Changing the skills table or the settings, and making the estimates again from the journal.

use std::time::Instant;

use super::{journal::Editor, rewriter::Rewriter};
use crate::{
    engine::{
        state::{Difference, Options, State, StoredSettings},
        write::Core,
    },
    model::Parameters,
    store::{Entry, Fact, Frame, Voids, new_epoch, to_bytes},
    types::Result,
};

impl Rewriter<'_> {
    pub fn reconfigure(&self, options: &Options) -> Result<Difference> {
        let stored = {
            let current = &self.core.state.read().catalog.stored;
            let stored = current.revised(options)?;
            if stored == *current {
                return Ok(Difference::default());
            }
            stored
        };
        // No response may come between finding that an item has none and tagging it.
        let mut writer = self.writer()?;
        let difference = self.core.state.read().catalog.difference(&stored);
        if difference.needs_rebuild {
            drop(writer);
            log::info!("rebuilding from the journal: {difference}");
            self.rebuild_under(&stored)?;
        } else {
            writer.commit_entries([Entry::Fact(Fact::Settings(&stored.to_bytes()))])?;
            if !difference.is_empty() {
                log::info!("took in changes: {difference}");
            }
        }
        Ok(difference)
    }

    pub fn rebuild(&self, options: &Options) -> Result<Difference> {
        let stored = self.core.state.read().catalog.stored.revised(options)?;
        let difference = self.core.state.read().catalog.difference(&stored);
        self.rebuild_under(&stored)?;
        Ok(difference)
    }

    pub(super) fn rebuild_under(&self, stored: &StoredSettings) -> Result<()> {
        let (started, responses) = (Instant::now(), self.core.state.read().metadata.census.responses);
        self.rewrite(|mut rewrite| {
            let (journal, end) = self.core.journal_so_far();
            let mut editor = SettingsEditor { voids: Voids::find(&journal, end)? };
            rewrite.append(&Frame::of([Entry::Fact(Fact::Settings(&stored.to_bytes()))]))?;
            let next = State::empty(rewrite.new_estimates()?, rewrite.journal.file(), &self.core.store)?;
            rewrite.take_over(next, &mut editor)
        })?;
        if responses > 0 {
            log::info!("rebuilt from {responses} responses in {:.1} s", started.elapsed().as_secs_f64());
        }
        Ok(())
    }

    pub fn import_parameters(&self, parameters: &Parameters) -> Result<()> {
        let bytes = to_bytes(parameters);
        let is_news = {
            let state = self.core.state.read();
            state.model.check_parameters(&state.catalog.curriculum, parameters)?;
            !state.catalog.has_imported(&bytes)
        };
        self.writer()?.commit_entries(is_news.then_some(Entry::Fact(Fact::Parameters(&bytes))))
    }
}

/// Drops the old settings, and marks voided responses so that they are never learned.
struct SettingsEditor {
    voids: Voids,
}

impl Editor for SettingsEditor {
    fn edit(&mut self, mut entry: Entry, into: &mut Frame) -> Result<()> {
        match &mut entry {
            Entry::Fact(Fact::Settings(_)) | Entry::Epoch(_) => return Ok(()),
            Entry::Void { student, nth, .. } if self.voids.contains(*student, *nth) => return Ok(()),
            Entry::Response { student, answer } => self.voids.mark_next(*student, answer),
            _ => {}
        }
        into.push(entry);
        Ok(())
    }

    fn finish(&mut self, core: &Core, into: &mut Frame) -> Result<()> {
        let old = core.state.read();
        // With no responses there is no history to rewrite, so cursors stay good.
        into.push(if old.metadata.census.applied == 0 { Entry::Epoch(old.metadata.feed.epoch) } else { new_epoch()? });
        Ok(())
    }
}
