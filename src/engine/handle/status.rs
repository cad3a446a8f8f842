//! Figures about the whole state, and the change feed.

use std::time::Duration;

use super::open::Engine;
use crate::{
    curriculum::Curriculum,
    engine::{
        persist::TimelinePoint,
        read::{ChangeFilter, Status},
        state::{Changes, Cursor, Settings},
    },
    evaluation::Scorecard,
    input::Reader,
    types::{Error, Result, SkillsTable, Time},
};

impl Engine {
    /// The state in figures.
    pub fn status(&self) -> Status {
        let mut status = self.state_reader().status();
        if let Some((replica, topic)) = status.replica.as_mut().zip(self.followed_topic()) {
            let progress = topic.progress();
            (replica.lag, replica.ready) = (Some(progress.lag), progress.is_ready);
        }
        status
    }

    /// Why responses are not being accepted, if they are not. Opening the state again ends that.
    pub fn halted(&self) -> Option<String> {
        self.state_reader().halted()
    }

    /// The levels, coarsest first, `overall` among them.
    pub fn levels(&self) -> Vec<String> {
        self.state_reader().levels()
    }

    /// Up to `limit` changes after a cursor. A cursor from before a rebuild or a restore gives
    /// [`Error::StaleCursor`].
    pub fn changes(&self, after: Cursor, limit: usize) -> Result<Changes> {
        self.changes_of(&ChangeFilter::default(), after, limit)
    }

    /// The same for one student or one class. The cursor moves past the others' changes too.
    pub fn changes_of(&self, filter: &ChangeFilter, after: Cursor, limit: usize) -> Result<Changes> {
        let read = || self.state_reader().changes(filter, after, limit);
        match (read(), self.topic()) {
            // The cursor may be from a replica that is ahead of this one.
            (Err(Error::StaleCursor), Ok(Some(topic))) => topic.catch_up().and_then(|()| read()),
            (page, _) => page,
        }
    }

    /// Waits until the feed's end is no longer `seen`, or the time is up. Returns the end.
    pub fn wait_for_changes(&self, seen: Cursor, timeout: Duration) -> Cursor {
        self.state_reader().wait_for_changes(seen, timeout)
    }

    /// A reader of logs and tables under the settings in force.
    pub fn reader(&self) -> Reader {
        self.core.bodies.read().reader.at(Time::now())
    }

    pub(crate) fn picked_levels(&self) -> Vec<String> {
        self.core.state.read().catalog.stored.picked_levels().to_vec()
    }

    /// The settings in force.
    pub fn settings(&self) -> Settings {
        self.core.state.read().catalog.stored.settings.clone()
    }

    /// The skills table in force.
    pub fn skills(&self) -> SkillsTable {
        self.core.state.read().catalog.stored.table.clone()
    }

    /// The students per level at up to 256 points of the history.
    pub fn timeline(&self) -> Vec<TimelinePoint> {
        let state = self.core.state.read();
        state.metadata.census.timeline(state.catalog.curriculum.level_count())
    }

    pub(crate) fn levels_by_date(&self) -> Vec<(Time, Vec<u64>)> {
        let state = self.core.state.read();
        state.metadata.census.by_date(state.catalog.curriculum.level_count())
    }

    /// Reads what is known of everybody. Writers wait meanwhile.
    pub(crate) fn with_population<T>(&self, read: impl FnOnce(&Curriculum, &Scorecard) -> T) -> T {
        let state = self.core.state.read();
        read(&state.catalog.curriculum, &state.metadata.scorecard)
    }

    /// The present end of the change feed.
    pub fn cursor(&self) -> Cursor {
        *self.core.head.lock()
    }

    /// The feed's end, and the number of switches up to there.
    pub(crate) fn feed_end(&self) -> (Cursor, u64) {
        let state = self.core.state.read();
        (state.head(), state.published_switches)
    }

    pub(crate) fn item_count(&self) -> usize {
        self.core.state.read().catalog.curriculum.item_count()
    }

    pub(crate) fn student_count(&self) -> usize {
        self.core.state.read().metadata.census.students.iter().sum::<u64>() as usize
    }
}
