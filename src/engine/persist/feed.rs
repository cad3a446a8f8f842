//! Switches and changes of mastery, numbered in one sequence.

use serde::{Deserialize, Serialize};

use crate::{
    model::{Event, MasteryStatus},
    store::{Estimates, PageKey, PagedLog, append, read_all},
    types::{Result, StudentId, Time},
};

const NOTES_PER_PAGE: u64 = 200;

/// A change as stored.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Note {
    pub student: StudentId,
    pub responses: u32,
    pub time: Option<Time>,
    pub kind: NoteKind,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum NoteKind {
    Model(Event),
    Merged { into: StudentId },
    Erased,
}

#[derive(Clone, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Feed {
    log: PagedLog,
    pub epoch: u32,
    /// The number of the last change; the first is 1.
    pub length: u64,
    pub switches: u64,
    pub mastery_gained: u64,
    pub mastery_lost: u64,
}

impl Feed {
    pub fn push(&mut self, note: Note, estimates: &Estimates) {
        match note.kind {
            NoteKind::Model(Event::Switch { .. }) => self.switches += 1,
            NoteKind::Model(Event::Mastery { from, to, .. }) if from != to => {
                self.mastery_gained += u64::from(to == MasteryStatus::Mastered);
                self.mastery_lost += u64::from(from == MasteryStatus::Mastered);
            }
            _ => {}
        }
        self.append(Some(note), estimates);
    }

    /// A copy in which only the `kept` notes are left. Each has the number that it had, so cursors stay good.
    pub fn copied(&self, [old, new]: [&Estimates; 2], is_kept: impl Fn(&Note) -> bool) -> Result<Self> {
        let mut copy = Self { epoch: self.epoch, ..Self::default() };
        self.read(0, self.length, old, |sequence, note| {
            if is_kept(&note) {
                (copy.length + 1..sequence).for_each(|_| copy.append(None, new));
                copy.push(note, new);
            }
        })?;
        (copy.length..self.length).for_each(|_| copy.append(None, new));
        Ok(copy)
    }

    fn append(&mut self, note: Option<Note>, estimates: &Estimates) {
        append(&note, &mut self.log.tail);
        self.length += 1;
        if self.length.is_multiple_of(NOTES_PER_PAGE) {
            self.log.close_page(PageKey::Changes, estimates);
        }
    }

    /// Visits the changes numbered above `after` and up to `last`.
    pub fn read(&self, after: u64, last: u64, estimates: &Estimates, mut visit: impl FnMut(u64, Note)) -> Result<()> {
        for page in after / NOTES_PER_PAGE..last.div_ceil(NOTES_PER_PAGE) {
            let mut bytes = Vec::new();
            if page < u64::from(self.log.pages) {
                estimates.read_page(PageKey::Changes, page as u32, &mut bytes)?;
            } else {
                bytes.clone_from(&self.log.tail);
            }
            let mut sequence = page * NOTES_PER_PAGE;
            read_all(&bytes, |note: Option<Note>| {
                sequence += 1;
                if let Some(note) = note.filter(|_| after < sequence && sequence <= last) {
                    visit(sequence, note);
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
