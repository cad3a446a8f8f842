//! Applying the entries that change a student other than by a response. Each tells the feed what it did to them.

use super::parts::State;
use crate::{
    engine::persist::{History, HistoryRecord, Note, NoteKind, Student},
    model::Decision,
    store::{Answer, Validity},
    types::{Result, StudentId, Time},
};

impl State {
    pub(super) fn new_student(&self) -> Student {
        Student { learner: self.model.new_learner(), history: History::default() }
    }

    /// One that was moved here waits for the end of its merge, like the responses around it.
    pub(super) fn decide(
        &mut self,
        number: StudentId,
        decision: Decision,
        nodes: &str,
        after: Option<Time>,
    ) -> Result<u8> {
        self.revise(number, None, |state, student| {
            student.history.decide(decision, nodes, after, number, &state.estimates);
            if after.is_none() {
                state.follow_decision(&mut student.learner, decision, nodes);
            }
            Ok(())
        })
    }

    pub(super) fn merge(&mut self, from: StudentId, into: StudentId) -> Result<()> {
        self.revise(from, None, |state, student| {
            *student = state.new_student();
            Ok(())
        })?;
        self.tell(from, NoteKind::Merged { into });
        if self.cache.load(into, &self.estimates)?.history.is_disordered {
            self.metadata.census.has_relearned = true;
            self.revise(into, None, |state, student| state.relearn_in_order(into, student))?;
        }
        Ok(())
    }

    /// Their pages stay until the estimates are next copied.
    pub(super) fn erase(&mut self, number: StudentId) -> Result<()> {
        let blank = self.new_student();
        let erased = self.cache.update(number, &self.estimates, |student| std::mem::replace(student, blank))?;
        self.metadata.census.replace(&erased.learner, None);
        self.tell(number, NoteKind::Erased);
        Ok(())
    }

    fn tell(&mut self, student: StudentId, kind: NoteKind) {
        self.metadata.feed.push(Note { student, responses: 0, time: None, kind }, &self.estimates);
    }

    /// A pin to a level that a rebuild has since removed lapses.
    pub(super) fn pin(&mut self, number: StudentId, level: Option<&str>) -> Result<u8> {
        let depth = level.and_then(|level| self.catalog.curriculum.depth_of(level));
        self.revise(number, None, |state, student| {
            student.history.keep(HistoryRecord::Pin(depth));
            state.model.pin(&state.catalog.curriculum, &mut student.learner, depth);
            Ok(())
        })
    }

    pub(super) fn void(&mut self, number: StudentId, nth: u32, validity: Validity) -> Result<u8> {
        self.revise(number, None, |state, student| {
            student.history.void(nth, validity);
            state.relearn_in_order(number, student)
        })
    }

    /// An id or a finer time changes no estimate until the student is next learned again. A mended clock does.
    pub(super) fn amend(&mut self, number: StudentId, nth: u32, answer: Answer) -> Result<()> {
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
    pub(super) fn revise(
        &mut self,
        number: StudentId,
        cause: Option<&Answer>,
        change: impl FnOnce(&Self, &mut Student) -> Result<()>,
    ) -> Result<u8> {
        let before = self.cache.peek(number, &self.estimates)?.into_owned();
        let mut after = before.clone();
        change(self, &mut after)?;
        self.metadata.census.replace(&before.learner, Some(&after.learner));
        for event in self.model.changes_between(&self.catalog.curriculum, &before.learner, &after.learner) {
            let (responses, time) =
                (after.learner.responses() as u32, cause.map_or(after.history.latest, |cause| cause.when().time()));
            after.history.keep_event(event, responses);
            self.metadata
                .feed
                .push(Note { student: number, responses, time, kind: NoteKind::Model(event) }, &self.estimates);
            self.events.push(event);
        }
        let level = after.learner.level();
        self.cache.update(number, &self.estimates, |student| *student = after).map(|()| level)
    }
}
