//! Changing the skills table or the settings, and making the estimates again from the journal.

use std::time::Instant;

use super::{chronology::Chronology, rewriter::Rewriter};
use crate::{
    engine::state::{Difference, Options, State, StoredSettings},
    model::Parameters,
    store::{Entry, Fact, Frame, to_bytes},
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
            let edit = self.core.state.read().catalog.stored.edit_to(&stored);
            writer.commit_entries([Entry::Fact(Fact::SettingsEdit(&edit))])?;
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
        // Replicas take the erased out of their files each in its own time, and must all learn the same journal.
        if self.core.is_replica() {
            self.scrub()?;
        }
        let (started, responses) = (Instant::now(), self.core.state.read().metadata.census.responses);
        self.rewrite(|mut rewrite| {
            let (journal, end) = self.core.journal_so_far();
            rewrite.append(&Frame::of([Entry::Fact(Fact::Settings(&stored.to_bytes()))]))?;
            let mut chronology = Chronology::transcribe(&journal, end, &mut rewrite)?;
            rewrite.copied = end;
            let next = State::empty(rewrite.new_estimates()?, rewrite.journal.file(), &self.core.store)?;
            rewrite.take_over(next, &mut chronology)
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
