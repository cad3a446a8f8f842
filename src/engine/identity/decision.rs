//! Judging a whole batch. Some things show only over all its students, such as rounded times or a file that repeats
//! another. A first pass gathers that evidence, and if it finds any, a second pass acts on it.

use super::{
    index::Access,
    intake::{Admission, Intake},
    judge::{Background, Evidence, Judge},
    overlaps::{Likeness, OverlapEvidence},
};
use crate::types::{Ambiguity, Error, Invalid, Listing, Log, OverlapShape, Result, When, on_one_line};

impl Intake<'_> {
    /// Decides what is to become of each row. It refuses a file whose new and repeated rows cannot be told apart.
    pub fn judge(&mut self, access: &mut dyn Access, background: Background) -> Result<()> {
        // What reads every row of a long file is done outside the turns, for which live responses wait.
        if self.is_long() {
            self.grouping();
        }
        let mut judge = Judge::new(self, background);
        judge.pass(access)?;
        let (evidence, first) = (std::mem::take(&mut judge.evidence), (judge.rounded, judge.overlap));
        judge.rounded = evidence.rounding.rounded_unit();
        if let Some(log) = judge.intake.log {
            judge.check_offsets(log, &evidence)?;
            judge.settle_overlap(log, &evidence.overlaps)?;
        }
        if (judge.rounded, judge.overlap) != first {
            judge.pass(access)?;
        }
        judge.finish(evidence.overlaps.is_tested);
        if self.is_long() {
            self.find_last_new();
        }
        Ok(())
    }
}

impl Judge<'_, '_> {
    fn check_offsets(&self, log: &Log, evidence: &Evidence) -> Result<()> {
        // A few rows in all may be whole hours from others by design, but hardly if they leave their zone open.
        let all = Some(log.len() as u64).filter(|&rows| !self.continues && (log.assumes_utc || rows >= 3));
        let verdict = evidence.offsets.as_ref().and_then(|offsets| offsets.verdict(all));
        let Some((rows, offset)) =
            verdict.filter(|_| log.if_ambiguous != Ambiguity::New && self.background.known_rows == 0)
        else {
            return Ok(());
        };
        let remedy = match log.assumes_utc {
            true => "give the zone of its times with --time-zone (`time_zone`)",
            false => "check the zone of its times, and --time-zone (`time_zone`)",
        };
        Err(ambiguous(
            log,
            rows,
            format!(
                "{rows} of its rows are known responses but for being {offset}; {remedy}, or if they are new responses, \
                 pass --if-ambiguous new (`if_ambiguous`)"
            ),
        ))
    }

    fn settle_overlap(&mut self, log: &Log, evidence: &OverlapEvidence) -> Result<()> {
        if self.overlap.is_some() {
            return Ok(());
        }
        let (batch, &Background { listing, known_rows, .. }) = (&log.batch, &self.background);
        let listing = match known_rows {
            0 if self.continues => Listing::default(),
            0 => listing,
            _ => Listing { rows: (0..known_rows).filter(|&index| batch.is_bare(index)).count() as u64, ..listing },
        };
        let (likeness, overlap, rows) = evidence.verdict(listing);
        // Where the file's earlier rows have proved new, or times are given, a slight likeness is chance.
        let is_open = known_rows == 0
            && self.background.claims.as_ref().is_none_or(|claims| !claims.is_tested)
            && batch.rows.iter().any(|row| row.when() == When::Unknown);
        match (likeness, log.if_ambiguous) {
            (Likeness::Repeated, _) => self.overlap = Some(overlap),
            (Likeness::Ambiguous, Ambiguity::Repeated) if is_open => self.overlap = Some(overlap),
            (Likeness::Ambiguous, Ambiguity::Refuse) if is_open => {
                return Err(ambiguous(
                    log,
                    rows,
                    format!(
                        "{rows} of its rows have the students and items of earlier responses, and no time or id to show \
                         whether they are the same ones; say which with --if-ambiguous new or --if-ambiguous repeated \
                         (`if_ambiguous`), or add an `id` or `time` column"
                    ),
                ));
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(self, is_tested: bool) {
        let Self {
            intake,
            background: Background { claims, listing, known_rows, fresh_origin, .. },
            continues,
            overlap,
            claimed,
            ..
        } = self;
        for index in (0..known_rows).filter(|&index| intake.batch.is_bare(index)) {
            if intake.admissions[index] != Admission::Erased {
                intake.admissions[index] = Admission::Duplicate;
            }
        }
        let own = (continues || known_rows > 0).then_some(listing.origin);
        let repeated =
            overlap.filter(|overlap| overlap.shape != OverlapShape::Earlier).and_then(|overlap| overlap.origin);
        let origin = own.into_iter().chain(repeated).find(|&origin| origin != 0).unwrap_or(fresh_origin);
        let before = if continues { listing } else { Listing::default() };
        intake.listing =
            Listing { origin, bad_rows: before.bad_rows + intake.log.map_or(0, |log| log.bad_rows), ..before };
        let Some(claims) = claims else { return };
        // Rows that were stored with no origin repeat nothing but themselves.
        claims.overlap = overlap.filter(|overlap| overlap.origin != Some(origin) && own != Some(0));
        claims.is_tested |= is_tested;
        for (student, paired, settled) in claimed {
            let own = claims.students.entry(student).or_default();
            paired.into_iter().for_each(|nth| own.insert(nth));
            own.settled = settled;
        }
    }
}

fn ambiguous(log: &Log, rows: u64, reason: String) -> Error {
    Invalid::Ambiguous(rows).error(format!("{}: {reason}", on_one_line(&log.name)))
}
