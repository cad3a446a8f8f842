//! The one rule of identity: ids decide, then times, then the order of each student's own rows.

use hashbrown::HashMap;

use super::{
    by_order::{Pairing, in_file_order},
    by_time::{Pair, RoundingEvidence, Unpaired, agree},
    chances::Chances,
    index::{Access, Histories, Identity},
    intake::{Admission, Intake, ROWS_PER_TURN},
    known::{Earlier, Extent, Known, Numbered, Unjournaled},
    offsets::{FURTHEST_OFFSET, OffsetEvidence},
    overlaps::OverlapEvidence,
    tombstones::{Erasedness, Tombstones},
};
use crate::{
    store::Validity,
    types::{
        Claims, Id, Listing, Overlap, OverlapShape, Precision, Result, StudentClaims, StudentId, Time, comparable_id,
    },
};

/// No time is rounded up, or arrives early, by more than this.
const SLACK: i64 = 30_000;

/// What is known of a batch beforehand.
#[derive(Default)]
pub(crate) struct Background<'a> {
    pub pending: Option<&'a Unjournaled>,
    /// What the earlier parts of its file stand for. It learns of this part.
    pub claims: Option<&'a mut Claims>,
    /// Of those parts, or else of the file that last had its name.
    pub listing: Listing,
    /// So many of its first rows are known to have been read.
    pub known_rows: usize,
    /// The origin that it gets if it continues no other.
    pub fresh_origin: u32,
}

#[derive(Default)]
pub(super) struct Evidence {
    pub rounding: RoundingEvidence,
    pub offsets: Option<Box<OffsetEvidence>>,
    pub overlaps: OverlapEvidence,
}

pub(super) struct Judge<'a, 'b> {
    pub intake: &'b mut Intake<'a>,
    pub background: Background<'b>,
    /// It is a later part of a file.
    pub continues: bool,
    /// Rows that are the same to the millisecond are one. An export's rows are all different responses.
    shows_milliseconds: bool,
    pub rounded: Option<Precision>,
    pub overlap: Option<Overlap>,
    pub evidence: Evidence,
    chances: Option<Chances>,
    /// Only the responses from each student's former length on are compared with.
    is_recheck: bool,
    /// What a pass adds to the claims: students, each with the responses paired and where the next part begins.
    pub claimed: Vec<(StudentId, Vec<u32>, u32)>,
}

impl Intake<'_> {
    /// Compares a student's rows that have yet to go in with what others have stored since they were judged.
    pub(super) fn recheck(
        &mut self,
        index: (&mut Identity, &mut dyn Histories),
        student: StudentId,
    ) -> Result<Vec<u32>> {
        let mut judge = Judge { is_recheck: true, ..Judge::without_rows(self, Background::default()) };
        judge.student(index.0, index.1, student, &mut Vec::new())?;
        Ok(judge.claimed.pop().map(|(_, paired, _)| paired).unwrap_or_default())
    }
}

impl<'a, 'b> Judge<'a, 'b> {
    fn without_rows(intake: &'b mut Intake<'a>, background: Background<'b>) -> Self {
        let continues = background.claims.is_some() && background.known_rows == 0;
        let overlap = background.claims.as_ref().and_then(|claims| claims.overlap);
        let (shows_milliseconds, rounded, evidence, is_recheck, claimed) = Default::default();
        Self {
            intake,
            background,
            continues,
            shows_milliseconds,
            rounded,
            overlap,
            evidence,
            chances: None,
            is_recheck,
            claimed,
        }
    }

    pub fn new(intake: &'b mut Intake<'a>, background: Background<'b>) -> Self {
        let shows_milliseconds = intake.log.is_none_or(|log| !log.is_export) && intake.batch.shows_milliseconds();
        Self { shows_milliseconds, ..Self::without_rows(intake, background) }
    }

    pub fn pass(&mut self, access: &mut dyn Access) -> Result<()> {
        self.claimed.clear();
        self.intake.amendments.clear();
        self.intake.insertions.clear();
        let (mut students, mut rows) = (StudentId::all(self.intake.students.len()).peekable(), Vec::new());
        while students.peek().is_some() {
            access.turn(&mut |identity, histories| {
                let mut judged = 0;
                while judged < ROWS_PER_TURN
                    && let Some(student) = students.next()
                {
                    judged += 1 + self.student(identity, histories, student, &mut rows)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Returns about how much work it was, in rows. `rows` is scratch space.
    fn student(
        &mut self,
        identity: &mut Identity,
        histories: &mut dyn Histories,
        student: StudentId,
        rows: &mut Vec<Numbered>,
    ) -> Result<usize> {
        let (name, intake) = (self.intake.batch.students.get(student), &mut *self.intake);
        let number = identity.students.find(name);
        let pending = self.background.pending.and_then(|pending| pending.0.get(&intake.student_hash(student)));
        let mut extent = number.map(|number| identity.extent(number, histories)).transpose()?.unwrap_or_default();
        if let Some(pending) = pending {
            let Extent { reach, has_untimed, .. } = pending.listed.extent;
            extent = Extent {
                length: extent.length + pending.added,
                reach: extent.reach.max(reach),
                has_untimed: extent.has_untimed || has_untimed,
            };
        }
        let first = std::mem::replace(&mut intake.lengths[student], extent.length);
        intake.students[student] = number;
        let is_erased = !intake.readmits && identity.tombstones.erased(name).is_some();
        if extent.length == 0 && !is_erased && !intake.batch.has_ids() && !self.shows_milliseconds {
            return Ok(0);
        }
        rows.clear();
        rows.extend(intake.rows_of(student));
        let first = if self.is_recheck {
            rows.retain(|&(index, _)| {
                intake.admissions[index as usize] == Admission::New && !intake.has_gone_in(index)
            });
            first
        } else {
            rows.retain(|&(index, _)| intake.admissions[index as usize] != Admission::TooManyLevels);
            rows.iter().for_each(|&(index, _)| intake.admissions[index as usize] = Admission::New);
            0
        };
        let work = rows.len();
        if is_erased && !self.is_recheck {
            self.leave_out_erased(&identity.tombstones, name, rows);
        }
        let is_file = self.intake.log.is_some();
        let earliest = rows.iter().filter_map(|(_, row)| row.when().precision().map(|_| row.time())).min();
        let since = earliest.map(|time| Time(time - SLACK - if is_file { FURTHEST_OFFSET } else { 0 }));
        let claims = self.background.claims.take();
        let own = claims.as_ref().zip(number).and_then(|(claims, number)| claims.students.get(&number));
        // A growing file that is its student's only source has nothing to repeat, but for a twin of an earlier row.
        let is_only_source = own.is_some_and(|own| own.count() == extent.length)
            && !(self.shows_milliseconds && earliest.map(Time) <= extent.reach);
        let by_time = !is_only_source && since.is_some() && since <= extent.reach;
        let by_order =
            !is_only_source && is_file && (extent.has_untimed || rows.iter().any(|(_, row)| !row.is_timed()));
        let is_compared = by_time || by_order || rows.iter().any(|(_, row)| row.id != 0);
        if let Some(number) = number.filter(|_| is_compared) {
            identity.read_responses(number, histories)?;
        }
        let earlier = Earlier { stored: number.and_then(|number| identity.responses(number)), pending };
        let mut taken = self.by_id(&identity.tombstones, earlier, rows);
        if self.shows_milliseconds {
            self.merge_twins(rows);
        }
        if by_time {
            self.by_time(rows, earlier.onward(first, since), own, &mut taken);
        }
        let settled = if by_order && !self.is_recheck { self.by_order(rows, earlier, own, &mut taken) } else { None };
        if let Some(number) = number.filter(|_| claims.is_some() || self.is_recheck) {
            self.claimed.push((number, taken, settled.unwrap_or(extent.length)));
        }
        self.background.claims = claims;
        // Files would fill the index. Reading a student again costs no more than judging so many of their rows has.
        let is_long = self.intake.is_long() && 2 * work >= extent.length as usize;
        if let Some(number) = number.filter(|_| is_long && !self.is_recheck || is_only_source && !is_compared) {
            identity.forget_responses(number);
        }
        Ok(work + if by_time || by_order { extent.length as usize / 16 } else { 0 })
    }

    fn leave_out_erased(&mut self, tombstones: &Tombstones, name: &str, rows: &mut Vec<Numbered>) {
        let Some(erased) = tombstones.erased(name) else { return };
        let now = if self.intake.has_clock { Time::now() } else { Time::FAR_FUTURE };
        let (mut counts, first) = (HashMap::<u32, u32>::new(), rows.first().map(|&(index, _)| index));
        rows.retain(|&(index, ref row)| {
            let (count, id) =
                (counts.entry(row.item).or_default(), self.intake.batch.id(index as usize).unwrap_or_default());
            let erasedness =
                tombstones.erasedness((name, erased), (row, id), std::mem::replace(count, *count + 1), now);
            if erasedness == Erasedness::Perhaps {
                self.evidence.overlaps.erased_rows += 1;
                self.evidence.overlaps.begins_erased |= Some(index) == first;
            }
            if erasedness == Erasedness::Yes || (erasedness == Erasedness::Perhaps && self.overlap.is_some()) {
                self.intake.admissions[index as usize] = Admission::Erased;
            }
            erasedness == Erasedness::No
        });
    }

    /// Decides the rows whose ids are known, and returns the responses that they are.
    fn by_id(&mut self, tombstones: &Tombstones, earlier: Earlier, rows: &mut Vec<Numbered>) -> Vec<u32> {
        let (mut taken, mut fresh) = (Vec::new(), HashMap::<u64, Known>::new());
        let (is_alone, intake) = (rows.len() == 1, &mut *self.intake);
        rows.retain(|&(index, row)| {
            let Some(id) = intake.batch.id(index as usize) else { return true };
            // A void response frees its id, but not for the same content.
            let holders = earlier
                .with_id(row.id)
                .map(|(nth, known)| (agree(&known, &row), known.validity == Validity::Counted, nth));
            let holder = holders.filter(|&(agrees, counts, _)| agrees || counts).max();
            taken.extend(holder.map(|(.., nth)| nth));
            let admission = match holder
                .map(|(agrees, ..)| agrees)
                .or_else(|| fresh.get(&row.id).map(|known| agree(known, &row)))
            {
                Some(true) => Admission::Duplicate,
                Some(false) => Admission::IdTaken,
                None if tombstones.is_void_id(id) || intake.voids.contains(&comparable_id(id)) => Admission::Voided,
                None => {
                    fresh.extend((!is_alone).then_some((row.id, row)));
                    return true;
                }
            };
            intake.admissions[index as usize] = admission;
            false
        });
        taken
    }

    fn merge_twins(&mut self, rows: &mut Vec<Numbered>) {
        let is_exact = |(_, row): &&Numbered| row.id == 0 && row.when().precision() == Some(Precision::Millisecond);
        if rows.iter().filter(is_exact).is_sorted_by(|(_, a), (_, b)| a.time() < b.time()) {
            return;
        }
        let mut outcomes = HashMap::new();
        for &(index, row) in rows.iter().filter(is_exact) {
            match outcomes.get(&(row.item, row.time())) {
                Some(&correct) => self.intake.admissions[index as usize] = repeat(correct, &row),
                None => _ = outcomes.insert((row.item, row.time()), row.correct),
            }
        }
        self.keep_new(rows);
    }

    fn by_time(
        &mut self,
        rows: &mut Vec<Numbered>,
        stored: impl Iterator<Item = Numbered>,
        own: Option<&StudentClaims>,
        taken: &mut Vec<u32>,
    ) {
        let timed: Vec<Numbered> = rows.iter().copied().filter(|(_, row)| row.when().precision().is_some()).collect();
        let (log, latest) = (self.intake.log, timed.iter().filter_map(|(_, row)| row.when().last_moment()).max());
        let until = latest.map_or(i64::MIN, |Time(latest)| latest + 4 * SLACK + FURTHEST_OFFSET);
        let is_exact = |known: &Known| known.when().precision() == Some(Precision::Millisecond);
        let merges_twins = self.shows_milliseconds && timed.iter().all(|(_, row)| is_exact(row));
        taken.sort_unstable();
        let is_free = |(nth, known): &Numbered| {
            // A sender's retry has a time only if the first try had one.
            let is_comparable = if log.is_some() { known.is_timed() } else { known.when().precision().is_some() };
            let is_claimed = own.is_some_and(|own| own.contains(*nth)) && !(merges_twins && is_exact(known));
            is_comparable && known.time() <= until && !is_claimed && taken.binary_search(nth).is_err()
        };
        let stored: Vec<Numbered> = stored.filter(is_free).collect();
        if timed.is_empty() || stored.is_empty() {
            return;
        }
        let (mut unpaired, mut pairs) = (Unpaired::new(timed, stored), Vec::new());
        let before = [Precision::Second, Precision::Minute]
            .iter()
            .any(|&unit| unpaired.may_be_rounded(unit))
            .then(|| unpaired.clone());
        unpaired.take_repeats(self.rounded, &mut pairs);
        self.evidence.rounding.repeats += pairs.len() as u64;
        before.iter().for_each(|before| self.evidence.rounding.weigh(before, pairs.len()));
        if !unpaired.rows.is_empty() && !unpaired.stored.is_empty() {
            unpaired.take_conflicts(self.rounded, &mut pairs);
            log.iter().for_each(|log| self.evidence.offsets.get_or_insert_default().weigh(&unpaired, log.assumes_utc));
        }
        self.accept(&pairs, taken);
        self.keep_new(rows);
    }

    /// Returns the first response that a later part of the file may still repeat, if there is one.
    fn by_order(
        &mut self,
        rows: &mut Vec<Numbered>,
        earlier: Earlier,
        own: Option<&StudentClaims>,
        taken: &mut Vec<u32>,
    ) -> Option<u32> {
        let is_bare = |(_, row): &Numbered| row.id == 0 && !row.is_timed();
        if rows.iter().any(is_bare) {
            rows.retain(is_bare);
        }
        let (has_ids, has_times) =
            (rows.iter().any(|(_, row)| row.id != 0), rows.iter().any(|(_, row)| row.is_timed()));
        taken.sort_unstable();
        let is_free = |(nth, known): &Numbered| {
            !(has_ids && known.id != 0 || has_times && known.is_timed())
                && own.is_none_or(|own| !own.contains(*nth))
                && taken.binary_search(nth).is_err()
        };
        let mut stored: Vec<Numbered> =
            earlier.onward(own.map_or(0, |own| own.settled), None).filter(is_free).collect();
        stored.sort_by_key(|&(nth, _)| nth);
        let stored = in_file_order(stored);
        if rows.is_empty() || stored.is_empty() {
            return None;
        }
        let origin = self.background.listing.origin;
        let chances = self.chances.get_or_insert_with(|| {
            let mut chances = Chances::default();
            StudentId::all(self.intake.students.len()).for_each(|student| chances.count(self.intake.rows_of(student)));
            chances
        });
        // A copy of a growing file may be read ahead of it.
        let of_copies =
            (self.continues && origin != 0).then_some(Overlap { shape: OverlapShape::Whole, origin: Some(origin) });
        let is_from_elsewhere = |(_, known): &Numbered| of_copies.is_none() || known.provenance().origin != origin;
        if own.is_none() && self.overlap.is_none() && stored.iter().all(is_from_elsewhere) {
            self.evidence.overlaps.weigh(rows, &stored, origin, chances);
        }
        let overlap = self.overlap.or(of_copies)?;
        let stored = overlap.select(&stored);
        let Pairing { pairs, .. } =
            Pairing::of(if own.is_some() { OverlapShape::Whole } else { overlap.shape }, rows, &stored, chances);
        self.accept(&pairs, taken);
        let (partners, mut next): (HashMap<u32, u32>, _) =
            (pairs.iter().map(|((index, _), (nth, _))| (*index, *nth)).collect(), None);
        for (index, _) in rows.iter().rev() {
            match partners.get(index) {
                Some(&nth) => next = Some(nth),
                None => self.intake.insertions.extend(next.map(|next| (*index, next))),
            }
        }
        match overlap.shape {
            OverlapShape::Whole => stored.iter().map(|&(nth, _)| nth).min().filter(|_| pairs.len() < stored.len()),
            _ => pairs.iter().map(|(_, (nth, _))| nth + 1).max(),
        }
    }

    fn accept(&mut self, pairs: &[Pair], taken: &mut Vec<u32>) {
        for &((index, row), (nth, stored)) in pairs {
            self.intake.admissions[index as usize] = repeat(stored.correct, &row);
            self.intake.amend((index, row), (nth, stored));
            taken.push(nth);
        }
    }

    fn keep_new(&self, rows: &mut Vec<Numbered>) {
        rows.retain(|&(index, _)| self.intake.admissions[index as usize] == Admission::New);
    }
}

fn repeat(stored_outcome: bool, row: &Known) -> Admission {
    if row.correct == stored_outcome { Admission::Duplicate } else { Admission::Regraded }
}
