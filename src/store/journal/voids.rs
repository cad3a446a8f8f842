//! Reading the journal with each response at its final validity.

use hashbrown::HashMap;

use super::{
    entry::{Answer, Entry, Validity, read_frame},
    file::JournalFile,
    frames::Position,
};
use crate::types::{Result, StudentId};

/// Visits each response up to `end` that still counts there.
pub(crate) fn scan_counted(
    journal: &JournalFile,
    end: Position,
    mut visit: impl FnMut(StudentId, &Answer) -> Result<()>,
) -> Result<()> {
    let mut voids = Voids::find(journal, end)?;
    journal.scan(journal.start(), end, |frame, _| {
        read_frame(frame, |entry| {
            let Entry::Response { student, mut answer } = entry else { return Ok(()) };
            voids.mark_next(student, &mut answer);
            if answer.validity() == Validity::Counted { visit(student, &answer) } else { Ok(()) }
        })
    })
}

/// A journal's voids, to be matched with their responses on a second pass.
#[derive(Default)]
pub(crate) struct Voids {
    validities: HashMap<(StudentId, u32), Validity>,
    /// For each student with a void, how many of their responses the pass has met.
    met: HashMap<StudentId, u32>,
}

impl Voids {
    pub fn find(journal: &JournalFile, end: Position) -> Result<Self> {
        let mut voids = Self::default();
        journal.scan(journal.start(), end, |frame, _| {
            read_frame(frame, |entry| {
                if let Entry::Void { student, nth, validity } = entry {
                    voids.validities.insert((student, nth), validity);
                    voids.met.insert(student, 0);
                }
                Ok(())
            })
        })?;
        Ok(voids)
    }

    pub fn contains(&self, student: StudentId, nth: u32) -> bool {
        self.validities.contains_key(&(student, nth))
    }

    /// Gives the student's next answer its final validity.
    #[inline]
    pub fn mark_next(&mut self, student: StudentId, answer: &mut Answer) {
        if let Some(nth) = self.met.get_mut(&student) {
            self.validities.get(&(student, *nth)).into_iter().for_each(|&validity| answer.set_validity(validity));
            *nth += 1;
        }
    }
}
