//! Learning a student again from their history: all of it, or up to an earlier moment.

use std::borrow::Cow;

use super::parts::State;
use crate::{
    engine::persist::{HistoryRecord, Student},
    model::{Decision, Learner, Observation, Recency},
    store::{Answer, Validity},
    types::{Result, StudentId, Time, When, in_time_order},
};

impl State {
    /// Learns one of a student's answers or decisions again, against the population as it is now.
    fn relearn(&self, learner: &mut Learner, (record, time): (HistoryRecord, Option<Time>)) {
        match record {
            HistoryRecord::Answer(answer) if answer.validity() == Validity::Counted => {
                let task = &self.catalog.tasks[answer.task];
                let observation = Observation { task, time, correct: answer.correct(), wants_mastery: false };
                self.model.relearn(&self.catalog.curriculum, learner, observation, &mut Vec::new());
            }
            HistoryRecord::Decision { decision, nodes, .. } => self.follow_decision(learner, decision, nodes),
            _ => {}
        }
    }

    pub(super) fn follow_decision(&self, learner: &mut Learner, decision: Decision, nodes: &str) {
        let curriculum = &self.catalog.curriculum;
        self.model.follow_decision(curriculum, learner, decision, &curriculum.nodes_of_key(nodes));
    }

    /// Learns all of them again.
    pub(super) fn relearn_in_order(&self, number: StudentId, student: &mut Student) -> Result<()> {
        let (past, mut latest) = (student.history.read(number, &self.estimates)?, None);
        student.learner = self.model.started_over(&student.learner);
        for (record, time) in in_order(past.records()?) {
            self.relearn(&mut student.learner, (record, time));
            latest = latest.max(record.answer().and(time));
        }
        student.history.note_relearning(latest);
        Ok(())
    }

    /// The student without the responses after `at`.
    ///
    /// They are learned again, and items are better known now than they were. So that no status or level differs from
    /// what was said at the time, those are then taken from the history, unless a correction has outdated it.
    pub fn learner_at<'a>(
        &self,
        number: StudentId,
        student: &'a Student,
        at: Option<Time>,
    ) -> Result<Cow<'a, Learner>> {
        if at.is_none() || at >= student.history.latest {
            return Ok(Cow::Borrowed(&student.learner));
        }
        let past = student.history.read(number, &self.estimates)?;
        let records = past.records()?;
        let is_later =
            |record: &HistoryRecord| matches!(record, HistoryRecord::Answer(answer) if answer.when().time() > at);
        let (before, after) = records.split_at(records.iter().position(is_later).unwrap_or(records.len()));

        let is_late =
            |record: &HistoryRecord| record.ordering().and_then(When::time).is_some_and(|time| Some(time) <= at);
        let (mut before, mut late): (_, Vec<_>) = (before.to_vec(), after.iter().copied().filter(is_late).collect());
        let is_revised = records.iter().any(HistoryRecord::is_revision);
        if is_revised {
            before.append(&mut late);
        }
        let (mut learner, mut earlier) = (self.model.new_learner(), in_order(before.clone()));
        for record in &before {
            match *record {
                HistoryRecord::Pin(level) => self.model.pin(&self.catalog.curriculum, &mut learner, level),
                _ if record.ordering().is_some() => {
                    earlier.next().into_iter().for_each(|next| self.relearn(&mut learner, next))
                }
                _ => {}
            }
        }
        if !is_revised {
            let statuses = before.iter().filter_map(HistoryRecord::status);
            self.model.restore(&mut learner, before.iter().filter_map(HistoryRecord::level), statuses);
        }
        in_order(late).for_each(|late| self.relearn(&mut learner, late));
        Ok(Cow::Owned(learner))
    }

    /// A response with no time may have been given today.
    pub fn is_inactive(&self, number: StudentId, Student { history, .. }: &Student, since: Time) -> Result<bool> {
        Ok(history.latest.is_some_and(|latest| latest < since)
            && history.read(number, &self.estimates)?.answers()?.iter().all(|answer| answer.when().time().is_some()))
    }

    /// How long before `at` the student answered each item.
    pub fn recency(&self, number: StudentId, student: &Student, at: Option<Time>) -> Result<Recency> {
        let (past, mut is_before) = (student.history.read(number, &self.estimates)?, true);
        let (mut places, mut count) = (Recency::new(), 0);
        for (answer, _) in sorted(past.answers()?) {
            is_before &= is_up_to(&answer, at, true);
            if answer.validity() == Validity::Counted && is_up_to(&answer, at, is_before) {
                count += 1;
                places.insert(self.catalog.tasks[answer.task].item, count);
            }
        }
        places.values_mut().for_each(|place| *place = count - *place);
        Ok(places)
    }
}

/// Answers in time order, each with the time to learn it at.
pub(crate) fn sorted(answers: Vec<Answer>) -> impl Iterator<Item = (Answer, Option<Time>)> {
    in_time_order(answers.iter().map(Answer::ordering)).into_iter().map(move |(index, time)| (answers[index], time))
}

/// The same for answers and decisions together. Other records are left out.
pub(crate) fn in_order(mut records: Vec<HistoryRecord>) -> impl Iterator<Item = (HistoryRecord, Option<Time>)> {
    records.retain(|record| record.ordering().is_some());
    in_time_order(records.iter().filter_map(HistoryRecord::ordering))
        .into_iter()
        .map(move |(index, time)| (records[index], time))
}

/// An answer without a time was given by `at` if nothing later came before it.
fn is_up_to(answer: &Answer, at: Option<Time>, if_untimed: bool) -> bool {
    at.is_none_or(|at| answer.when().time().map_or(if_untimed, |time| time <= at))
}
