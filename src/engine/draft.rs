//! Deciding which of a batch's responses are new, and writing those into a frame. No estimate changes here.

use super::{
    entry::{Answer, Entry, Fact, Frame, Standing},
    seen::{Content, Match, Seen},
    state::State,
    trail::Hashes,
};
use crate::{
    Result, Time,
    batch::{Batch, When},
};

pub(super) const ERASED: &str = "from before the student's erasure";
const VOIDED: &str = "voided before it arrived";
const UNNUMBERED: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Admission {
    New,
    Duplicate,
    Conflict,
    Skipped(&'static str),
}

pub(super) fn conflict_reason(student: &str, id: &str) -> String {
    format!(
        "id {id:?} of student {student:?} is already known with another item, time or outcome; \
         give a new response a new id, or void the old one first"
    )
}

pub(super) struct Draft<'a> {
    batch: &'a Batch,
    hashes: &'a Hashes,
    /// The state's number for each of the batch's students and tasks.
    students: Vec<u32>,
    tasks: Vec<u32>,
    new_students: u32,
    new_tasks: u32,
    /// The frame's own responses, which the state does not know yet.
    fresh: Seen,
    /// The batch joins several requests, which may repeat each other even without ids.
    is_live: bool,
    pub frame: Frame,
}

impl<'a> Draft<'a> {
    pub fn new(batch: &'a Batch, hashes: &'a Hashes, is_live: bool) -> Self {
        let (students, tasks) = (vec![UNNUMBERED; batch.students.len()], vec![UNNUMBERED; batch.tasks.len()]);
        let (fresh, frame) = Default::default();
        Self { batch, hashes, students, tasks, new_students: 0, new_tasks: 0, fresh, is_live, frame }
    }

    /// The frame so far. It must be applied before any more is admitted.
    pub fn take_frame(&mut self) -> Frame {
        (self.new_students, self.new_tasks, self.fresh) = (0, 0, Seen::default());
        let capacity = self.frame.bytes.len();
        let frame = std::mem::take(&mut self.frame);
        self.frame.bytes.reserve(capacity);
        frame
    }

    /// The state's number for one of the batch's students, if a row of theirs has been looked at.
    pub fn number(&self, student: u32) -> Option<u32> {
        Some(self.students[student as usize]).filter(|&number| number != UNNUMBERED)
    }

    /// `ordinal` counts the identical id-less rows before this one in its file or request.
    #[inline]
    pub fn admit(&mut self, state: &mut State, index: usize, ordinal: u32) -> Result<Admission> {
        let (row, id) = (self.batch.rows[index], self.batch.id(index).unwrap_or_default());
        if state.catalog.has_erased() && was_erased(state, self.batch.students.get(row.student), id, row.when()) {
            return Ok(Admission::Skipped(ERASED));
        }
        let stored = self.load_student(state, row.student)?;
        let (content, owner) = (self.hashes.content(row), u64::from(row.student));
        if !id.is_empty() {
            match self.match_id(state, stored, owner, id, content)? {
                Match::Duplicate => return Ok(Admission::Duplicate),
                Match::Conflict => return Ok(Admission::Conflict),
                Match::New if state.catalog.is_void_id(id) => return Ok(Admission::Skipped(VOIDED)),
                Match::New => self.fresh.insert(owner, id, content, Standing::Counted),
            }
        } else if let When::Exact(time) = row.when() {
            let fresh = if self.is_live { self.fresh.copies(owner, content) } else { 0 };
            if ordinal < fresh + stored.map_or(Ok(0), |number| stored_copies(state, number, time, content))? {
                return Ok(Admission::Duplicate);
            }
            if self.is_live {
                self.fresh.insert(owner, id, content, Standing::Counted);
            }
        }
        let (student, task) = (self.number_student(state, row.student), self.number_task(state, row.task));
        self.frame.push(Entry::Response { student, answer: Answer::new(task, row.when(), row.correct(), id) });
        Ok(Admission::New)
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
    fn load_student(&mut self, state: &mut State, student: u32) -> Result<Option<u32>> {
        let number = &mut self.students[student as usize];
        if *number == UNNUMBERED {
            *number = state.catalog.students.find(self.batch.students.get(student)).unwrap_or(UNNUMBERED);
        }
        if *number as usize >= state.catalog.students.len() {
            return Ok(None);
        }
        state.cache.load(*number, &state.estimates)?;
        Ok(Some(*number))
    }

    fn match_id(
        &self,
        state: &mut State,
        stored: Option<u32>,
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

    #[inline]
    fn number_student(&mut self, state: &State, student: u32) -> u32 {
        let number = &mut self.students[student as usize];
        if *number == UNNUMBERED {
            *number = state.catalog.students.len() as u32 + self.new_students;
            self.new_students += 1;
            self.frame.push(Entry::Fact(Fact::Student(self.batch.students.get(student))));
        }
        *number
    }

    #[inline]
    fn number_task(&mut self, state: &State, task: u32) -> u32 {
        let number = &mut self.tasks[task as usize];
        if *number == UNNUMBERED {
            let key = self.batch.tasks.get(task);
            *number = state.catalog.task_keys.find(key).unwrap_or_else(|| {
                self.frame.push(Entry::Fact(Fact::Task(key)));
                self.new_tasks += 1;
                state.catalog.task_keys.len() as u32 + self.new_tasks - 1
            });
        }
        *number
    }
}

/// A row of a file with no time cannot show that it came after the erasure, so it is taken to be older.
fn was_erased(state: &State, student: &str, id: &str, when: When) -> bool {
    state.catalog.erased_at(student).is_some_and(|erased_at| {
        (!matches!(when, When::Arrival(_)) && when.time().is_none_or(|time| time <= erased_at))
            || (!id.is_empty() && state.catalog.is_erased_response(student, id))
    })
}

#[inline]
fn stored_copies(state: &mut State, number: u32, time: Time, content: Content) -> Result<u32> {
    if Some(time) > state.cache.peek(number, &state.estimates)?.history.latest {
        return Ok(0);
    }
    Ok(seen(state, number)?.copies(0, content))
}

fn seen(state: &mut State, number: u32) -> Result<&Seen> {
    state.cache.seen(number, |student| {
        let mut seen = Seen::default();
        for answer in student.history.read(number, &state.estimates)?.answers()? {
            seen.insert(0, answer.id, state.catalog.content(&answer), answer.standing());
        }
        Ok(seen)
    })
}
