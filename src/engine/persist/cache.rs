//! The students in memory, within a budget of bytes.

use std::{
    borrow::Cow,
    collections::VecDeque,
    sync::{Arc, Weak},
};

use prefetch_index::prefetch_index;

use super::{history::Student, job::Outgoing};
use crate::{
    store::{Estimates, decode_aligned},
    types::{Id, Result, StudentId, in_parallel},
};

const STUDENTS_PER_READ: usize = 512;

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

    /// One who has yet to reach the store.
    fn leaving(&self) -> Option<Arc<Student>> {
        if let Self::Leaving(student) = self { student.upgrade() } else { None }
    }
}

#[derive(Default)]
struct Slot {
    held: Held,
    bytes: u32,
    recently_used: bool,
    /// Among the changed.
    is_listed: bool,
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
            self.admit(number, Held::Dirty(Box::new(student)));
            self.list_as_changed(number);
        }
    }

    /// Reads a student without changing what is cached, so that any number of threads can.
    pub fn peek(&self, number: StudentId, estimates: &Estimates) -> Result<Cow<'_, Student>> {
        if let Some(student) = self.resident(number) {
            return Ok(Cow::Borrowed(student));
        }
        self.absent(number, estimates).map(|student| Cow::Owned(Arc::unwrap_or_clone(student)))
    }

    /// One who is still on their way out stays shared with their job. A copy, evicted in its turn, would pass for stored.
    fn absent(&self, number: StudentId, estimates: &Estimates) -> Result<Arc<Student>> {
        let stored = || estimates.read_student(number, decode_aligned).map(Arc::new);
        self.slots[number].held.leaving().map_or_else(stored, Ok)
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
        let student = self.absent(number, estimates)?;
        self.admit(number, Held::Clean(student));
        Ok(())
    }

    /// Hears that a student is about to be used, and says whether they have to be brought in.
    pub fn want(&mut self, number: StudentId) -> bool {
        self.slots.get_mut(number.index()).is_some_and(|slot| {
            slot.recently_used = true;
            slot.held.resident().is_none()
        })
    }

    /// About how many more stored students would fit.
    pub fn room(&self, estimates: &Estimates) -> usize {
        const MEMORY_PER_STORED_BYTE: usize = 2;
        let each = MEMORY_PER_STORED_BYTE * estimates.content_bytes() as usize / self.slots.len().max(1);
        self.budget.saturating_sub(self.bytes()) / each.max(1)
    }

    /// Brings in absent students who are about to change, on all cores. The store serves them fastest in order.
    pub fn load_to_change(&mut self, mut students: Vec<StudentId>, estimates: &Estimates) -> Result<()> {
        students.sort_unstable();
        students.dedup();
        let read = |numbers: &&[StudentId]| {
            let leaving =
                |&number: &StudentId| self.slots[number].held.leaving().map(Arc::unwrap_or_clone).map(Box::new);
            estimates.read_students(numbers, numbers.iter().map(leaving).collect(), |record| {
                decode_aligned(record).map(Box::new)
            })
        };
        let records = in_parallel(&students.chunks(STUDENTS_PER_READ).collect::<Vec<_>>(), read)?;
        for (number, student) in students.into_iter().zip(records.into_iter().flatten()) {
            self.admit(number, Held::Dirty(student));
            self.list_as_changed(number);
        }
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
        let changed = std::mem::take(&mut self.changed);
        changed.iter().for_each(|&number| self.slots[number].is_listed = false);
        changed.into_iter().filter_map(|number| self.clean(number)).collect()
    }

    /// Hears that a student will not be needed soon, and returns them if they have to be written.
    pub fn release(&mut self, number: StudentId) -> Option<Outgoing> {
        self.slots[number].recently_used = false;
        self.clean(number)
    }

    /// Evicts, by second chance, until the budget holds. Returns those that have to be written.
    pub fn evict(&mut self) -> Vec<Outgoing> {
        self.evict_among(usize::MAX)
    }

    /// The same, but nobody goes who has been used or wanted since they were last considered.
    pub fn evict_unused(&mut self) -> Vec<Outgoing> {
        self.evict_among(self.residents.len())
    }

    fn evict_among(&mut self, considered: usize) -> Vec<Outgoing> {
        self.forget_departed();
        let (mut outgoing, mut turns) = (Vec::new(), 0..considered);
        while self.bytes + self.reserved > self.budget
            && turns.next().is_some()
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

    fn admit(&mut self, number: StudentId, held: Held) {
        self.slots[number].held = held;
        self.residents.push_back(number);
        self.weigh(number);
    }

    fn mark_dirty(&mut self, number: StudentId) {
        let held = &mut self.slots[number].held;
        let Held::Clean(student) = std::mem::take(held) else { unreachable!("only a clean student is marked") };
        *held = Held::Dirty(Box::new(Arc::unwrap_or_clone(student)));
        self.list_as_changed(number);
    }

    fn list_as_changed(&mut self, number: StudentId) {
        self.dirty_count += 1;
        if !std::mem::replace(&mut self.slots[number].is_listed, true) {
            self.changed.push(number);
        }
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
