//! Responses from files, journaled and learned slice by slice.

use super::{core::Core, writer::Writer};
use crate::{
    engine::{
        identity::{Admission, FrameBuilder, Intake, conflict_reason},
        state::{Applied, Catalog, SLICE},
    },
    store::{Answer, Commit, Entry, Validity},
    types::{
        BadRow, Batch, Continuation, Hashes, Id, Ingested, Log, PrefixState, Result, StudentId, Summary, TaskName,
        is_anonymous, item_hash,
    },
};

/// Follows an ingest as it goes.
pub(crate) trait Follower {
    fn applied(&mut self, _catalog: &Catalog, _applied: &Applied) {}

    fn wants_mastery(&self) -> bool {
        false
    }

    /// Called between slices, with no lock held.
    fn passed(&mut self, _rows: usize) {}
}

impl Follower for () {}

impl Core {
    /// Takes a file, or a newly read part of one. Live requests are let in between its slices.
    pub fn ingest(&self, log: &Log, from: Continuation, follower: &mut impl Follower) -> Result<Ingested> {
        let Continuation { prefix, position, syncs_later } = from;
        let _one_file_at_a_time = self.lock_ingesting()?;
        let Some(mut intake) = Intake::of_file(log, prefix, &self.identity)? else { return Ok(Ingested::Reread) };
        let voided = self.void_everywhere(&log.voids)?;
        let mut summary = Summary { skipped: log.skipped.clone(), voided, ..Summary::default() };
        let (rows, slice) = (log.len(), if intake.is_indivisible() { log.len() } else { SLICE });
        let finishing = if rows > slice { students_by_last_slice(&log.batch, &intake) } else { Vec::new() };

        let mut is_last_new = false;
        for start in (0..rows.max(1)).step_by(slice) {
            let (end, mut writer, mut frame) = (rows.min(start + slice), Writer::wait(self)?, FrameBuilder::default());
            for first in (start..end).step_by(SLICE) {
                if first > start {
                    writer.trim();
                }
                let decided = |index, admission| {
                    is_last_new |= index + 1 == rows && admission == Admission::New;
                    count(&mut summary, log, index, admission)
                };
                writer.admit(&mut frame, (&mut intake, prefix), first..end.min(first + SLICE), decided)?;
            }
            let mut commit = Commit { wants_mastery: follower.wants_mastery(), ..frame.commit };
            commit.latest.extend(intake.take_marks().map(Entry::Fact));
            let last = position.as_ref().filter(|_| end == rows);
            commit.latest.extend(last.map(|last| Entry::SourcePosition { key: last.key, position: &last.bytes }));
            let observer = |catalog: &Catalog, applied: &Applied| {
                summary.untagged += u64::from(catalog.tasks[applied.task].nodes.len() == 1);
                follower.applied(catalog, applied);
            };
            if rows <= slice && !syncs_later {
                writer.commit(commit, observer)?;
            } else {
                writer.commit_unsynced(commit, observer)?;
            }
            if let Some(finished) = finishing.get(start / slice) {
                writer.state().store_early(finished.iter().filter_map(|&student| intake.student(student)));
                if end == rows {
                    writer.sync()?;
                }
            }
            drop(writer);
            follower.passed(end - start);
        }
        Ok(Ingested::Done { summary, is_last_new })
    }

    /// Forgets the last row of `log`, a whole file, whose line has turned out to be unfinished.
    pub fn retract_last(&self, log: &Log) -> Result<()> {
        let batch = &log.batch;
        let Some(index) = batch.rows.len().checked_sub(1) else { return Ok(()) };
        let _one_file_at_a_time = self.lock_ingesting()?;
        let (hashes, row) = (Hashes::of(batch), batch.rows[index]);
        let marks = PrefixState::once().mark(batch, &hashes);
        let mut also = None;
        if is_anonymous(batch, index) {
            let Some(file) = self.identity.lock().prefixes.find(&marks) else { return Ok(()) };
            also = Some(Entry::Fact(marks.fact(file, marks.marks.len() - 1..marks.marks.len() - 1)));
        }
        let matching = |catalog: &Catalog, answer: &Answer| {
            answer.id == batch.id(index).unwrap_or_default()
                && answer.content(item_hash(catalog.task_keys.get(answer.task))).hash(0) == hashes.content(row).hash(0)
        };
        Writer::wait(self)?.take_back(batch.students.get(row.student), Validity::Retracted, also, matching).map(drop)
    }
}

/// The batch's students by the slice that holds their last row.
fn students_by_last_slice(batch: &Batch, intake: &Intake) -> Vec<Vec<StudentId>> {
    let mut last_slice = vec![0; batch.students.len()];
    (0..batch.rows.len()).for_each(|step| last_slice[batch.rows[intake.index(step)].student] = (step / SLICE) as u32);
    let mut finishing = vec![Vec::new(); batch.rows.len().div_ceil(SLICE)];
    StudentId::all(last_slice.len()).for_each(|student| finishing[last_slice[student] as usize].push(student));
    finishing
}

#[inline]
fn count(summary: &mut Summary, log: &Log, index: usize, admission: Admission) {
    match admission {
        Admission::New => summary.applied += 1,
        Admission::Duplicate => summary.duplicates += 1,
        Admission::Skipped(reason) => *summary.skipped.entry(reason.into()).or_default() += 1,
        Admission::TooManyLevels => unreachable!("such a file is refused whole"),
        Admission::Conflict => summary.conflicts.push(conflict(log, index)),
    }
}

fn conflict(log: &Log, index: usize) -> BadRow {
    let (batch, row) = (&log.batch, log.batch.rows[index]);
    let (student, id) = (batch.students.get(row.student), batch.id(index).unwrap_or_default());
    let item = TaskName::item_of(batch.tasks.get(row.task));
    let text = serde_json::json!({
        "student": student, "item": item, "time": row.when().time(), "correct": row.correct(), "id": id,
    });
    BadRow {
        file: log.name.clone(),
        line: batch.line(index),
        reason: conflict_reason(student, id),
        row: text.to_string(),
        student: Some(student.into()),
    }
}
