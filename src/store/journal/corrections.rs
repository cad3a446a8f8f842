//! Reading the journal with each response as it finally stands.

use hashbrown::{HashMap, HashSet};

use super::{
    entry::{Answer, Entry, Fact, Validity, read_frame},
    file::JournalFile,
    frames::Position,
};
use crate::types::{Result, StudentId, When};

/// Visits each response up to `end` that still counts there.
pub(crate) fn scan_counted(
    journal: &JournalFile,
    end: Position,
    mut visit: impl FnMut(StudentId, &Answer) -> Result<()>,
) -> Result<()> {
    scan_corrected(journal, end, |entry| match entry {
        Entry::Response { student, answer } if answer.validity() == Validity::Counted => visit(student, &answer),
        _ => Ok(()),
    })
}

/// Visits each entry up to `end`, with voids and amendments worked into their responses, and none of a student who
/// has been merged into another or erased.
pub(crate) fn scan_corrected(
    journal: &JournalFile,
    end: Position,
    mut visit: impl FnMut(Entry) -> Result<()>,
) -> Result<()> {
    let (corrections, gone) = find_corrections(journal, end)?;
    let mut met: HashMap<StudentId, u32> = corrections.keys().map(|&(student, _)| (student, 0)).collect();
    journal.scan(journal.start(), end, |frame, _| {
        read_frame(frame, |entry| match entry {
            Entry::Void { .. } | Entry::Amendment { .. } => Ok(()),
            _ if !gone.is_empty() && entry.student().is_some_and(|student| gone.contains(&student)) => Ok(()),
            Entry::Response { student, mut answer } if let Some(nth) = met.get_mut(&student) => {
                if let Some(Correction { validity, when, id }) = corrections.get(&(student, *nth)) {
                    answer.set_validity(validity.unwrap_or(answer.validity()));
                    answer.amend(&Answer::new(answer.task, when.unwrap_or(When::Unknown), answer.correct(), id));
                }
                *nth += 1;
                visit(Entry::Response { student, answer })
            }
            other => visit(other),
        })
    })
}

#[derive(Default)]
struct Correction {
    validity: Option<Validity>,
    when: Option<When>,
    id: Box<str>,
}

type Corrections = HashMap<(StudentId, u32), Correction>;

fn find_corrections(journal: &JournalFile, end: Position) -> Result<(Corrections, HashSet<StudentId>)> {
    let (mut corrections, mut gone) = (Corrections::new(), HashSet::new());
    journal.scan(journal.start(), end, |frame, _| {
        read_frame(frame, |entry| {
            match entry {
                Entry::Void { student, nth, validity } => {
                    corrections.entry((student, nth)).or_default().validity = Some(validity)
                }
                Entry::Amendment { student, nth, answer } => {
                    let correction = corrections.entry((student, nth)).or_default();
                    correction.when = Some(answer.when()).filter(|&when| when != When::Unknown).or(correction.when);
                    if !answer.id.is_empty() {
                        correction.id = answer.id.into();
                    }
                }
                Entry::Fact(Fact::Merge { from: student, .. } | Fact::Erasure { student, .. }) => {
                    _ = gone.insert(student)
                }
                _ => {}
            }
            Ok(())
        })
    })?;
    Ok((corrections, gone))
}
