//! Changing the skills table or the settings, and making the estimates again from the journal.

use std::time::Instant;

use hashbrown::HashSet;

use super::{
    Difference, Engine, Options,
    entry::{Entry, Fact, Frame},
    plan::Plan,
    records::Voids,
    recover::new_epoch,
    state::State,
    successor::Editor,
};
use crate::{
    Result,
    batch::TaskName,
    curriculum::{choose_levels, tag_level_sizes},
};

impl Engine {
    /// What [`Self::reconfigure`] would change. Nothing is changed.
    pub fn difference(&self, options: &Options) -> Result<Difference> {
        let state = self.inner.state.read();
        Ok(difference(&state, &state.catalog.plan.revised(options)?))
    }

    /// Takes in a new skills table or settings. New items and skills take effect at once. Anything else rebuilds from
    /// the journal, while other threads go on reading and writing the old estimates.
    pub fn reconfigure(&self, options: &Options) -> Result<Difference> {
        let _rewriting = self.inner.rewriting.lock();
        let plan = {
            let current = &self.inner.state.read().catalog.plan;
            let plan = current.revised(options)?;
            if plan == *current {
                return Ok(Difference::default());
            }
            plan
        };
        // No response may come between finding that an item has none and tagging it.
        let mut writer = self.writer()?;
        let difference = difference(&self.inner.state.read(), &plan);
        if difference.needs_rebuild {
            drop(writer);
            log::info!("rebuilding from the journal: {difference}");
            self.rebuild_under(&plan)?;
        } else {
            writer.commit_entries([Entry::Fact(Fact::Plan(&plan.to_bytes()))])?;
            if !difference.is_empty() {
                log::info!("took in changes: {difference}");
            }
        }
        Ok(difference)
    }

    /// As [`Self::reconfigure`], but it always rebuilds, which also unlearns all voided and erased responses.
    pub fn rebuild(&self, options: &Options) -> Result<Difference> {
        let _rewriting = self.inner.rewriting.lock();
        let plan = self.inner.state.read().catalog.plan.revised(options)?;
        let difference = difference(&self.inner.state.read(), &plan);
        self.rebuild_under(&plan)?;
        Ok(difference)
    }

    /// A state with no levels yet takes those that responses' own tags speak of.
    pub(super) fn adopt_levels<'a>(&self, task_keys: impl Iterator<Item = &'a str>) -> Result<()> {
        let has_levels = || {
            let plan = &self.inner.state.read().catalog.plan;
            plan.picked || !plan.levels.is_empty()
        };
        if has_levels() {
            return Ok(());
        }
        let levels = choose_levels(tag_level_sizes(task_keys), &[])?;
        if levels.is_empty() {
            return Ok(());
        }
        let _rewriting = self.inner.rewriting.lock();
        let plan = Plan { levels, ..self.inner.state.read().catalog.plan.clone() };
        if has_levels() { Ok(()) } else { self.rebuild_under(&plan) }
    }

    fn rebuild_under(&self, plan: &Plan) -> Result<()> {
        let (started, responses) = (Instant::now(), self.inner.state.read().books.census.responses);
        self.rewrite(|mut successor| {
            let (journal, end) = self.journal_so_far();
            let mut editor = Replanning { voids: Voids::find(&journal, end)? };
            successor.journal.append(&Frame::of([Entry::Fact(Fact::Plan(&plan.to_bytes()))]).bytes)?;
            let next = State::empty(successor.new_estimates()?, successor.journal.file(), &self.inner.store)?;
            successor.take_over(next, &mut editor)
        })?;
        if responses > 0 {
            log::info!("rebuilt from {responses} responses in {:.1} s", started.elapsed().as_secs_f64());
        }
        Ok(())
    }
}

fn difference(state: &State, next: &Plan) -> Difference {
    let answered: HashSet<&str> = state.catalog.task_keys.iter().map(TaskName::item_of).collect();
    state.catalog.plan.difference(next, &answered)
}

/// Drops the old plans, and marks voided responses so that they are never learned.
struct Replanning {
    voids: Voids,
}

impl Editor for Replanning {
    fn edit(&mut self, mut entry: Entry, into: &mut Frame) -> Result<()> {
        match &mut entry {
            Entry::Fact(Fact::Plan(_)) | Entry::Epoch(_) => return Ok(()),
            Entry::Void { student, position, .. } if self.voids.contains(*student, *position) => return Ok(()),
            Entry::Response { student, answer } => self.voids.mark_next(*student, answer),
            _ => {}
        }
        into.push(entry);
        Ok(())
    }

    fn finish(&mut self, old: &State, into: &mut Frame) -> Result<()> {
        // With no responses there is no history to rewrite, so cursors stay good.
        into.push(if old.books.census.applied == 0 { Entry::Epoch(old.books.feed.epoch) } else { new_epoch()? });
        Ok(())
    }
}
