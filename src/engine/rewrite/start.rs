//! A course as it is before its first response, so that all replicas can begin alike.

use serde::{Deserialize, Serialize};

use super::{journal::Editor, rewriter::Rewriter};
use crate::{
    engine::{
        state::{State, StoredSettings},
        write::Core,
    },
    model::Parameters,
    store::{Entry, Fact, Frame, PageKey, from_bytes, read_all, to_bytes},
    types::{OwnKey, Result},
};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CourseStart {
    pub settings: StoredSettings,
    pub parameters: Vec<Parameters>,
    pub frozen: bool,
}

impl CourseStart {
    /// `None` if the course holds anything more.
    pub fn of(core: &Core) -> Result<Option<Self>> {
        let has_tombstones = !core.identity.lock().tombstones.is_empty();
        let state = core.state.read();
        let catalog = &state.catalog;
        if has_tombstones || catalog.students.len() + catalog.tasks.len() + catalog.classes.iter().count() > 0 {
            return Ok(None);
        }
        let mut parameters = Vec::new();
        read_all(&state.metadata.facts.read(PageKey::Facts, &state.estimates)?, |fact| {
            if let Fact::Parameters(bytes) = fact {
                parameters.push(from_bytes(bytes)?);
            }
            Ok(())
        })?;
        Ok(Some(Self { settings: catalog.stored.clone(), parameters, frozen: state.model.is_frozen() }))
    }
}

impl Rewriter<'_> {
    /// Drops all that the course holds, and gives it `start` and then `entries`, all at once.
    pub fn start_over(&self, start: &CourseStart, entries: &[Entry]) -> Result<()> {
        // They are of messages that will be read again, perhaps under other settings.
        if self.core.is_replica() {
            self.core.clear_rejects()?;
        }
        self.rewrite(|mut rewrite| {
            let (settings, salt) = (start.settings.to_bytes(), self.core.identity.lock().tombstones.salt());
            let parameters: Vec<_> = start.parameters.iter().map(to_bytes).collect();
            let mut frame = Frame::of([Fact::Settings(&settings), Fact::Salt(salt)].map(Entry::Fact));
            frame.extend(parameters.iter().map(|bytes| Entry::Fact(Fact::Parameters(bytes))));
            frame.push(Entry::Freeze(start.frozen));
            frame.extend(entries.iter().copied());
            rewrite.append(&frame)?;
            rewrite.copied = self.core.journal_so_far().1;
            let next = State::empty(rewrite.new_estimates()?, rewrite.journal.file(), &self.core.store)?;
            rewrite.take_over(next, &mut KeepingSkillsFile)
        })
    }
}

/// What was last taken from this machine's skills file is no part of the history.
struct KeepingSkillsFile;

impl Editor for KeepingSkillsFile {
    fn edit(&mut self, _: Entry, _: &mut Frame) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, core: &Core, into: &mut Frame) -> Result<()> {
        let (state, key) = (core.state.read(), OwnKey::Skills);
        into.extend(state.own_position(key).map(|position| Entry::SourcePosition { key: key as u64, position }));
        Ok(())
    }
}
