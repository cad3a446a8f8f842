//! Responses from files, journaled and learned slice by slice.

use crate::{
    engine::{
        Engine,
        identity::{Admission, FrameBuilder, Numbering, PrefixMatch, conflict_reason},
        state::{Applied, Catalog, SLICE, State},
    },
    store::{Commit, Entry},
    types::{
        BadRow, Batch, Error, Hashes, Ingested, Invalid, Log, Marks, PrefixState, Result, StudentId, Summary, TaskName,
        is_anonymous, is_known_by_time,
    },
};

/// Follows an ingest as it goes.
pub(super) trait Follower {
    fn applied(&mut self, _catalog: &Catalog, _applied: &Applied) {}

    fn wants_mastery(&self) -> bool {
        false
    }

    /// Called between slices, with no lock held.
    fn passed(&mut self, _rows: usize) -> Result<()> {
        Ok(())
    }
}

impl Follower for () {}

impl Engine {
    /// Takes a newly read part of a file. `bookmark` is journaled with the last of its rows. They are durable on
    /// return, unless the caller `seals_later`, as it may to share one sync among many small files.
    pub(crate) fn ingest(
        &self,
        log: Log,
        prefix: &mut PrefixState,
        bookmark: Option<(u64, Vec<u8>)>,
        seals_later: bool,
    ) -> Result<Ingested> {
        self.ingest_followed(log, prefix, bookmark, seals_later, &mut ())
    }

    /// Makes durable all that has been ingested.
    pub(crate) fn seal(&self) -> Result<()> {
        self.writer()?.seal()
    }

    /// Each file's last bookmark.
    pub(crate) fn bookmarks(&self) -> std::collections::HashMap<u64, Vec<u8>> {
        self.inner.state.read().metadata.bookmarks.clone().into_iter().collect()
    }

    pub(super) fn ingest_followed(
        &self,
        log: Log,
        prefix: &mut PrefixState,
        bookmark: Option<(u64, Vec<u8>)>,
        seals_later: bool,
        follower: &mut impl Follower,
    ) -> Result<Ingested> {
        self.adopt_levels(log.batch.tasks.iter())?;
        let _one_file_at_a_time = self.inner.ingesting.lock();
        let hashes = Hashes::of(&log.batch);
        let marks = prefix.mark(&log.batch, &hashes);
        let prefix_match = self.inner.state.read().catalog.prefixes.place(&marks);
        let (file, known_marks) = match prefix_match {
            _ if marks.marks.is_empty() => (0, 0),
            PrefixMatch::Continues { file, known } => (file, known),
            PrefixMatch::Mistaken => return Ok(Ingested::Reread),
            PrefixMatch::Edited(common) => return Err(edited_copy(&log.name, common)),
        };
        let voided = self.void_everywhere(&log.voids)?;
        let summary = Summary { skipped: log.skipped.clone(), voided, ..Summary::default() };
        let mut pass =
            FileWalk::new(&log, &hashes, prefix, Marking { marks: &marks, file, written: known_marks }, summary);

        let (rows, slice) = (log.batch.rows.len(), pass.slice_length());
        for start in (0..rows.max(1)).step_by(slice) {
            let end = rows.min(start + slice);
            let mut writer = self.writer()?;
            writer.prepare(|state| pass.load_students(state, start..end))?;
            let mut commit = pass.admit(&mut writer.state(), start..end)?;
            commit.wants_mastery = follower.wants_mastery();
            if let (true, Some((file, place))) = (end == rows, &bookmark) {
                commit.push(Entry::Bookmark { file: *file, place });
            }
            let observer = |catalog: &Catalog, applied: &Applied| {
                pass.summary.untagged += u64::from(catalog.tasks[applied.task].nodes.len() == 1);
                follower.applied(catalog, applied);
            };
            if rows <= slice && seals_later {
                writer.commit_unsynced(commit, observer)?;
            } else if rows <= slice {
                writer.commit(commit, observer)?;
            } else {
                writer.commit_unsynced(commit, observer)?;
                pass.release_finished(&mut writer.state(), start / slice);
                if end == rows {
                    writer.seal()?;
                }
            }
            drop(writer);
            follower.passed(end - start)?;
        }
        Ok(Ingested::Done(pass.summary))
    }
}

fn edited_copy(name: &str, common: usize) -> Error {
    Invalid::EditedCopy(common).error(format!(
        "{name:?} repeats the first {common} rows of a file read before, then differs. Its rows have neither an id \
         nor a time of day, so new rows cannot be told from edited ones; put the new rows in a file of their own, \
         or add an `id` or `time` column"
    ))
}

struct Marking<'a> {
    marks: &'a Marks,
    file: u32,
    /// The prefix index holds this many of them.
    written: usize,
}

/// One walk over a file's rows, in the order in which they are applied.
struct FileWalk<'a> {
    log: &'a Log,
    hashes: &'a Hashes,
    prefix: &'a mut PrefixState,
    order: Option<Vec<u32>>,
    marking: Marking<'a>,
    /// Anonymous rows before this index of the batch have been read before.
    known_below: usize,
    /// The batch's students by the slice that holds their last row.
    finishing: Vec<Vec<StudentId>>,
    numbering: Numbering<'a>,
    summary: Summary,
}

impl<'a> FileWalk<'a> {
    fn new(
        log: &'a Log,
        hashes: &'a Hashes,
        prefix: &'a mut PrefixState,
        marking: Marking<'a>,
        summary: Summary,
    ) -> Self {
        let batch = &log.batch;
        let mut anonymous = (0..batch.rows.len()).filter(|&index| is_anonymous(batch, index));
        let known_below =
            marking.written.checked_sub(1).and_then(|last| anonymous.nth(last)).map_or(0, |index| index + 1);
        let (order, numbering) = (batch.time_order(), Numbering::new(batch, hashes));
        let mut pass =
            Self { log, hashes, prefix, order, marking, known_below, finishing: Vec::new(), numbering, summary };
        if batch.rows.len() > SLICE {
            pass.finishing = pass.students_by_last_slice();
        }
        pass
    }

    fn batch(&self) -> &'a Batch {
        &self.log.batch
    }

    #[inline]
    fn index(&self, step: usize) -> usize {
        self.order.as_ref().map_or(step, |order| order[step] as usize)
    }

    /// The prefix index can only record a file's beginning, so anonymous rows applied out of order go in all at once.
    fn slice_length(&self) -> usize {
        let anonymous = self.order.iter().flatten().filter(|&&index| is_anonymous(self.batch(), index as usize));
        if self.marking.marks.marks.is_empty() || anonymous.is_sorted() { SLICE } else { self.batch().rows.len() }
    }

    fn students_by_last_slice(&self) -> Vec<Vec<StudentId>> {
        let rows = &self.batch().rows;
        let mut last_slice = vec![0; self.batch().students.len()];
        (0..rows.len()).for_each(|step| last_slice[rows[self.index(step)].student] = (step / SLICE) as u32);
        let mut finishing = vec![Vec::new(); rows.len().div_ceil(SLICE)];
        last_slice
            .into_iter()
            .zip((0..).map(StudentId))
            .for_each(|(slice, student)| finishing[slice as usize].push(student));
        finishing
    }

    /// Reads what the rows will need of the store. It changes nothing, so it can be tried again after a repair.
    fn load_students(&mut self, state: &mut State, steps: std::ops::Range<usize>) -> Result<()> {
        for step in steps.take(SLICE) {
            let index = self.index(step);
            if index >= self.known_below {
                self.numbering.load(state, index)?;
            }
        }
        Ok(())
    }

    fn admit(&mut self, state: &mut State, steps: std::ops::Range<usize>) -> Result<Commit<'a>> {
        let (batch, marks_before, first, mut frame) =
            (self.batch(), self.marking.written, steps.start, FrameBuilder::new(false));
        frame.commit.latest.reserve(steps.len().min(SLICE) * 5 / 4);
        for step in steps {
            let index = self.index(step);
            if is_anonymous(batch, index) {
                if index < self.known_below {
                    self.summary.duplicates += 1;
                    continue;
                }
                self.marking.written += 1;
            }
            if step > first && step % SLICE == 0 {
                state.trim();
            }
            let ordinal = if is_known_by_time(batch, index) { self.ordinal(step) } else { 0 };
            match frame.admit(state, &mut self.numbering, index, ordinal)? {
                Admission::New => self.summary.applied += 1,
                Admission::Duplicate => self.summary.duplicates += 1,
                Admission::Skipped(reason) => *self.summary.skipped.entry(reason.into()).or_default() += 1,
                Admission::Conflict => self.summary.conflicts.push(self.conflict(index)),
            }
        }
        let Marking { marks, file, written } = self.marking;
        if written > marks_before {
            frame.commit.push(Entry::Fact(marks.fact(file, marks_before..written)));
        }
        Ok(frame.commit)
    }

    #[inline]
    fn ordinal(&mut self, step: usize) -> u32 {
        let row = self.batch().rows[self.index(step)];
        self.prefix.ordinal(self.hashes.row(row), row.when(), !self.batch().keeps_order)
    }

    /// Students with no more rows to come are stored now, beside the learning, instead of after it.
    fn release_finished(&self, state: &mut State, slice: usize) {
        let numbers = self.finishing[slice].iter().filter_map(|&student| self.numbering.student(student));
        let finished = numbers.filter_map(|number| state.cache.release(number)).collect();
        state.write_back(finished);
    }

    fn conflict(&self, index: usize) -> BadRow {
        let (batch, row) = (self.batch(), self.batch().rows[index]);
        let (student, id) = (batch.students.get(row.student), batch.id(index).unwrap_or_default());
        let item = TaskName::item_of(batch.tasks.get(row.task));
        let text = serde_json::json!({
            "student": student, "item": item, "time": row.when().time(), "correct": row.correct(), "id": id,
        });
        BadRow {
            file: self.log.name.clone(),
            line: batch.line(index),
            reason: conflict_reason(student, id),
            row: text.to_string(),
        }
    }
}
