//! Writing the new rows of judged batches into a frame.

use std::ops::Range;

use super::{
    index::{Histories, Identity},
    intake::{Admission, Intake},
};
use crate::{
    store::{Answer, Entry, Fact},
    types::{Claims, Id, Names, Result, StudentId, TaskId},
};

/// One frame in the making. The index must have recorded it before another is begun.
#[derive(Default)]
pub(crate) struct FrameBuilder<'a> {
    pub entries: Vec<Entry<'a>>,
    /// The students whose last new row of a long file it holds.
    pub finished: Vec<StudentId>,
    /// What the frame holds that the index does not know yet.
    new_students: Names<StudentId>,
    new_tasks: Names<TaskId>,
}

impl<'a> FrameBuilder<'a> {
    /// The one way in. Adds the rows at these steps that are new, or that amend a response.
    pub fn add(
        &mut self,
        identity: &Identity,
        intake: &mut Intake<'a>,
        steps: Range<usize>,
        mut claims: Option<&mut Claims>,
    ) {
        let (batch, Self { entries, finished, new_students, new_tasks }) = (intake.batch, self);
        if intake.last_new.is_empty() {
            intake.find_last_new();
        }
        entries.reserve(steps.len() * 5 / 4);
        for step in steps {
            let index = intake.index(step);
            let (row, amendment) = (batch.rows[index], intake.amendments.get(&(index as u32)).copied());
            intake.listing.rows += u64::from(batch.is_bare(index));
            intake.gone_in.get_mut(index).into_iter().for_each(|gone_in| *gone_in = true);
            if intake.admissions[index] != Admission::New && amendment.is_none() {
                continue;
            }
            let student = *intake.students[row.student].get_or_insert_with(|| {
                number(batch.students.get(row.student), &identity.students, new_students, Fact::Student, entries)
            });
            if let Some((nth, amended)) = amendment {
                let answer = Answer::new(
                    TaskId::default(),
                    amended.when(),
                    amended.correct,
                    batch.id(index).unwrap_or_default(),
                );
                entries.push(Entry::Amendment { student, nth, answer });
                continue;
            }
            let task = *intake.tasks[row.task].get_or_insert_with(|| {
                number(batch.tasks.get(row.task), &identity.tasks, new_tasks, Fact::Task, entries)
            });
            let mut answer = intake.answer(index, task, intake.lengths[row.student]);
            let is_last = intake.last_new[row.student] == index as u32;
            finished.extend((is_last && intake.is_long()).then_some(student));
            answer.set_ends_delivery(batch.ends_delivery.get(index).copied().unwrap_or(is_last));
            entries.push(Entry::Response { student, answer });
            if let Some(claims) = &mut claims {
                claims.students.entry(student).or_default().insert(intake.lengths[row.student]);
            }
            intake.lengths[row.student] += 1;
        }
    }
}

impl Intake<'_> {
    /// Brings the rows at these steps up to date with the live responses that have come since they were judged.
    pub fn catch_up(
        &mut self,
        (identity, histories): (&mut Identity, &mut dyn Histories),
        steps: Range<usize>,
        mut claims: Option<&mut Claims>,
    ) -> Result<()> {
        let mut is_checked = vec![false; self.students.len()];
        for step in steps {
            let student = self.batch.rows[self.index(step)].student;
            if !std::mem::replace(&mut is_checked[student], true)
                && let Some(number) =
                    self.students[student].or_else(|| identity.students.find(self.batch.students.get(student)))
                && identity.extent(number, histories)?.length != self.lengths[student]
            {
                let paired = self.recheck((identity, histories), student)?;
                if let Some(own) = claims.as_mut().map(|claims| claims.students.entry(number).or_default()) {
                    paired.into_iter().for_each(|nth| own.insert(nth));
                }
            }
        }
        Ok(())
    }

    pub(super) fn find_last_new(&mut self) {
        self.last_new = vec![u32::MAX; self.students.len()];
        for step in 0..self.admissions.len() {
            let index = self.index(step);
            if self.admissions[index] == Admission::New {
                self.last_new[self.batch.rows[index].student] = index as u32;
            }
        }
    }
}

/// A name's number, which the frame gives it if it has none.
fn number<'n, I: Id>(
    name: &'n str,
    known: &Names<I>,
    new: &mut Names<I>,
    fact: fn(&'n str) -> Fact<'n>,
    entries: &mut Vec<Entry<'n>>,
) -> I {
    known.find(name).unwrap_or_else(|| {
        let among_new = new.find(name).unwrap_or_else(|| {
            entries.push(Entry::Fact(fact(name)));
            new.push(name)
        });
        I::at(known.len() + among_new.index())
    })
}
