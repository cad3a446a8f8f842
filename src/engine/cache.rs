//! The students in memory, within a budget of bytes.

use std::{
    borrow::Cow,
    collections::VecDeque,
    sync::{Arc, Weak},
};

use super::{history::Student, keeper::Outgoing, seen::Seen};
use crate::{
    Result,
    store::{Estimates, decode},
};

#[derive(Default)]
enum Held {
    #[default]
    Stored,
    /// Shared with the keeper while it is written, and copied only if it changes meanwhile.
    Resident(Arc<Student>),
    /// Evicted. Once the keeper lets go, the record is in the store.
    Leaving(Weak<Student>),
}

#[derive(Default)]
struct Slot {
    held: Held,
    /// Built the first time that a response might be a duplicate.
    seen: Option<Box<Seen>>,
    bytes: u32,
    dirty: bool,
    recently_used: bool,
    /// The generation of the last record sent to the store: 0 if it is an earlier process's, `None` if there is none.
    written_in: Option<u32>,
}

pub(super) struct Cache {
    slots: Vec<Slot>,
    /// The resident students, in the order in which eviction considers them.
    residents: VecDeque<u32>,
    leaving: VecDeque<u32>,
    /// Every dirty student, and some that have been written since.
    changed: Vec<u32>,
    dirty_count: usize,
    bytes: usize,
    budget: usize,
    /// The open generation, into which students are written.
    pub generation: u32,
}

impl Cache {
    /// A cache over a store that holds `students` students.
    pub fn new(students: usize, budget: usize, generation: u32) -> Self {
        let slots = std::iter::repeat_with(|| Slot { written_in: Some(0), ..Slot::default() }).take(students).collect();
        let (residents, leaving) = Default::default();
        Self { slots, residents, leaving, changed: Vec::new(), dirty_count: 0, bytes: 0, budget, generation }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// About how much the next checkpoint has to write.
    pub fn dirty_bytes(&self) -> usize {
        self.bytes / self.residents.len().max(1) * self.dirty_count
    }

    /// Takes the next number, for a new student or for the hole that an erased one left.
    pub fn push(&mut self, student: Option<Student>) {
        let number = self.slots.len() as u32;
        self.slots.push(Slot::default());
        if let Some(student) = student {
            self.admit(number, Arc::new(student));
            self.mark_dirty(number);
        }
    }

    /// Reads a student without changing what is cached, so that any number of threads can.
    pub fn peek(&self, number: u32, estimates: &Estimates) -> Result<Cow<'_, Arc<Student>>> {
        let in_flight = match &self.slots[number as usize].held {
            Held::Resident(student) => return Ok(Cow::Borrowed(student)),
            Held::Leaving(student) => student.upgrade(),
            Held::Stored => None,
        };
        Ok(Cow::Owned(match in_flight {
            Some(student) => student,
            None => Arc::new(estimates.read_student(number, u32::MAX, decode)?),
        }))
    }

    /// Makes a student resident until the next [`Self::evict`].
    #[inline]
    pub fn load(&mut self, number: u32, estimates: &Estimates) -> Result<()> {
        if !matches!(self.slots[number as usize].held, Held::Resident(_)) {
            self.fetch(number, estimates)?;
        }
        Ok(())
    }

    #[cold]
    fn fetch(&mut self, number: u32, estimates: &Estimates) -> Result<()> {
        let student = self.peek(number, estimates)?.into_owned();
        self.admit(number, student);
        Ok(())
    }

    /// Changes a student, and their index of responses if they have one.
    #[inline]
    pub fn update<T>(
        &mut self,
        number: u32,
        estimates: &Estimates,
        change: impl FnOnce(&mut Student, &mut Option<Box<Seen>>) -> T,
    ) -> Result<T> {
        self.load(number, estimates)?;
        self.mark_dirty(number);
        let slot = &mut self.slots[number as usize];
        let Held::Resident(student) = &mut slot.held else { unreachable!("the student was just loaded") };
        let result = change(Arc::make_mut(student), &mut slot.seen);
        self.weigh(number);
        Ok(result)
    }

    /// A resident student's index of responses, made by `build` if there is none.
    #[inline]
    pub fn seen(&mut self, number: u32, build: impl FnOnce(&Student) -> Result<Seen>) -> Result<&Seen> {
        let slot = &mut self.slots[number as usize];
        if let (None, Held::Resident(student)) = (&slot.seen, &slot.held) {
            slot.seen = Some(Box::new(build(student)?));
            self.weigh(number);
        }
        Ok(self.slots[number as usize].seen.as_deref().expect("the student is resident"))
    }

    /// Every changed student, now counted as written.
    pub fn take_dirty(&mut self) -> Vec<Outgoing> {
        let mut changed = std::mem::take(&mut self.changed);
        changed.sort_unstable();
        changed.into_iter().filter_map(|number| self.clean(number)).collect()
    }

    /// Hears that a student will not be needed soon, and returns them if they have to be written.
    pub fn release(&mut self, number: u32) -> Option<Outgoing> {
        self.slots[number as usize].recently_used = false;
        self.clean(number)
    }

    /// Evicts, by second chance, until the budget holds. Returns those that have to be written.
    pub fn evict(&mut self) -> Vec<Outgoing> {
        self.forget_departed();
        let mut outgoing = Vec::new();
        while self.bytes > self.budget
            && let Some(number) = self.residents.pop_front()
        {
            if std::mem::take(&mut self.slots[number as usize].recently_used) {
                self.residents.push_back(number);
                continue;
            }
            outgoing.extend(self.clean(number));
            let slot = &mut self.slots[number as usize];
            if let Held::Resident(student) = &slot.held {
                slot.held = Held::Leaving(Arc::downgrade(student));
            }
            slot.seen = None;
            self.bytes -= std::mem::take(&mut slot.bytes) as usize;
            self.leaving.push_back(number);
        }
        outgoing.sort_unstable_by_key(|outgoing| outgoing.number);
        outgoing
    }

    /// A weak pointer keeps its allocation, so drop those whose students are in the store.
    fn forget_departed(&mut self) {
        while let Some(&number) = self.leaving.front() {
            let held = &mut self.slots[number as usize].held;
            match held {
                Held::Leaving(student) if student.strong_count() > 0 => break,
                Held::Leaving(_) => *held = Held::Stored,
                _ => {}
            }
            self.leaving.pop_front();
        }
    }

    fn admit(&mut self, number: u32, student: Arc<Student>) {
        self.slots[number as usize].held = Held::Resident(student);
        self.residents.push_back(number);
        self.weigh(number);
    }

    #[inline]
    fn mark_dirty(&mut self, number: u32) {
        if !std::mem::replace(&mut self.slots[number as usize].dirty, true) {
            self.changed.push(number);
            self.dirty_count += 1;
        }
    }

    #[inline]
    fn weigh(&mut self, number: u32) {
        let slot = &mut self.slots[number as usize];
        let Held::Resident(student) = &slot.held else { return };
        let bytes = student.bytes() + slot.seen.as_ref().map_or(0, |seen| seen.bytes());
        self.bytes = self.bytes + bytes - slot.bytes as usize;
        (slot.bytes, slot.recently_used) = (bytes as u32, true);
    }

    fn clean(&mut self, number: u32) -> Option<Outgoing> {
        let slot = &mut self.slots[number as usize];
        let (true, Held::Resident(student)) = (std::mem::take(&mut slot.dirty), &slot.held) else { return None };
        self.dirty_count -= 1;
        let supersedes = slot.written_in.replace(self.generation).is_some_and(|last| last != self.generation);
        Some(Outgoing { number, student: Arc::clone(student), supersedes })
    }
}
