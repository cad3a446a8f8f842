//! The second half of an erasure: the state is copied without the students, and takes the old one's place.

use hashbrown::HashSet;
use rkyv::util::AlignedVec;

use super::{
    journal::{Editor, JournalRewrite},
    rewriter::Rewriter,
};
use crate::{
    engine::{
        persist::{Manifest, NoteKind},
        state::State,
        write::Core,
    },
    store::{Checkpoint, Entry, Estimates, Fact, Frame, PageKey, PagedLog, append, decode, encode},
    types::{Error, Result, StudentId},
};

impl Rewriter<'_> {
    /// Does nothing unless some erased student is still in the files.
    pub fn scrub(&self) -> Result<()> {
        let erased: HashSet<StudentId> = self.core.state.read().catalog.students.unscrubbed().iter().copied().collect();
        if erased.is_empty() {
            return Ok(());
        }
        let attempt = || self.rewrite(|rewrite| self.rewrite_without(rewrite, &erased));
        match attempt() {
            Err(Error::Damaged(cause)) => self.writer()?.replace_estimates(&cause).and_then(|()| attempt()),
            outcome => outcome,
        }
    }

    /// The students were gone by the checkpoint, so all that comes after it is learned just as the old state learned
    /// it, and the feed is the same.
    fn rewrite_without(&self, mut rewrite: JournalRewrite, erased: &HashSet<StudentId>) -> Result<()> {
        let mut scrubber = Scrubber { erased, students_met: 0, facts: PagedLog::default() };
        let (retention, checkpoint) = self.retained_checkpoint()?;
        let old = &retention.0;
        rewrite.transcribe(checkpoint.position, &mut scrubber)?;
        let estimates = rewrite.new_estimates()?;
        old.copy_students(&estimates, &checkpoint, |student| !erased.contains(&student))?;
        let manifest = encode(&scrubber.edit_manifest(&checkpoint, old, &estimates)?, AlignedVec::new()).into_vec();
        drop(retention);
        let checkpoint =
            Checkpoint { position: rewrite.journal.end(), manifest, checksums: estimates.checksums(), ..checkpoint };
        estimates.commit(&checkpoint)?;

        let next = State::load(estimates, &checkpoint, rewrite.journal.file(), &self.core.store)?;
        rewrite.take_over(next, &mut scrubber)
    }
}

struct Scrubber<'a> {
    erased: &'a HashSet<StudentId>,
    students_met: u32,
    /// The facts of the new journal.
    facts: PagedLog,
}

impl Scrubber<'_> {
    fn edit_manifest(&mut self, checkpoint: &Checkpoint, old: &Estimates, new: &Estimates) -> Result<Manifest> {
        let mut manifest: Manifest = decode(&checkpoint.manifest)?;
        let metadata = &mut manifest.metadata;
        metadata.facts = std::mem::take(&mut self.facts);
        metadata.facts.close_full_pages(PageKey::Facts, new);
        metadata.feed = metadata
            .feed
            .copied([old, new], |note| matches!(note.kind, NoteKind::Erased) || !self.erased.contains(&note.student))?;
        Ok(manifest)
    }
}

impl Editor for Scrubber<'_> {
    fn edit(&mut self, mut entry: Entry, into: &mut Frame) -> Result<()> {
        if let Entry::Fact(Fact::Student(name)) = &mut entry {
            if self.erased.contains(&StudentId(self.students_met)) {
                *name = "";
            }
            self.students_met += 1;
        }
        if let Entry::Fact(fact) = entry {
            append(&fact, &mut self.facts.tail);
        }
        into.extend(Some(entry).filter(|entry| entry.student().is_none_or(|student| !self.erased.contains(&student))));
        Ok(())
    }

    fn finish(&mut self, _: &Core, _: &mut Frame) -> Result<()> {
        Ok(())
    }
}
