//! Applying journal entries. Live responses, recovery and rebuilds all come through here, and so agree to the bit.

use std::sync::Arc;

use super::{catalog::Catalog, parts::State};
use crate::{
    engine::persist::{History, HistoryRecord, Note, Student},
    model::{Event, Observation, Prediction},
    store::{Answer, Entry, Fact, PageKey, Position, Validity, append, read_frame},
    types::{Id, Result, StudentId, TaskId, Time},
};

/// The cache is trimmed at least this often, counted in responses.
pub(crate) const SLICE: usize = 16_384;

/// A response that has just been learned.
pub(crate) struct Applied<'a> {
    pub student: StudentId,
    pub task: TaskId,
    pub time: Option<Time>,
    pub correct: bool,
    pub prediction: &'a Prediction,
    /// The student's level and number of responses afterwards.
    pub level: u8,
    pub responses: u32,
    /// What it changed, and the feed's number for the last of that.
    pub events: &'a [Event],
    pub last_sequence: u64,
}

impl State {
    /// Brings in the students whom entries will change, so that any damage shows before they are journaled.
    pub fn load_students(&mut self, entries: &[Entry]) -> Result<()> {
        if self.cache.holds_everybody() {
            return Ok(());
        }
        let (students, known) = (entries.iter().take(SLICE).filter_map(Entry::student), self.catalog.students.len());
        students
            .filter(|student| student.index() < known)
            .try_for_each(|student| self.cache.load(student, &self.estimates).map(drop))
    }

    /// Applies a frame, a slice at a time.
    fn apply_frame(&mut self, bytes: &[u8]) -> Result<()> {
        let mut entries = Vec::new();
        read_frame(bytes, |entry| {
            if entries.len() == SLICE {
                self.apply(&entries, false, &mut |_, _| {})?;
                entries.clear();
            }
            entries.push(entry);
            Ok(())
        })?;
        self.apply(&entries, false, &mut |_, _| {})
    }

    pub fn apply(
        &mut self,
        entries: &[Entry],
        wants_mastery: bool,
        observer: &mut dyn FnMut(&Catalog, &Applied),
    ) -> Result<()> {
        for slice in entries.chunks(SLICE) {
            for (place, entry) in slice.iter().enumerate() {
                self.look_ahead(&slice[place..]);
                match entry {
                    Entry::Response { student, answer } => self.respond(*student, answer, wants_mastery, observer)?,
                    other => self.apply_rare(*other)?,
                }
            }
            self.trim();
        }
        Ok(())
    }

    #[inline]
    fn respond(
        &mut self,
        number: StudentId,
        answer: &Answer,
        wants_mastery: bool,
        observer: &mut dyn FnMut(&Catalog, &Applied),
    ) -> Result<()> {
        let Self { catalog, model, metadata, estimates, events, .. } = self;
        let (time, correct) = (answer.when().time(), answer.correct());
        let learned = self.cache.update(number, estimates, |Student { learner, history }| {
            history.push(*answer, number, estimates);
            if answer.validity() != Validity::Counted {
                return None;
            }
            let task = &catalog.tasks[answer.task];
            events.clear();
            metadata.census.leave(learner);
            let prediction =
                model.observe(&catalog.curriculum, learner, Observation { task, time, correct, wants_mastery }, events);
            metadata.census.enter(learner);
            metadata.census.tick(time);
            metadata.census.untagged += u64::from(task.nodes.len() == 1);
            metadata.scorecard.record(task, &prediction, correct);

            let (level, responses) = (learner.level(), learner.responses() as u32);
            if responses == 1 {
                history.keep(HistoryRecord::Level { level: prediction.level, since: 0 });
            }
            for &event in events.iter() {
                history.keep_event(event, responses);
                metadata.feed.push(Note { student: number, responses, time, event }, estimates);
            }
            if history.wants_trajectory_point() || level != prediction.level {
                history.keep_trajectory_point(model, learner, catalog.curriculum.level_count());
            }
            Some((prediction, level, responses, answer.ends_delivery() && history.wants_relearning()))
        })?;
        let Some((ref prediction, mut level, responses, is_relearned)) = learned else { return Ok(()) };
        if is_relearned {
            self.metadata.census.has_relearned = true;
            level = self.revise(number, Some(answer), |state, student| state.relearn_in_order(number, student))?;
        }
        let (task, events, last_sequence) = (answer.task, &self.events, self.metadata.feed.length);
        observer(
            &self.catalog,
            &Applied { student: number, task, time, correct, prediction, level, responses, events, last_sequence },
        );
        Ok(())
    }

    fn apply_rare(&mut self, entry: Entry) -> Result<()> {
        self.events.clear();
        match entry {
            Entry::Response { .. } => unreachable!("responses are applied by the caller"),
            Entry::Fact(fact) => self.record(fact)?,
            Entry::Void { student, nth, validity } => _ = self.void(student, nth, validity)?,
            Entry::Pin { student, level } => _ = self.pin(student, level)?,
            Entry::Freeze(frozen) => self.model.set_frozen(frozen),
            Entry::ResetItem(name) => {
                self.catalog.curriculum.find_item(name).into_iter().for_each(|item| self.model.reset_item(item))
            }
            Entry::SourcePosition { key, position } => self.metadata.set_position(key, position),
            Entry::Listing { key, listing } => _ = self.metadata.listings.insert(key, listing),
            Entry::Amendment { student, nth, answer } => self.amend(student, nth, answer)?,
            Entry::Epoch(epoch) => self.metadata.feed.epoch = epoch,
        }
        Ok(())
    }

    fn record(&mut self, fact: Fact) -> Result<()> {
        self.catalog.learn(fact, &mut self.model)?;
        append(&fact, &mut self.metadata.facts.tail);
        self.metadata.facts.close_full_pages(PageKey::Facts, &self.estimates);
        if let Fact::Student(name) = fact {
            let student = || Student { learner: self.model.new_learner(), history: History::default() };
            self.cache.push((!name.is_empty()).then(student));
        }
        Ok(())
    }

    /// A pin to a level that a rebuild has since removed lapses.
    fn pin(&mut self, number: StudentId, level: Option<&str>) -> Result<u8> {
        let depth = level.and_then(|level| self.catalog.curriculum.depth_of(level));
        self.revise(number, None, |state, student| {
            student.history.keep(HistoryRecord::Pin(depth));
            state.model.pin(&state.catalog.curriculum, &mut student.learner, depth);
            Ok(())
        })
    }

    fn void(&mut self, number: StudentId, nth: u32, validity: Validity) -> Result<u8> {
        self.revise(number, None, |state, student| {
            student.history.void(nth, validity);
            state.relearn_in_order(number, student)
        })
    }

    /// An id or a finer time changes no estimate until the student is next learned again. A mended clock does.
    fn amend(&mut self, number: StudentId, nth: u32, answer: Answer) -> Result<()> {
        self.cache
            .update(number, &self.estimates, |student| student.history.amend(nth, answer, number, &self.estimates))?;
        if answer.ends_delivery() {
            self.metadata.census.disown_times_after(answer.when().time());
            self.revise(number, None, |state, student| state.relearn_in_order(number, student))?;
        }
        Ok(())
    }

    /// Changes a student other than by a response, and tells the feed what that did to their level and statuses.
    /// Returns their level.
    fn revise(
        &mut self,
        number: StudentId,
        cause: Option<&Answer>,
        change: impl FnOnce(&Self, &mut Student) -> Result<()>,
    ) -> Result<u8> {
        let before = self.cache.peek(number, &self.estimates)?.into_owned();
        let mut after = before.clone();
        change(self, &mut after)?;
        self.metadata.census.leave(&before.learner);
        self.metadata.census.enter(&after.learner);
        for event in self.model.changes_between(&self.catalog.curriculum, &before.learner, &after.learner) {
            let (responses, time) =
                (after.learner.responses() as u32, cause.map_or(after.history.latest, |cause| cause.when().time()));
            after.history.keep_event(event, responses);
            self.metadata.feed.push(Note { student: number, responses, time, event }, &self.estimates);
            self.events.push(event);
        }
        let level = after.learner.level();
        self.cache.update(number, &self.estimates, |student| *student = after).map(|()| level)
    }

    /// Applies the journal from here up to `end`.
    pub fn catch_up(&mut self, end: Position) -> Result<()> {
        Arc::clone(&self.journal).scan(self.position, end, |frame, position| {
            self.apply_frame(frame)?;
            self.position = position;
            self.checkpoint_if_due();
            Ok(())
        })?;
        self.publish();
        Ok(())
    }
}
