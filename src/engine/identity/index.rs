//! The identity index: all that is needed to tell a new response from a known one, as of the journal's end.

use std::collections::VecDeque;

use super::{
    known::{Extent, Known, KnownResponses},
    marks::Marks,
    tombstones::Tombstones,
};
use crate::{
    store::{Answer, Entry, Fact, read_all, read_frame},
    types::{Names, Result, StudentId, TaskId, item_hash},
};

/// Students' earlier responses. The index asks for them once, and then follows the journal by itself.
pub(crate) trait Histories {
    fn extent(&mut self, student: StudentId) -> Result<Extent>;

    fn answers(&mut self, student: StudentId, visit: &mut dyn FnMut(&Answer)) -> Result<()>;
}

/// A way to the index. Other writers may come between two turns.
pub(crate) trait Access {
    fn turn(&mut self, work: &mut dyn FnMut(&mut Identity, &mut dyn Histories) -> Result<()>) -> Result<()>;
}

#[derive(Default)]
struct KnownStudent {
    extent: Option<Extent>,
    /// Read the first time that a response might repeat one of them.
    responses: Option<Box<KnownResponses>>,
    is_listed: bool,
}

#[derive(Default)]
pub(crate) struct Identity {
    pub students: Names<StudentId>,
    pub tasks: Names<TaskId>,
    pub marks: Marks,
    pub tombstones: Tombstones,
    item_hashes: Vec<u64>,
    known: Vec<KnownStudent>,
    /// The students whose responses are indexed, from the first to be dropped.
    indexed: VecDeque<StudentId>,
    indexed_bytes: usize,
}

impl Identity {
    /// The index of a journal that holds these facts.
    pub fn from_facts(facts: &[u8]) -> Result<Self> {
        let mut identity = Self::default();
        read_all(facts, |fact| {
            identity.learn(fact);
            Ok(())
        })?;
        identity.known.fill_with(KnownStudent::default);
        Ok(identity)
    }

    /// Follows an entry into the journal.
    #[inline]
    pub fn record(&mut self, entry: &Entry) {
        match *entry {
            Entry::Response { student, ref answer } => {
                self.known[student].extent.iter_mut().for_each(|extent| extent.add(answer.when()));
                self.change(student, answer, KnownResponses::push);
            }
            Entry::Amendment { student, nth, ref answer } => {
                let extent = self.known[student].extent.iter_mut();
                extent.for_each(|extent| extent.reach = extent.reach.max(answer.when().last_moment()));
                self.change(student, answer, |responses, known| responses.amend(nth, known));
            }
            Entry::Fact(fact) => self.learn(fact),
            Entry::Void { student, .. } => self.forget_responses(student),
            _ => {}
        }
    }

    #[inline]
    fn change(&mut self, student: StudentId, answer: &Answer, change: impl FnOnce(&mut KnownResponses, Known)) {
        if let Some(responses) = &mut self.known[student].responses {
            self.indexed_bytes -= responses.bytes();
            change(responses, Known::new(answer, self.item_hashes[answer.task]));
            self.indexed_bytes += responses.bytes();
        }
    }

    pub fn record_frame(&mut self, frame: &[u8]) -> Result<()> {
        read_frame(frame, |entry| {
            self.record(&entry);
            Ok(())
        })
    }

    fn learn(&mut self, fact: Fact) {
        match fact {
            Fact::Student(name) => {
                self.students.push(name);
                self.known.push(KnownStudent { extent: Some(Extent::default()), ..KnownStudent::default() });
            }
            Fact::Task(key) => {
                self.tasks.push(key);
                self.item_hashes.push(item_hash(key));
            }
            Fact::Merge { from, .. } => self.forget_responses(from),
            Fact::Erasure { student, .. } => {
                self.students.forget(student);
                self.forget_responses(student);
            }
            Fact::Marks { file, head, from, marks } => self.marks.write(file, head, from, marks),
            other => self.tombstones.learn(other),
        }
    }

    /// Drops students' indexed responses until they fit `budget`, and returns the bytes that they still take.
    pub fn trim(&mut self, budget: usize) -> usize {
        while self.indexed_bytes > budget
            && let Some(student) = self.indexed.pop_front()
        {
            self.known[student].is_listed = false;
            self.forget_responses(student);
        }
        self.indexed_bytes
    }

    pub fn item_hash(&self, task: TaskId) -> u64 {
        self.item_hashes[task]
    }

    pub(super) fn forget_responses(&mut self, student: StudentId) {
        self.indexed_bytes -= self.known[student].responses.take().map_or(0, |responses| responses.bytes());
    }

    #[inline]
    pub(super) fn extent(&mut self, student: StudentId, histories: &mut dyn Histories) -> Result<Extent> {
        match &mut self.known[student].extent {
            Some(extent) => Ok(*extent),
            absent => Ok(*absent.insert(histories.extent(student)?)),
        }
    }

    pub(super) fn read_responses(&mut self, student: StudentId, histories: &mut dyn Histories) -> Result<()> {
        if self.known[student].responses.is_none() {
            let mut responses = KnownResponses::default();
            histories
                .answers(student, &mut |answer| responses.push(Known::new(answer, self.item_hashes[answer.task])))?;
            if !std::mem::replace(&mut self.known[student].is_listed, true) {
                self.indexed.push_back(student);
            }
            self.indexed_bytes += responses.bytes();
            self.known[student].responses = Some(Box::new(responses));
        }
        Ok(())
    }

    /// Those that [`Self::read_responses`] has read.
    pub(super) fn responses(&self, student: StudentId) -> Option<&KnownResponses> {
        self.known[student].responses.as_deref()
    }
}
