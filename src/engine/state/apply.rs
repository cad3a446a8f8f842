//! Applying journal entries. Live responses, recovery and rebuilds all come through here, and so agree to the bit.

use std::{sync::Arc, time::Instant};

use super::{catalog::Catalog, parts::State};
use crate::{
    engine::persist::{HistoryRecord, Note, NoteKind, Student},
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
        let students = entries.iter().take(SLICE).filter_map(Entry::student);
        let absent =
            students.filter(|&student| self.cache.want(student) && self.catalog.students.is_current(student)).collect();
        self.cache.load_to_change(absent, &self.estimates)
    }

    /// The same for the students who answer between here and `end`, as far as there is room.
    fn preload_students(&mut self, end: Position) -> Result<()> {
        if self.cache.holds_everybody() {
            return Ok(());
        }
        let (mut is_met, mut wanted) = (vec![false; self.catalog.students.len()], Vec::new());
        self.journal.scan(self.position, end, |frame, _| {
            read_frame(frame, |entry| {
                if let Entry::Response { student, .. } = entry
                    && is_met.get_mut(student.index()).is_some_and(|is_met| !std::mem::replace(is_met, true))
                    && self.cache.want(student)
                {
                    wanted.push(student);
                }
                Ok(())
            })
        })?;
        wanted.truncate(self.cache.room(&self.estimates));
        self.cache.load_to_change(wanted, &self.estimates)
    }

    /// Applies a frame, a slice at a time.
    fn apply_frame(&mut self, bytes: &[u8]) -> Result<()> {
        let mut entries = Vec::new();
        read_frame(bytes, |entry| {
            if entries.len() == SLICE {
                self.apply_slice(&entries)?;
                entries.clear();
            }
            entries.push(entry);
            Ok(())
        })?;
        self.apply_slice(&entries)
    }

    fn apply_slice(&mut self, entries: &[Entry]) -> Result<()> {
        self.load_students(entries)?;
        self.apply(entries, false, &mut |_, _| {})
    }

    pub fn apply(
        &mut self,
        entries: &[Entry],
        wants_mastery: bool,
        observer: &mut dyn FnMut(&Catalog, &Applied),
    ) -> Result<()> {
        self.make_room();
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
            if answer.validity() != Validity::Counted || answer.is_moved() {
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
            metadata.scorecard.record(number, task, &prediction, correct);

            let (level, responses) = (learner.level(), learner.responses() as u32);
            if responses == 1 {
                history.keep(HistoryRecord::Level { level: prediction.level, since: 0 });
            }
            metadata.census.note_move(time, (responses > 1).then_some(prediction.level), Some(level));
            for &event in events.iter() {
                history.keep_event(event, responses);
                metadata.feed.push(Note { student: number, responses, time, kind: NoteKind::Model(event) }, estimates);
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
            // Only a repair puts anything of a student after their erasure.
            _ if entry.student().is_some_and(|student| !self.catalog.students.is_current(student)) => {}
            Entry::Fact(fact) => self.record(fact)?,
            Entry::Decision { student, decision, nodes, after } => _ = self.decide(student, decision, nodes, after)?,
            Entry::Void { student, nth, validity } => _ = self.void(student, nth, validity)?,
            Entry::Pin { student, level } => _ = self.pin(student, level)?,
            Entry::Freeze(frozen) => self.model.set_frozen(frozen),
            Entry::ResetItem(name) => {
                if let Some(item) = self.catalog.curriculum.find_item(name) {
                    self.model.reset_item(item);
                    self.metadata.scorecard.forget_item(item);
                }
            }
            Entry::SourcePosition { key, position } => self.metadata.set_position(key, position),
            Entry::Listing { key, listing } => _ = self.metadata.listings.insert(key, listing),
            Entry::Amendment { student, nth, answer } => self.amend(student, nth, answer)?,
            Entry::Epoch(epoch) => self.metadata.feed.epoch = epoch,
        }
        Ok(())
    }

    fn record(&mut self, fact: Fact) -> Result<()> {
        let is_held = |student| !self.catalog.students.get(student).is_empty();
        match fact {
            Fact::Student(name) => self.cache.push((!name.is_empty()).then(|| self.new_student())),
            Fact::Merge { from, into } if is_held(from) && is_held(into) => self.merge(from, into)?,
            Fact::Erasure { student, .. } if is_held(student) => self.erase(student)?,
            _ => {}
        }
        self.catalog.learn(fact, &mut self.model)?;
        append(&fact, &mut self.metadata.facts.tail);
        self.metadata.facts.close_full_pages(PageKey::Facts, &self.estimates);
        Ok(())
    }

    /// Applies the journal from here up to `end`.
    pub fn catch_up(&mut self, end: Position) -> Result<()> {
        self.preload_students(end)?;
        Arc::clone(&self.journal).scan(self.position, end, |frame, position| {
            let began = Instant::now();
            self.apply_frame(frame)?;
            self.schedule.add_work(began.elapsed());
            self.position = position;
            self.checkpoint_if_due();
            Ok(())
        })?;
        self.publish();
        Ok(())
    }
}
