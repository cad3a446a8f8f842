//! What the journal's frames hold. The order of variants and fields is the stored format.

use serde::{Deserialize, Serialize, Serializer};

use crate::{
    model::Decision,
    store::{
        codec::{append, from_bytes, read_all},
        random::random_bytes,
    },
    types::{Listing, Result, StudentId, TaskId, Time, When},
};

/// A salted hash that stands in for something erased.
pub(crate) type SaltedHash = [u8; 16];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Entry<'a> {
    Response {
        student: StudentId,
        #[serde(borrow)]
        answer: Answer<'a>,
    },
    Fact(#[serde(borrow)] Fact<'a>),
    /// Takes back the student's `nth` response, from 0.
    Void {
        student: StudentId,
        nth: u32,
        validity: Validity,
    },
    Pin {
        student: StudentId,
        level: Option<&'a str>,
    },
    Freeze(bool),
    ResetItem(&'a str),
    /// How far a source has read one part of its input, in bytes that only that source understands. With none, the
    /// key is forgotten.
    SourcePosition {
        key: u64,
        position: &'a [u8],
    },
    Epoch(u32),
    /// The student's `nth` response has come again with an id or a finer time, which it has from now on.
    Amendment {
        student: StudentId,
        nth: u32,
        #[serde(borrow)]
        answer: Answer<'a>,
    },
    Listing {
        key: u64,
        listing: Listing,
    },
    Decision {
        student: StudentId,
        decision: Decision,
        /// Each one's level and name, all joined by NUL.
        nodes: &'a str,
        /// Its place in time, if a merge has moved it here. Otherwise it follows all the student's responses so far.
        after: Option<Time>,
    },
}

impl Entry<'_> {
    /// The student whose record it changes.
    #[inline]
    pub fn student(&self) -> Option<StudentId> {
        match *self {
            Self::Response { student, .. }
            | Self::Void { student, .. }
            | Self::Amendment { student, .. }
            | Self::Decision { student, .. }
            | Self::Pin { student, .. } => Some(student),
            _ => None,
        }
    }

    /// The last student who must have been named before it.
    pub fn last_student(&self) -> Result<Option<StudentId>> {
        Ok(match *self {
            Self::Fact(Fact::Merge { from, into }) => Some(from.max(into)),
            Self::Fact(Fact::Erasure { student, .. }) => Some(student),
            Self::Fact(Fact::Class(bytes)) => from_bytes::<StoredClass>(bytes)?.students.into_iter().max(),
            _ => self.student(),
        })
    }
}

/// What is never estimated or overwritten, and so is kept beside the estimates just as it was journaled.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Fact<'a> {
    /// Numbers the next student. The name of an erased one is empty.
    Student(&'a str),
    /// Numbers the next task.
    Task(&'a str),
    Salt([u8; 16]),
    Settings(#[serde(serialize_with = "in_one_copy")] &'a [u8]),
    Parameters(#[serde(serialize_with = "in_one_copy")] &'a [u8]),
    /// Only in format 1: replaces a known file's marks from `from` on.
    Marks {
        file: u32,
        head: u64,
        from: u64,
        #[serde(serialize_with = "in_one_copy")]
        marks: &'a [u8],
    },
    ErasedStudent {
        name: SaltedHash,
        at: Time,
    },
    ErasedResponse(SaltedHash),
    /// An id that is void whichever student it comes with, and whenever.
    VoidId(SaltedHash),
    /// More of an erased student, whose items are among the [`Self::ErasedResponse`]s.
    ErasedHistory {
        name: SaltedHash,
        latest: Option<Time>,
        had_only_ids: bool,
    },
    /// Later settings, whose skills table is told by how it differs from the last.
    SettingsEdit(#[serde(serialize_with = "in_one_copy")] &'a [u8]),
    /// All that `from` had has just been journaled again for `into`, as moved. Their name now means `into`.
    Merge {
        from: StudentId,
        into: StudentId,
    },
    /// The student is gone. Their name and entries stay in the journal until it is next copied without them.
    Erasure {
        student: StudentId,
        name: SaltedHash,
    },
    /// A [`StoredClass`], in place of any of its name.
    Class(#[serde(serialize_with = "in_one_copy")] &'a [u8]),
    ClassRemoved(&'a str),
    /// The partition of a topic that the state is a replica of from now on, or none.
    Membership(#[serde(serialize_with = "in_one_copy")] &'a [u8]),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredClass {
    pub name: String,
    /// Erased ones stay, as bare numbers, so that the class's followers hear of the erasure.
    pub students: Vec<StudentId>,
    pub token: Option<String>,
}

fn in_one_copy<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

/// Whether a response counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Validity {
    Counted,
    /// It does not count, but is remembered so that a retry does not bring it back.
    Voided,
    /// It was read from a line that turned out to be unfinished, and is as if never sent.
    Retracted,
}

/// What stands in for the id and the time of a file's row that has neither.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Provenance {
    /// Its file's; see [`Listing`].
    pub origin: u32,
    /// In its file it stood just before the response that its student gave so many earlier, as a mended row does.
    pub ahead_of: u32,
}

impl Provenance {
    #[inline]
    pub fn to_bits(self) -> i64 {
        i64::from(self.ahead_of.min(1 << 28)) << 32 | i64::from(self.origin)
    }

    pub fn from_bits(bits: i64) -> Self {
        Self { origin: bits as u32, ahead_of: (bits >> 32) as u32 }
    }
}

/// One response, without its student.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Answer<'a> {
    pub task: TaskId,
    /// From the lowest bit: the outcome, two bits of the kind of time, two for the validity, the
    /// kind's third, [`Self::ends_delivery`] and [`Self::is_moved`].
    flags: u8,
    /// Stored as the difference from the answer before, which is short. Without a time, the [`Provenance`].
    milliseconds: i64,
    /// Empty for none.
    pub id: &'a str,
}

impl<'a> Answer<'a> {
    #[inline]
    pub fn new(task: TaskId, when: When, correct: bool, id: &'a str) -> Self {
        let (kind, milliseconds) = when.to_parts();
        Self { task, flags: u8::from(correct) | (kind & 3) << 1 | (kind & 4) << 3, milliseconds, id }
    }

    #[inline]
    pub fn correct(&self) -> bool {
        self.flags & 1 == 1
    }

    #[inline]
    pub fn when(&self) -> When {
        When::from_parts(self.flags >> 1 & 3 | self.flags >> 3 & 4, self.milliseconds)
    }

    /// Where an answer with no time came from.
    pub fn provenance(&self) -> Provenance {
        Provenance::from_bits(if self.when() == When::Unknown { self.milliseconds } else { 0 })
    }

    #[inline]
    pub fn set_provenance(&mut self, provenance: Provenance) {
        self.milliseconds = provenance.to_bits();
    }

    /// It was its student's last of a request or file, after which any late ones are put in their places.
    #[inline]
    pub fn ends_delivery(&self) -> bool {
        self.flags & 1 << 6 != 0
    }

    #[inline]
    pub fn set_ends_delivery(&mut self, ends: bool) {
        self.flags = self.flags & !(1 << 6) | u8::from(ends) << 6;
    }

    /// A merge has brought it from another student, under whose name the items have learned it already.
    #[inline]
    pub fn is_moved(&self) -> bool {
        self.flags & 1 << 7 != 0
    }

    pub fn set_moved(&mut self, is_moved: bool) {
        self.flags = self.flags & !(1 << 7) | u8::from(is_moved) << 7;
    }

    /// What it is put in order by. A moved arrival is out of order by no fault of the clock.
    #[inline]
    pub fn ordering(&self) -> When {
        match self.when() {
            When::Arrival(time) if self.is_moved() => When::exactly(time),
            when => when,
        }
    }

    /// Takes the id and the time of an [`Entry::Amendment`], where that has them.
    pub fn amend(&mut self, other: &Self) {
        const KIND: u8 = 0b10_0110;
        if other.when() != When::Unknown {
            (self.flags, self.milliseconds) = (self.flags & !KIND | other.flags & KIND, other.milliseconds);
        }
        if !other.id.is_empty() {
            self.id = other.id;
        }
    }

    #[inline]
    pub fn validity(&self) -> Validity {
        match self.flags >> 3 & 3 {
            0 => Validity::Counted,
            1 => Validity::Voided,
            _ => Validity::Retracted,
        }
    }

    pub fn set_validity(&mut self, validity: Validity) {
        self.flags = self.flags & !(3 << 3) | (validity as u8) << 3;
    }

    /// To the stored form, moving `clock` on.
    #[inline]
    pub fn make_relative(&mut self, clock: &mut i64) {
        self.milliseconds -= std::mem::replace(clock, self.milliseconds);
    }

    /// From the stored form, moving `clock` on.
    #[inline]
    pub fn make_absolute(&mut self, clock: &mut i64) {
        *clock += self.milliseconds;
        self.milliseconds = *clock;
    }
}

/// Entries on their way into one frame of the journal.
#[derive(Default)]
pub(crate) struct Frame {
    pub bytes: Vec<u8>,
    clock: i64,
}

impl Frame {
    pub fn of<'a>(entries: impl IntoIterator<Item = Entry<'a>>) -> Self {
        let mut frame = Self::default();
        frame.extend(entries);
        frame
    }

    pub fn extend<'a>(&mut self, entries: impl IntoIterator<Item = Entry<'a>>) {
        entries.into_iter().for_each(|entry| self.push(entry));
    }

    #[inline]
    pub fn push(&mut self, mut entry: Entry) {
        if let Entry::Response { answer, .. } = &mut entry {
            answer.make_relative(&mut self.clock);
        }
        append(&entry, &mut self.bytes);
    }
}

/// A frame that is to be applied as soon as it is journaled.
#[derive(Default)]
pub(crate) struct Commit<'a> {
    pub entries: Vec<Entry<'a>>,
    /// Whoever observes its responses wants their predictions' `mastery`, which takes time.
    pub wants_mastery: bool,
}

/// Visits the entries of one frame.
#[inline]
pub(crate) fn read_frame<'a>(bytes: &'a [u8], mut visit: impl FnMut(Entry<'a>) -> Result<()>) -> Result<()> {
    let mut clock = 0;
    read_all(bytes, |mut entry: Entry| {
        if let Entry::Response { answer, .. } = &mut entry {
            answer.make_absolute(&mut clock);
        }
        visit(entry)
    })
}

/// Epochs are random, so that two histories that part ways never share one.
pub(crate) fn new_epoch() -> Result<Entry<'static>> {
    Ok(Entry::Epoch(u32::from_le_bytes(random_bytes()?).max(1)))
}
