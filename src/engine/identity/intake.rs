//! One batch on its way in, from a file or a request: the order of its rows, and what is to become of each.

use std::{borrow::Cow, cell::OnceCell};

use hashbrown::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    by_time::vagueness,
    known::{Known, Numbered, Unjournaled},
};
use crate::{
    store::{Answer, Provenance},
    types::{
        Batch, Id, Listing, Log, MessageLog, Outcome, StudentId, Submission, TaskId, TaskName, When, comparable_id,
        item_hash,
    },
};

/// So many rows are judged in one turn at the index.
pub(super) const ROWS_PER_TURN: usize = 16_384;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Admission {
    New,
    Duplicate,
    /// Its id is known with other content.
    IdTaken,
    /// It is known with the other outcome.
    Regraded,
    TooManyLevels,
    Erased,
    Voided,
    /// Another row of a request that goes in whole or not at all conflicts.
    BesideConflict,
}

impl Admission {
    pub fn is_conflict(self) -> bool {
        matches!(self, Self::IdTaken | Self::Regraded)
    }

    pub fn outcome(self) -> Outcome {
        match self {
            Self::New => Outcome::Applied,
            Self::Duplicate => Outcome::Duplicate,
            Self::IdTaken | Self::Regraded => Outcome::Conflict,
            Self::TooManyLevels => Outcome::Rejected,
            Self::Erased | Self::Voided | Self::BesideConflict => Outcome::Skipped,
        }
    }

    pub fn skip_reason(self) -> Option<&'static str> {
        match self {
            Self::Erased => Some("from before the student's erasure"),
            Self::Voided => Some("voided before it arrived"),
            Self::BesideConflict => Some("another response of the request conflicts"),
            _ => None,
        }
    }
}

pub(crate) struct Intake<'a> {
    pub batch: &'a Batch,
    /// Unless it is a request.
    pub(super) log: Option<&'a Log>,
    /// By the rows' indices.
    pub admissions: Vec<Admission>,
    /// The rows that say more than the responses that they repeat: the index, and that response's number and new form.
    pub(super) amendments: HashMap<u32, Numbered>,
    /// The new rows with neither id nor time that stand before a repeated one: the index, and that response's number.
    pub(super) insertions: HashMap<u32, u32>,
    /// The state's ids for the batch's students and tasks, found as they are needed.
    pub(super) students: Vec<Option<StudentId>>,
    pub(super) tasks: Vec<Option<TaskId>>,
    /// For each of the batch's students, how many responses they have that its rows have been compared with or are.
    pub(super) lengths: Vec<u32>,
    /// Its rows with neither id nor time, as far as they have gone in.
    pub listing: Listing,
    /// Ids that will be void once the batch is in.
    pub(super) voids: HashSet<Cow<'a, str>>,
    /// Its rows are taken even if they are from before their student's erasure.
    pub(super) readmits: bool,
    /// Our own clock may be asked whether an erasure was dated by a stray one.
    pub has_clock: bool,
    item_hashes: Vec<u64>,
    order: Option<Vec<u32>>,
    by_student: OnceCell<Grouping>,
    /// Whether each row has been put in a frame. Only a file has these.
    pub(super) gone_in: Vec<bool>,
    /// The index of each student's last new row.
    pub(super) last_new: Vec<u32>,
}

/// Each student's rows in the order in which they go in, one student after another.
pub(super) struct Grouping {
    indices: Vec<u32>,
    ends: Vec<u32>,
}

impl<'a> Intake<'a> {
    fn new(batch: &'a Batch) -> Self {
        Self {
            batch,
            log: None,
            admissions: vec![Admission::New; batch.rows.len()],
            amendments: HashMap::new(),
            insertions: HashMap::new(),
            students: vec![None; batch.students.len()],
            tasks: vec![None; batch.tasks.len()],
            lengths: vec![0; batch.students.len()],
            listing: Listing::default(),
            voids: HashSet::new(),
            readmits: false,
            has_clock: true,
            item_hashes: batch.tasks.iter().map(item_hash).collect(),
            order: None,
            by_student: OnceCell::new(),
            gone_in: Vec::new(),
            last_new: Vec::new(),
        }
    }

    /// A request goes in as it came. The `refused` tasks bring too many levels.
    pub fn of_request(submission: &'a Submission, refused: &HashSet<&str>) -> Self {
        let (batch, voids) = (&submission.batch, submission.voids().map(comparable_id).collect());
        let mut intake = Self { voids, ..Self::new(batch) };
        for (row, admission) in batch.rows.iter().zip(&mut intake.admissions).filter(|_| !refused.is_empty()) {
            if refused.contains(batch.tasks.get(row.task)) {
                *admission = Admission::TooManyLevels;
            }
        }
        intake
    }

    /// The rows of messages go in as they came. They are not to be judged together.
    pub fn of_messages(messages: &'a MessageLog) -> Self {
        Self {
            voids: messages.log.voids.iter().map(|id| comparable_id(id)).collect(),
            ..Self::new(&messages.log.batch)
        }
    }

    /// After a rebuild, which numbers the tasks anew.
    pub fn forget_task_numbers(&mut self) {
        self.tasks.fill(None);
    }

    /// A file goes in time order.
    pub fn of_file(log: &'a Log) -> Self {
        let voids = log.voids.iter().map(|id| comparable_id(id)).collect();
        Self {
            log: Some(log),
            voids,
            gone_in: vec![false; log.len()],
            order: log.batch.time_order(),
            ..Self::new(&log.batch)
        }
    }

    /// The same, but an export of one student alone moves them in, even if they have been erased.
    pub fn of_replayed(log: &'a Log) -> Self {
        Self { readmits: log.is_export && log.batch.students.len() == 1, ..Self::of_file(log) }
    }

    /// Whether it is a file that takes several turns, with live responses let in between.
    pub fn is_long(&self) -> bool {
        self.log.is_some() && self.admissions.len() > ROWS_PER_TURN
    }

    /// The index of the row that goes in at this step.
    #[inline]
    pub fn index(&self, step: usize) -> usize {
        self.order.as_ref().map_or(step, |order| order[step] as usize)
    }

    pub(super) fn rows_of(&self, student: StudentId) -> impl Iterator<Item = Numbered> {
        let Grouping { indices, ends } = self.grouping();
        let start = student.index().checked_sub(1).map_or(0, |before| ends[before]);
        indices[start as usize..ends[student] as usize].iter().map(|&index| (index, self.known(index as usize, 0)))
    }

    pub(super) fn grouping(&self) -> &Grouping {
        self.by_student.get_or_init(|| self.group())
    }

    fn group(&self) -> Grouping {
        let (rows, mut ends) = (&self.batch.rows, vec![0; self.batch.students.len()]);
        rows.iter().for_each(|row| ends[row.student] += 1);
        ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
        let mut indices = vec![0; rows.len()];
        for index in (0..rows.len()).map(|step| self.index(step)) {
            let end: &mut u32 = &mut ends[rows[index].student];
            indices[*end as usize] = index as u32;
            *end += 1;
        }
        Grouping { indices, ends }
    }

    #[inline]
    fn known(&self, index: usize, nth: u32) -> Known {
        let task = self.batch.rows[index].task;
        Known::new(&self.answer(index, task, nth), self.item_hashes[task])
    }

    /// A row as it would be stored, as its student's `nth` response.
    #[inline(always)]
    pub(super) fn answer(&self, index: usize, task: TaskId, nth: u32) -> Answer<'a> {
        let (row, id) = (self.batch.rows[index], self.batch.id(index).unwrap_or_default());
        let mut answer = Answer::new(task, row.when(), row.correct(), id);
        if row.when() == When::Unknown && id.is_empty() {
            let ahead_of = self.insertions.get(&(index as u32)).map_or(0, |&next| nth.saturating_sub(next));
            answer.set_provenance(Provenance { origin: self.listing.origin, ahead_of });
        }
        answer
    }

    pub(super) fn has_gone_in(&self, index: u32) -> bool {
        self.gone_in[index as usize]
    }

    pub(super) fn student_hash(&self, student: StudentId) -> u64 {
        xxh3_64(self.batch.students.get(student).as_bytes())
    }

    /// A repeat that says more than the stored response amends it, so that no other row can pass for it.
    pub(super) fn amend(&mut self, (index, row): Numbered, (nth, stored): Numbered) {
        // Where times are vague, an id may belong to another response just like this one. It then must not fix a time.
        let is_finer = vagueness(row.when()) < vagueness(stored.when())
            && Some(stored.when()) != row.when().time().map(When::Arrival);
        let is_open = self.log.is_some_and(|log| log.ends_in_open_row && index as usize + 1 == log.len());
        if row.correct == stored.correct && stored.id == 0 && (is_finer || row.id != 0) && !is_open {
            self.amendments.insert(index, (nth, if is_finer { stored.amended(row) } else { stored.with_id(row.id) }));
        }
    }

    /// The listing that a file has once all of it is in.
    pub fn whole_listing(&self) -> Listing {
        Listing {
            rows: (0..self.admissions.len()).filter(|&index| self.batch.is_bare(index)).count() as u64,
            ..self.listing
        }
    }

    /// For a request that goes in whole or not at all.
    pub fn refuse_beside_conflict(&mut self) {
        if self.admissions.iter().any(|admission| admission.is_conflict()) {
            let others = self.admissions.iter_mut().filter(|admission| !admission.is_conflict());
            others.for_each(|admission| *admission = Admission::BesideConflict);
            self.amendments.clear();
        }
    }

    /// Lets the batches after this one be compared with it before it is journaled.
    pub fn add_to(&self, pending: &mut Unjournaled) {
        for student in StudentId::all(self.students.len()) {
            let (responses, mut nth) =
                (pending.0.entry(self.student_hash(student)).or_default(), self.lengths[student]);
            for (index, _) in self.rows_of(student) {
                if self.admissions[index as usize] == Admission::New {
                    responses.push((nth, self.known(index as usize, nth)), false);
                    nth += 1;
                } else if let Some(&amended) = self.amendments.get(&index) {
                    responses.push(amended, true);
                }
            }
        }
    }

    /// The cause and the remedy for a row that conflicts.
    pub fn conflict_reason(&self, index: usize) -> String {
        let (batch, row) = (self.batch, self.batch.rows[index]);
        let (student, item) = (batch.students.get(row.student), TaskName::item_of(batch.tasks.get(row.task)));
        match self.admissions[index] {
            Admission::IdTaken => format!(
                "id {:?} of student {student:?} is already known with another item, time or outcome; \
                 give a new response a new id, or void the old one first",
                batch.id(index).unwrap_or_default()
            ),
            _ => format!(
                "this response of student {student:?} to {item:?} is already known with the other outcome, which stands; \
                 to regrade it, send the old outcome again with an id, and void that first"
            ),
        }
    }
}
