//! The identity index: all that is needed to tell a new response from a known one, as of the journal's end.

use std::collections::VecDeque;

use super::{duplicates::DuplicateIndex, prefix_index::PrefixIndex, tombstones::Tombstones};
use crate::{
    store::{Answer, Entry, Fact, read_all, read_frame},
    types::{Content, Names, Result, StudentId, TaskId, Time, item_hash},
};

/// Students' earlier responses. The index asks for them once, and then follows the journal by itself.
pub(crate) trait Histories {
    /// The latest time among them.
    fn latest(&mut self, student: StudentId) -> Result<Option<Time>>;

    fn answers(&mut self, student: StudentId, visit: &mut dyn FnMut(&Answer)) -> Result<()>;
}

const NO_TIME: Time = Time(i64::MIN);
/// Later than any time, so that new responses leave it standing.
const NOT_READ: Time = Time(i64::MAX);

struct KnownStudent {
    /// A response after this is no duplicate.
    latest: Time,
    /// Built the first time that a response might be one.
    responses: Option<Box<DuplicateIndex>>,
}

#[derive(Default)]
pub(crate) struct Identity {
    pub students: Names<StudentId>,
    pub tasks: Names<TaskId>,
    pub prefixes: PrefixIndex,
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
        identity.known.iter_mut().for_each(|student| student.latest = NOT_READ);
        Ok(identity)
    }

    /// Follows an entry into the journal.
    #[inline]
    pub fn record(&mut self, entry: &Entry) {
        match *entry {
            Entry::Response { student, ref answer } => {
                let known = &mut self.known[student];
                known.latest = known.latest.max(answer.when().time().unwrap_or(NO_TIME));
                if let Some(responses) = &mut known.responses {
                    self.indexed_bytes -= responses.bytes();
                    responses.insert(0, answer.id, answer.content(self.item_hashes[answer.task]), answer.validity());
                    self.indexed_bytes += responses.bytes();
                }
            }
            Entry::Fact(fact) => self.learn(fact),
            Entry::Void { student, .. } => self.forget_responses(student),
            _ => {}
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
                self.known.push(KnownStudent { latest: NO_TIME, responses: None });
            }
            Fact::Task(key) => {
                self.tasks.push(key);
                self.item_hashes.push(item_hash(key));
            }
            Fact::Marks { file, head, from, marks } => self.prefixes.write(file, head, from, marks),
            Fact::Salt(salt) => self.tombstones.salt = salt,
            Fact::ErasedStudent { name, at } => _ = self.tombstones.students.insert(name, at),
            Fact::ErasedResponse(digest) => _ = self.tombstones.responses.insert(digest),
            Fact::VoidId(digest) => _ = self.tombstones.void_ids.insert(digest),
            Fact::Settings(_) | Fact::Parameters(_) => {}
        }
    }

    /// Drops students' indexed responses until they fit `budget`, and returns the bytes that they still take.
    pub fn trim(&mut self, budget: usize) -> usize {
        while self.indexed_bytes > budget
            && let Some(student) = self.indexed.pop_front()
        {
            self.forget_responses(student);
        }
        self.indexed_bytes
    }

    fn forget_responses(&mut self, student: StudentId) {
        self.indexed_bytes -= self.known[student].responses.take().map_or(0, |responses| responses.bytes());
    }

    /// How many of a student's responses without an id have this content, whose time is `time`.
    #[inline]
    pub(super) fn copies(
        &mut self,
        student: StudentId,
        time: Time,
        content: Content,
        histories: &mut dyn Histories,
    ) -> Result<u32> {
        let latest = &mut self.known[student].latest;
        if *latest == NOT_READ {
            *latest = histories.latest(student)?.unwrap_or(NO_TIME);
        }
        if time > *latest { Ok(0) } else { Ok(self.responses(student, histories)?.copies(0, content)) }
    }

    pub(super) fn responses(&mut self, student: StudentId, histories: &mut dyn Histories) -> Result<&DuplicateIndex> {
        match &mut self.known[student].responses {
            Some(responses) => Ok(responses),
            absent => {
                let mut responses = DuplicateIndex::default();
                histories.answers(student, &mut |answer| {
                    responses.insert(0, answer.id, answer.content(self.item_hashes[answer.task]), answer.validity());
                })?;
                self.indexed.push_back(student);
                self.indexed_bytes += responses.bytes();
                Ok(absent.insert(Box::new(responses)))
            }
        }
    }
}
