//! Changing the skills table or the settings, and making the estimates again from the journal.

use std::time::Instant;

use hashbrown::HashSet;

use super::journal::Editor;
use crate::{
    curriculum::{choose_levels, tag_level_sizes},
    engine::{
        Engine,
        state::{Difference, Options, State, StoredSettings},
    },
    store::{Entry, Fact, Frame, Voids, new_epoch},
    types::{Result, TaskName},
};

impl Engine {
    /// What [`Self::reconfigure`] would change. Nothing is changed.
    pub fn difference(&self, options: &Options) -> Result<Difference> {
        let state = self.inner.state.read();
        Ok(difference(&state, &state.catalog.stored.revised(options)?))
    }

    /// Takes in a new skills table or settings. New items and skills take effect at once. Anything else rebuilds from
    /// the journal, while other threads go on reading and writing the old estimates.
    pub fn reconfigure(&self, options: &Options) -> Result<Difference> {
        let _rewriting = self.inner.rewriting.lock();
        let stored = {
            let current = &self.inner.state.read().catalog.stored;
            let stored = current.revised(options)?;
            if stored == *current {
                return Ok(Difference::default());
            }
            stored
        };
        // No response may come between finding that an item has none and tagging it.
        let mut writer = self.writer()?;
        let difference = difference(&self.inner.state.read(), &stored);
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

    /// As [`Self::reconfigure`], but it always rebuilds, which also unlearns all voided and erased responses.
    pub fn rebuild(&self, options: &Options) -> Result<Difference> {
        let _rewriting = self.inner.rewriting.lock();
        let stored = self.inner.state.read().catalog.stored.revised(options)?;
        let difference = difference(&self.inner.state.read(), &stored);
        self.rebuild_under(&stored)?;
        Ok(difference)
    }

    /// A state with no levels yet takes those that responses' own tags speak of.
    pub(crate) fn adopt_levels<'a>(&self, task_keys: impl Iterator<Item = &'a str>) -> Result<()> {
        let has_levels = || {
            let stored = &self.inner.state.read().catalog.stored;
            stored.picked || !stored.levels.is_empty()
        };
        if has_levels() {
            return Ok(());
        }
        let levels = choose_levels(tag_level_sizes(task_keys), &[])?;
        if levels.is_empty() {
            return Ok(());
        }
        let _rewriting = self.inner.rewriting.lock();
        let stored = StoredSettings { levels, ..self.inner.state.read().catalog.stored.clone() };
        if has_levels() { Ok(()) } else { self.rebuild_under(&stored) }
    }

    fn rebuild_under(&self, stored: &StoredSettings) -> Result<()> {
        let (started, responses) = (Instant::now(), self.inner.state.read().metadata.census.responses);
        self.rewrite(|mut rewrite| {
            let (journal, end) = self.journal_so_far();
            let mut editor = SettingsEditor { voids: Voids::find(&journal, end)? };
            rewrite.journal.append(&Frame::of([Entry::Fact(Fact::Settings(&stored.to_bytes()))]).bytes)?;
            let next = State::empty(rewrite.new_estimates()?, rewrite.journal.file(), &self.inner.store)?;
            rewrite.take_over(next, &mut editor)
        })?;
        if responses > 0 {
            log::info!("rebuilt from {responses} responses in {:.1} s", started.elapsed().as_secs_f64());
        }
        Ok(())
    }
}

fn difference(state: &State, next: &StoredSettings) -> Difference {
    let answered: HashSet<&str> = state.catalog.task_keys.iter().map(TaskName::item_of).collect();
    state.catalog.stored.difference(next, &answered)
}

/// Drops the old settings, and marks voided responses so that they are never learned.
struct SettingsEditor {
    voids: Voids,
}

impl Editor for SettingsEditor {
    fn edit(&mut self, mut entry: Entry, into: &mut Frame) -> Result<()> {
        match &mut entry {
            Entry::Fact(Fact::Settings(_)) | Entry::Epoch(_) => return Ok(()),
            Entry::Void { student, position, .. } if self.voids.contains(*student, *position) => return Ok(()),
            Entry::Response { student, answer } => self.voids.mark_next(*student, answer),
            _ => {}
        }
        into.push(entry);
        Ok(())
    }

    fn finish(&mut self, old: &State, into: &mut Frame) -> Result<()> {
        // With no responses there is no history to rewrite, so cursors stay good.
        into.push(if old.metadata.census.applied == 0 { Entry::Epoch(old.metadata.feed.epoch) } else { new_epoch()? });
        Ok(())
    }
}
