//! Deciding which responses are new, and writing those into a frame.

use std::ops::Range;

use super::{
    duplicates::{DuplicateIndex, Match},
    index::{Histories, Identity},
    intake::Intake,
};
use crate::{
    store::{Answer, Commit, Entry, Fact, Validity},
    types::{
        Id, Names, PrefixState, Result, Row, StudentId, TaskId, When, comparable_id, is_anonymous, is_known_by_time,
    },
};

const ERASED: &str = "from before the student's erasure";
const VOIDED: &str = "voided before it arrived";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Admission {
    New,
    Duplicate,
    Conflict,
    TooManyLevels,
    Skipped(&'static str),
}

pub(crate) fn conflict_reason(student: &str, id: &str) -> String {
    format!(
        "id {id:?} of student {student:?} is already known with another item, time or outcome; \
         give a new response a new id, or void the old one first"
    )
}

/// One frame in the making. The index must have recorded it before another is begun.
#[derive(Default)]
pub(crate) struct FrameBuilder<'a> {
    pub commit: Commit<'a>,
    /// What the frame holds that the index does not know yet.
    new_students: Names<StudentId>,
    new_tasks: Names<TaskId>,
    fresh: DuplicateIndex,
    /// The frame joins several requests, which may repeat each other even without ids.
    is_joint: bool,
}

impl<'a> FrameBuilder<'a> {
    pub fn joining(requests: usize) -> Self {
        Self { is_joint: requests > 1, ..Self::default() }
    }

    /// The one way in. Adds the new rows among these steps, and tells `decided` of each row by its index.
    pub fn admit(
        &mut self,
        (identity, histories): (&mut Identity, &mut dyn Histories),
        (intake, prefix): (&mut Intake<'a>, &mut PrefixState),
        steps: Range<usize>,
        mut decided: impl FnMut(usize, Admission),
    ) -> Result<()> {
        let batch = intake.batch;
        self.commit.latest.reserve(steps.len() * 5 / 4);
        for step in steps {
            let index = intake.index(step);
            let (row, id) = (batch.rows[index], batch.id(index).unwrap_or_default());
            if is_anonymous(batch, index) {
                if index < intake.known_below {
                    decided(index, Admission::Duplicate);
                    continue;
                }
                intake.new_marks.end += 1;
            }
            let ordinal = is_known_by_time(batch, index)
                .then(|| prefix.ordinal(intake.hashes.row(row), row.when(), !batch.keeps_order));
            let admission = self.identify(identity, histories, intake, (row, id), ordinal.unwrap_or(0))?;
            if admission == Admission::New {
                self.push(identity, intake, row, id);
            }
            decided(index, admission);
        }
        Ok(())
    }

    /// `ordinal` counts the identical id-less rows before this one in its file or request.
    #[inline(always)]
    fn identify(
        &mut self,
        identity: &mut Identity,
        histories: &mut dyn Histories,
        intake: &mut Intake,
        (row, id): (Row, &str),
        ordinal: u32,
    ) -> Result<Admission> {
        let name = || intake.batch.students.get(row.student);
        if identity.tombstones.has_erased()
            && !intake.batch.readmits
            && identity.tombstones.was_erased(name(), id, row.when())
        {
            return Ok(Admission::Skipped(ERASED));
        }
        if !intake.refused.is_empty() && intake.refused.contains(&row.task) {
            return Ok(Admission::TooManyLevels);
        }
        let student = &mut intake.students[row.student];
        *student = student.or_else(|| identity.students.find(name()));
        let known = student.filter(|student| student.index() < identity.students.len());
        let (content, owner) = (intake.hashes.content(row), intake.hashes.student(row));
        if !id.is_empty() {
            let stored = known.map(|student| identity.responses(student, histories)).transpose()?;
            let stored =
                stored.map(|responses| responses.match_id(0, id, content)).filter(|&found| found != Match::New);
            match stored.unwrap_or_else(|| self.fresh.match_id(owner, id, content)) {
                Match::Duplicate => return Ok(Admission::Duplicate),
                Match::Conflict => return Ok(Admission::Conflict),
                Match::New if identity.tombstones.is_void_id(id) || intake.voids.contains(&comparable_id(id)) => {
                    return Ok(Admission::Skipped(VOIDED));
                }
                Match::New => self.fresh.insert(owner, id, content, Validity::Counted),
            }
        } else if let When::Exact(time) = row.when() {
            let fresh = if self.is_joint { self.fresh.copies(owner, content) } else { 0 };
            if ordinal < fresh + known.map_or(Ok(0), |student| identity.copies(student, time, content, histories))? {
                return Ok(Admission::Duplicate);
            }
            if self.is_joint {
                self.fresh.insert(owner, id, content, Validity::Counted);
            }
        }
        Ok(Admission::New)
    }

    #[inline(always)]
    fn push(&mut self, identity: &Identity, intake: &mut Intake<'a>, row: Row, id: &'a str) {
        let (batch, Self { commit, new_students, new_tasks, .. }) = (intake.batch, self);
        let student = *intake.students[row.student].get_or_insert_with(|| {
            number(batch.students.get(row.student), &identity.students, new_students, Fact::Student, commit)
        });
        let task = *intake.tasks[row.task]
            .get_or_insert_with(|| number(batch.tasks.get(row.task), &identity.tasks, new_tasks, Fact::Task, commit));
        commit.push(Entry::Response { student, answer: Answer::new(task, row.when(), row.correct(), id) });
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
