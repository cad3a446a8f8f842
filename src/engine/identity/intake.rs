//! One batch on its way in, from a file or a request: the order of its rows, and what is known of them beforehand.

use std::{borrow::Cow, ops::Range};

use hashbrown::HashSet;
use parking_lot::Mutex;

use super::{index::Identity, prefix_index::PrefixMatch};
use crate::{
    store::Fact,
    types::{
        Batch, Error, Hashes, Invalid, Log, Marks, PrefixState, Result, StudentId, Submission, TaskId, comparable_id,
        is_anonymous,
    },
};

pub(crate) struct Intake<'a> {
    pub(super) batch: &'a Batch,
    pub(super) hashes: Hashes,
    /// The state's ids for the batch's students and tasks, found as they are needed.
    pub(super) students: Vec<Option<StudentId>>,
    pub(super) tasks: Vec<Option<TaskId>>,
    /// Ids that will be void once the batch is in.
    pub(super) voids: HashSet<Cow<'a, str>>,
    /// The batch's tasks that bring too many levels.
    pub(super) refused: HashSet<TaskId>,
    /// Anonymous rows before this index of the batch have been read before.
    pub(super) known_below: usize,
    /// The marks of the anonymous rows that the prefix index holds, up to those that have been admitted.
    pub(super) new_marks: Range<usize>,
    marks: Marks,
    /// The file's number in the prefix index.
    file: u32,
    order: Option<Vec<u32>>,
}

impl<'a> Intake<'a> {
    fn new(batch: &'a Batch) -> Self {
        let (students, tasks) = (vec![None; batch.students.len()], vec![None; batch.tasks.len()]);
        let (voids, refused, known_below, new_marks, marks, file, order) = Default::default();
        Self {
            batch,
            hashes: Hashes::of(batch),
            students,
            tasks,
            voids,
            refused,
            known_below,
            new_marks,
            marks,
            file,
            order,
        }
    }

    /// A request goes in as it came, and continues nothing.
    pub fn of_request(submission: &'a Submission, refused: &HashSet<&str>) -> Self {
        let refused = refused.iter().filter_map(|key| submission.batch.tasks.find(key)).collect();
        Self { refused, voids: submission.voids().map(comparable_id).collect(), ..Self::new(&submission.batch) }
    }

    /// A part of a file goes in time order. `None` if its earlier part turns out to have been taken for another file's.
    pub fn of_file(log: &'a Log, prefix: &mut PrefixState, identity: &Mutex<Identity>) -> Result<Option<Self>> {
        let (batch, intake) = (&log.batch, Self::new(&log.batch));
        let marks = prefix.mark(batch, &intake.hashes);
        let placed = identity.lock().prefixes.place(&marks);
        let (file, known) = match placed {
            _ if marks.marks.is_empty() => (0, 0),
            PrefixMatch::Continues { file, known } => (file, known),
            PrefixMatch::Mistaken => return Ok(None),
            PrefixMatch::Edited(common) => return Err(edited_copy(&log.name, common)),
        };
        let mut anonymous = (0..batch.rows.len()).filter(|&index| is_anonymous(batch, index));
        let known_below = known.checked_sub(1).and_then(|last| anonymous.nth(last)).map_or(0, |index| index + 1);
        Ok(Some(Self { known_below, new_marks: known..known, marks, file, order: batch.time_order(), ..intake }))
    }

    /// The index of the row that goes in at this step.
    #[inline]
    pub fn index(&self, step: usize) -> usize {
        self.order.as_ref().map_or(step, |order| order[step] as usize)
    }

    /// The prefix index can only record a file's beginning, so anonymous rows that go in out of order go all at once.
    pub fn is_indivisible(&self) -> bool {
        let anonymous = self.order.iter().flatten().filter(|&&index| is_anonymous(self.batch, index as usize));
        !self.marks.marks.is_empty() && !anonymous.is_sorted()
    }

    /// The state's id for one of the batch's students, if a row of theirs has been looked at.
    pub fn student(&self, student: StudentId) -> Option<StudentId> {
        self.students[student]
    }

    /// The fact that records a file's anonymous rows admitted since the last call.
    pub fn take_marks(&mut self) -> Option<Fact<'_>> {
        let taken = self.new_marks.clone();
        self.new_marks.start = taken.end;
        (!taken.is_empty()).then(|| self.marks.fact(self.file, taken))
    }
}

fn edited_copy(name: &str, common: usize) -> Error {
    Invalid::EditedCopy(common).error(format!(
        "{name:?} repeats the first {common} rows of a file read before, then differs. Its rows have neither an id \
         nor a time of day, so new rows cannot be told from edited ones; put the new rows in a file of their own, \
         or add an `id` or `time` column"
    ))
}
