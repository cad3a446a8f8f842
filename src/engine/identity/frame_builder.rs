//! Deciding which responses are new, and writing those into a frame. No estimate changes here.

use super::duplicates::{DuplicateIndex, Match};
use crate::{
    engine::state::State,
    store::{Answer, Commit, Entry, Fact, Validity},
    types::{Batch, Content, Hashes, Id, Names, Result, StudentId, TaskId, Time, When},
};

pub(super) const ERASED: &str = "from before the student's erasure";
const VOIDED: &str = "voided before it arrived";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Admission {
    New,
    Duplicate,
    Conflict,
    Skipped(&'static str),
}

pub(crate) fn conflict_reason(student: &str, id: &str) -> String {
    format!(
        "id {id:?} of student {student:?} is already known with another item, time or outcome; \
         give a new response a new id, or void the old one first"
    )
}

/// The state's numbers for a batch's students and tasks, found as they are needed.
pub(crate) struct Numbering<'a> {
    batch: &'a Batch,
    hashes: &'a Hashes,
    students: Vec<Option<StudentId>>,
    tasks: Vec<Option<TaskId>>,
}

impl<'a> Numbering<'a> {
    pub fn new(batch: &'a Batch, hashes: &'a Hashes) -> Self {
        Self { batch, hashes, students: vec![None; batch.students.len()], tasks: vec![None; batch.tasks.len()] }
    }

    /// The number of one of the batch's students, if a row of theirs has been looked at.
    pub fn student(&self, student: StudentId) -> Option<StudentId> {
        self.students[student]
    }

    /// Brings in all that admitting and applying a row will read, so that any damage shows beforehand.
    #[inline]
    pub fn load(&mut self, state: &mut State, index: usize) -> Result<()> {
        let row = self.batch.rows[index];
        match (self.load_student(state, row.student)?, self.batch.id(index), row.when()) {
            (Some(number), Some(_), _) => seen(state, number).map(drop),
            (Some(number), None, When::Exact(time)) => {
                stored_copies(state, number, time, self.hashes.content(row)).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// The number of one of the batch's students, now resident, if the state knows them.
    #[inline]
    fn load_student(&mut self, state: &mut State, student: StudentId) -> Result<Option<StudentId>> {
        let number = &mut self.students[student];
        *number = number.or_else(|| state.catalog.students.find(self.batch.students.get(student)));
        let stored = number.filter(|number| number.index() < state.catalog.students.len());
        stored.map(|number| state.cache.load(number, &state.estimates).map(|()| number)).transpose()
    }
}

/// One frame in the making. It must be applied before another is begun.
pub(crate) struct FrameBuilder<'a> {
    pub commit: Commit<'a>,
    /// What the frame holds that the state does not know yet.
    new_students: Names<StudentId>,
    new_tasks: Names<TaskId>,
    fresh: DuplicateIndex,
    /// The frame joins several requests, which may repeat each other even without ids.
    is_joint: bool,
}

impl<'a> FrameBuilder<'a> {
    pub fn new(is_joint: bool) -> Self {
        let (commit, new_students, new_tasks, fresh) = Default::default();
        Self { commit, new_students, new_tasks, fresh, is_joint }
    }

    /// `ordinal` counts the identical id-less rows before this one in its file or request.
    #[inline]
    pub fn admit(
        &mut self,
        state: &mut State,
        numbering: &mut Numbering<'a>,
        index: usize,
        ordinal: u32,
    ) -> Result<Admission> {
        let Numbering { batch, hashes, .. } = *numbering;
        let (row, id) = (batch.rows[index], batch.id(index).unwrap_or_default());
        if state.catalog.has_erased() && was_erased(state, batch.students.get(row.student), id, row.when()) {
            return Ok(Admission::Skipped(ERASED));
        }
        let stored = numbering.load_student(state, row.student)?;
        let (content, owner) = (hashes.content(row), hashes.student(row));
        if !id.is_empty() {
            match self.match_id(state, stored, owner, id, content)? {
                Match::Duplicate => return Ok(Admission::Duplicate),
                Match::Conflict => return Ok(Admission::Conflict),
                Match::New if state.catalog.is_void_id(id) => return Ok(Admission::Skipped(VOIDED)),
                Match::New => self.fresh.insert(owner, id, content, Validity::Counted),
            }
        } else if let When::Exact(time) = row.when() {
            let fresh = if self.is_joint { self.fresh.copies(owner, content) } else { 0 };
            if ordinal < fresh + stored.map_or(Ok(0), |number| stored_copies(state, number, time, content))? {
                return Ok(Admission::Duplicate);
            }
            if self.is_joint {
                self.fresh.insert(owner, id, content, Validity::Counted);
            }
        }
        let (student, task) = (&mut numbering.students[row.student], &mut numbering.tasks[row.task]);
        let student = *student.get_or_insert_with(|| {
            number(
                batch.students.get(row.student),
                &state.catalog.students,
                &mut self.new_students,
                Fact::Student,
                &mut self.commit,
            )
        });
        let task = *task.get_or_insert_with(|| {
            number(
                batch.tasks.get(row.task),
                &state.catalog.task_keys,
                &mut self.new_tasks,
                Fact::Task,
                &mut self.commit,
            )
        });
        self.commit.push(Entry::Response { student, answer: Answer::new(task, row.when(), row.correct(), id) });
        Ok(Admission::New)
    }

    fn match_id(
        &self,
        state: &mut State,
        stored: Option<StudentId>,
        owner: u64,
        id: &str,
        content: Content,
    ) -> Result<Match> {
        let known = match stored {
            Some(number) => seen(state, number)?.match_id(0, id, content),
            None => Match::New,
        };
        Ok(if known == Match::New { self.fresh.match_id(owner, id, content) } else { known })
    }
}

/// A name's number, which the frame gives it if it has none.
fn number<'n, I: Id>(
    name: &'n str,
    known: &Names<I>,
    new: &mut Names<I>,
    fact: fn(&'n str) -> Fact<'n>,
    commit: &mut Commit<'n>,
) -> I {
    known.find(name).unwrap_or_else(|| {
        let among_new = new.find(name).unwrap_or_else(|| {
            commit.push(Entry::Fact(fact(name)));
            new.push(name)
        });
        I::at(known.len() + among_new.index())
    })
}

/// A row of a file with no time cannot show that it came after the erasure, so it is taken to be older.
fn was_erased(state: &State, student: &str, id: &str, when: When) -> bool {
    state.catalog.erased_at(student).is_some_and(|erased_at| {
        (!matches!(when, When::Arrival(_)) && when.time().is_none_or(|time| time <= erased_at))
            || (!id.is_empty() && state.catalog.is_erased_response(student, id))
    })
}

#[inline]
fn stored_copies(state: &mut State, number: StudentId, time: Time, content: Content) -> Result<u32> {
    if Some(time) > state.cache.peek(number, &state.estimates)?.history.latest {
        return Ok(0);
    }
    Ok(seen(state, number)?.copies(0, content))
}

fn seen(state: &mut State, number: StudentId) -> Result<&DuplicateIndex> {
    state.cache.seen(number, |student| {
        let mut seen = DuplicateIndex::default();
        for answer in student.history.read(number, &state.estimates)?.answers()? {
            seen.insert(0, answer.id, state.catalog.content(&answer), answer.validity());
        }
        Ok(seen)
    })
}
