//! The students in memory, within a budget of bytes.

use std::{
    borrow::Cow,
    collections::VecDeque,
    sync::{Arc, Weak},
};

use prefetch_index::prefetch_index;

use super::{checkpointer::Outgoing, history::Student};
use crate::{
    store::{Estimates, decode_aligned},
    types::{Id, Result, StudentId, in_parallel},
};

#[derive(Default)]
enum Held {
    #[default]
    Stored,
    /// Changed since it was last written. Nothing else holds it, so a change takes no atomic operation.
    Dirty(Box<Student>),
    /// Shared with the checkpointer while it is written, and copied only if it changes meanwhile.
    Clean(Arc<Student>),
    /// Evicted. Once the checkpointer lets go, the record is in the store.
    Leaving(Weak<Student>),
}

impl Held {
    #[inline(always)]
    fn resident(&self) -> Option<&Student> {
        match self {
            Self::Dirty(student) => Some(student),
            Self::Clean(student) => Some(student),
            Self::Stored | Self::Leaving(_) => None,
        }
    }
}

#[derive(Default)]
struct Slot {
    held: Held,
    bytes: u32,
    recently_used: bool,
    /// The generation of the last record sent to the store: 0 if it is an earlier process's, `None` if there is none.
    written_in: Option<u32>,
}

pub(crate) struct Cache {
    slots: Vec<Slot>,
    /// The resident students, in the order in which eviction considers them.
    residents: VecDeque<StudentId>,
    leaving: VecDeque<StudentId>,
    /// Every dirty student, and some that have been written since.
    changed: Vec<StudentId>,
    dirty_count: usize,
    bytes: usize,
    pub budget: usize,
    /// The part of the budget that the identity index takes.
    pub reserved: usize,
    /// The open generation, into which students are written.
    pub generation: u32,
}

impl Cache {
    /// A cache over a store that holds `students` students.
    pub fn new(students: usize, budget: usize, generation: u32) -> Self {
        let slots = std::iter::repeat_with(|| Slot { written_in: Some(0), ..Slot::default() }).take(students).collect();
        let (residents, leaving) = Default::default();
        Self {
            slots,
            residents,
            leaving,
            changed: Vec::new(),
            dirty_count: 0,
            bytes: 0,
            budget,
            reserved: 0,
            generation,
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes + self.reserved
    }

    pub fn holds_everybody(&self) -> bool {
        self.residents.len() == self.slots.len()
    }

    /// About how much the next checkpoint has to write.
    pub fn dirty_bytes(&self) -> usize {
        self.bytes / self.residents.len().max(1) * self.dirty_count
    }

    /// Takes the next number, for a new student or for the hole that an erased one left.
    pub fn push(&mut self, student: Option<Student>) {
        let number = StudentId::at(self.slots.len());
        self.slots.push(Slot::default());
        if let Some(student) = student {
            self.admit(number, student);
            self.mark_dirty(number);
        }
    }

    /// Reads a student without changing what is cached, so that any number of threads can.
    pub fn peek(&self, number: StudentId, estimates: &Estimates) -> Result<Cow<'_, Student>> {
        let held = &self.slots[number].held;
        Ok(match (held.resident(), held) {
            (Some(student), _) => Cow::Borrowed(student),
            (_, Held::Leaving(student)) if let Some(student) = student.upgrade() => {
                Cow::Owned(Arc::unwrap_or_clone(student))
            }
            _ => Cow::Owned(decode_aligned(&estimates.read_student(number)?)?),
        })
    }

    #[inline(always)]
    pub fn resident(&self, number: StudentId) -> Option<&Student> {
        self.slots.get(number.index())?.held.resident()
    }

    #[inline(always)]
    pub fn prefetch(&self, number: StudentId) {
        prefetch_index(&self.slots, number.index());
    }

    /// Makes a student resident until the next [`Self::evict`].
    #[inline]
    pub fn load(&mut self, number: StudentId, estimates: &Estimates) -> Result<&Student> {
        if self.resident(number).is_none() {
            self.fetch(number, estimates)?;
        }
        Ok(self.resident(number).expect("the student was just fetched"))
    }

    #[cold]
    fn fetch(&mut self, number: StudentId, estimates: &Estimates) -> Result<()> {
        let student = self.peek(number, estimates)?.into_owned();
        self.admit(number, student);
        Ok(())
    }

    /// Brings in as many of these students as there is room for, the first first. sled serves them fastest in order.
    pub fn preload(&mut self, mut students: Vec<StudentId>, estimates: &Estimates) -> Result<()> {
        const MEMORY_PER_STORED_BYTE: usize = 2;
        let each = MEMORY_PER_STORED_BYTE * estimates.content_bytes() as usize / self.slots.len().max(1);
        students.truncate(self.budget.saturating_sub(self.bytes()) / each.max(1));
        students.sort_unstable();
        let read = |numbers: &&[StudentId]| {
            numbers.iter().map(|&number| self.peek(number, estimates).map(Cow::into_owned)).collect::<Result<Vec<_>>>()
        };
        let records = in_parallel(&students.chunks(512).collect::<Vec<_>>(), read)?;
        students
            .into_iter()
            .zip(records.into_iter().flatten())
            .for_each(|(number, student)| self.admit(number, student));
        Ok(())
    }

    /// Changes a student.
    #[inline]
    pub fn update<T>(
        &mut self,
        number: StudentId,
        estimates: &Estimates,
        change: impl FnOnce(&mut Student) -> T,
    ) -> Result<T> {
        if !matches!(self.slots[number].held, Held::Dirty(_)) {
            self.load(number, estimates)?;
            self.mark_dirty(number);
        }
        let slot = &mut self.slots[number];
        let Held::Dirty(student) = &mut slot.held else { unreachable!("the student was just loaded") };
        let result = change(student);
        self.weigh(number);
        Ok(result)
    }

    /// Every changed student, now counted as written.
    pub fn take_dirty(&mut self) -> Vec<Outgoing> {
        let mut changed = std::mem::take(&mut self.changed);
        changed.sort_unstable();
        changed.into_iter().filter_map(|number| self.clean(number)).collect()
    }

    /// Hears that a student will not be needed soon, and returns them if they have to be written.
    pub fn release(&mut self, number: StudentId) -> Option<Outgoing> {
        self.slots[number].recently_used = false;
        self.clean(number)
    }

    /// Evicts, by second chance, until the budget holds. Returns those that have to be written.
    pub fn evict(&mut self) -> Vec<Outgoing> {
        self.forget_departed();
        let mut outgoing = Vec::new();
        while self.bytes + self.reserved > self.budget
            && let Some(number) = self.residents.pop_front()
        {
            if std::mem::take(&mut self.slots[number].recently_used) {
                self.residents.push_back(number);
                continue;
            }
            outgoing.extend(self.clean(number));
            let slot = &mut self.slots[number];
            if let Held::Clean(student) = &slot.held {
                slot.held = Held::Leaving(Arc::downgrade(student));
            }
            self.bytes -= std::mem::take(&mut slot.bytes) as usize;
            self.leaving.push_back(number);
        }
        outgoing.sort_unstable_by_key(|outgoing| outgoing.number);
        outgoing
    }

    /// A weak pointer keeps its allocation, so drop those whose students are in the store.
    fn forget_departed(&mut self) {
        while let Some(&number) = self.leaving.front() {
            let held = &mut self.slots[number].held;
            match held {
                Held::Leaving(student) if student.strong_count() > 0 => break,
                Held::Leaving(_) => *held = Held::Stored,
                _ => {}
            }
            self.leaving.pop_front();
        }
    }

    fn admit(&mut self, number: StudentId, student: Student) {
        self.slots[number].held = Held::Clean(Arc::new(student));
        self.residents.push_back(number);
        self.weigh(number);
    }

    fn mark_dirty(&mut self, number: StudentId) {
        let held = &mut self.slots[number].held;
        *held = match std::mem::take(held) {
            Held::Clean(student) => {
                self.changed.push(number);
                self.dirty_count += 1;
                Held::Dirty(Box::new(Arc::unwrap_or_clone(student)))
            }
            other => other,
        };
    }

    #[inline]
    fn weigh(&mut self, number: StudentId) {
        let slot = &mut self.slots[number];
        let Some(student) = slot.held.resident() else { return };
        let bytes = student.bytes();
        self.bytes = self.bytes + bytes - slot.bytes as usize;
        (slot.bytes, slot.recently_used) = (bytes as u32, true);
    }

    fn clean(&mut self, number: StudentId) -> Option<Outgoing> {
        let slot = &mut self.slots[number];
        let student = match std::mem::take(&mut slot.held) {
            Held::Dirty(student) => Arc::from(student),
            other => {
                slot.held = other;
                return None;
            }
        };
        slot.held = Held::Clean(Arc::clone(&student));
        self.dirty_count -= 1;
        let supersedes = slot.written_in.replace(self.generation).is_some_and(|last| last != self.generation);
        Some(Outgoing { number, student, supersedes })
    }
}
