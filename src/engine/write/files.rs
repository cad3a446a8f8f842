//! Responses from files, journaled and learned slice by slice.

use std::borrow::Cow;

use super::{core::Core, writer::Writer};
use crate::{
    engine::{
        identity::{Access, Admission, Background, FrameBuilder, Intake, Unjournaled},
        state::{Applied, Catalog, SLICE},
    },
    store::{Answer, Commit, Entry, Position, Validity},
    types::{
        BadRow, Claims, Continuation, Ingested, Listing, Log, Outcome, Result, Summary, TaskName, item_hash, mix,
        progress,
    },
};

/// A long file's slices once it has live responses between them, each of which waits for one.
const SHARED_SLICE: usize = SLICE / 4;

/// Follows an ingest as it goes.
pub(crate) trait Follower {
    /// `index` is that of the response's row.
    fn applied(&mut self, _index: usize, _catalog: &Catalog, _applied: &Applied) {}

    /// Called at the end, for each other row.
    fn left_out(&mut self, _index: usize, _status: Outcome) {}

    fn wants_mastery(&self) -> bool {
        false
    }

    /// Called between slices, with no lock held.
    fn passed(&mut self, _rows: usize) {}
}

impl Follower for () {}

/// A file whose rows have been judged, and where the journal ended before that.
pub(super) struct Judged<'a> {
    pub intake: Intake<'a>,
    log: &'a Log,
    journal_end: Position,
}

impl Core {
    /// Takes a file, or a newly read part of one. Live requests are let in between its slices.
    pub fn ingest(&self, log: &Log, mut from: Continuation) -> Result<Ingested> {
        let _one_file_at_a_time = self.lock_ingesting()?;
        if from.claims.as_ref().is_some_and(|claims| claims.numbering != self.numbering()) {
            return Ok(Ingested::Outdated);
        }
        let log = &*self.following_merges(log);
        let judged = self.judge((log, Intake::of_file(log)), &mut from, None)?;
        self.store(judged, from, &mut ())
    }

    /// What the part of a file that has been ingested stands for. Nothing is written.
    pub fn recall(&self, log: &Log, key: u64, listing: Option<Listing>) -> Result<Claims> {
        let _one_file_at_a_time = self.lock_ingesting()?;
        let mut claims = Claims { numbering: self.numbering(), ..Claims::default() };
        let mut from =
            Continuation { listing, known_rows: log.len(), claims: Some(&mut claims), ..Continuation::whole(key) };
        let log = &*self.following_merges(log);
        let listing = self.judge((log, Intake::of_file(log)), &mut from, None)?.intake.whole_listing();
        Ok(Claims { listing, ..claims })
    }

    /// The caller holds the lock of ingesting, here and below, so no merge can come before the rows are in.
    pub fn following_merges<'a>(&self, log: &'a Log) -> Cow<'a, Log> {
        self.state.read().catalog.students.following_merges(log, &log.batch, |log| &mut log.batch)
    }

    pub(super) fn judge<'a>(
        &self,
        (log, mut intake): (&'a Log, Intake<'a>),
        from: &mut Continuation,
        pending: Option<&Unjournaled>,
    ) -> Result<Judged<'a>> {
        let state = self.state.read();
        let (journal_end, named) = (state.position, state.metadata.listings.get(&from.key).copied());
        drop(state);
        let background = Background {
            pending,
            listing: from.listing.or(named).unwrap_or_default(),
            claims: from.claims.as_deref_mut(),
            known_rows: from.known_rows,
            fresh_origin: (mix([from.key, journal_end.offset, log.len() as u64]) as u32).max(1),
        };
        intake.judge(&mut { self }, background).map(|()| Judged { intake, log, journal_end })
    }

    /// The caller has held the lock of ingesting since it judged the file.
    pub(super) fn store(&self, judged: Judged, from: Continuation, follower: &mut impl Follower) -> Result<Ingested> {
        let Judged { mut intake, log, mut journal_end } = judged;
        let Continuation { key, mut claims, position, syncs_later, .. } = from;
        let voided = self.void_everywhere(&log.voids)?;
        let (rows, mut untagged, mut has_company) = (log.len(), 0, false);
        let is_long = intake.is_long();
        if let Some(listing) = from.listing.filter(|_| rows == 0) {
            intake.listing = listing;
        }
        let mut start = 0;
        loop {
            let (mut writer, mut frame) = (Writer::wait(self)?.unhurried(), FrameBuilder::default());
            has_company |= writer.journal().end() != journal_end;
            let end = rows.min(start + if is_long && has_company { SHARED_SLICE } else { SLICE });
            if has_company {
                writer.turn(&mut |identity, histories| {
                    intake.catch_up((identity, histories), start..end, claims.as_deref_mut())
                })?;
            }
            frame.add(&self.identity.lock(), &mut intake, start..end, claims.as_deref_mut());
            let (listing, mut entries, finished) = (intake.listing, frame.entries, frame.finished);
            if listing.rows > 0 && self.state.read().metadata.listings.get(&key) != Some(&listing) {
                entries.push(Entry::Listing { key, listing });
            }
            let is_passed = || end == rows && !intake.admissions.iter().any(|admission| admission.is_conflict());
            entries.extend(
                position.as_deref().filter(|_| is_passed()).map(|position| Entry::SourcePosition { key, position }),
            );
            let commit = Commit { entries, wants_mastery: follower.wants_mastery() };
            let mut new_rows =
                (start..end).map(|step| intake.index(step)).filter(|&index| intake.admissions[index] == Admission::New);
            let observer = |catalog: &Catalog, applied: &Applied| {
                untagged += u64::from(catalog.tasks[applied.task].nodes.len() == 1);
                follower.applied(new_rows.next().expect("each response is a new row"), catalog, applied);
            };
            writer.commit(commit, !is_long && !syncs_later, observer)?;
            if is_long {
                writer.state().store_early(finished);
            }
            journal_end = writer.journal().end();
            drop(writer);
            follower.passed(end - start);
            progress::advance((end - start) as u64);
            if end == rows {
                break;
            }
            if let Err(interruption) = progress::check() {
                return Writer::wait(self)?.sync().and(Err(interruption));
            }
            start = end;
        }
        if is_long && !syncs_later {
            self.sync()?;
        }
        for (index, admission) in
            intake.admissions.iter().enumerate().filter(|(_, admission)| **admission != Admission::New)
        {
            follower.left_out(index, admission.outcome());
        }
        let (summary, listing) = (Summary { voided, untagged, ..summarise(log, &intake) }, intake.listing);
        claims.into_iter().for_each(|claims| claims.listing = listing);
        Ok(Ingested::Done { summary, is_last_new: intake.admissions.last() == Some(&Admission::New), listing })
    }

    /// Forgets the last row of `log`, whose line has turned out to be unfinished, and with that moves a position.
    pub fn retract_last(&self, log: &Log, key: u64, position: &[u8]) -> Result<()> {
        let (batch, also) = (&log.batch, Entry::SourcePosition { key, position });
        let Some((row, earlier)) = batch.rows.split_last() else { return Ok(()) };
        let _one_file_at_a_time = self.lock_ingesting()?;
        let own = (
            item_hash(batch.tasks.get(row.task)),
            row.when().time(),
            row.correct(),
            batch.id(earlier.len()).unwrap_or_default(),
        );
        let matching = |catalog: &Catalog, answer: &Answer| {
            (item_hash(catalog.task_keys.get(answer.task)), answer.when().time(), answer.correct(), answer.id) == own
        };
        Writer::wait(self)?
            .take_back(batch.students.get(row.student), Validity::Retracted, Some(also), matching)
            .map(drop)
    }
}

fn summarise(log: &Log, intake: &Intake) -> Summary {
    let mut summary = Summary { skipped: log.skipped.clone(), ..Summary::default() };
    for (index, &admission) in intake.admissions.iter().enumerate() {
        match admission {
            Admission::New => summary.applied += 1,
            Admission::Duplicate => summary.duplicates += 1,
            _ if let Some(reason) = admission.skip_reason() => *summary.skipped.entry(reason.into()).or_default() += 1,
            _ => summary.conflicts.push(conflict(log, index, intake.conflict_reason(index))),
        }
    }
    summary
}

pub(crate) fn conflict(log: &Log, index: usize, reason: String) -> BadRow {
    let (batch, row) = (&log.batch, log.batch.rows[index]);
    let (student, id) = (batch.students.get(row.student), batch.id(index).unwrap_or_default());
    let item = TaskName::item_of(batch.tasks.get(row.task));
    let text = serde_json::json!({
        "student": student, "item": item, "time": row.when().time(), "correct": row.correct(), "id": id,
    });
    BadRow {
        file: log.name.clone(),
        line: batch.line(index),
        reason,
        row: text.to_string(),
        student: Some(student.into()),
    }
}
