//! Whether a file without ids or times repeats stored responses, weighed over all its students.
//!
//! A new day may well have the same items, so the evidence is in the outcomes: each that agrees counts for its
//! information, and each edit counts against.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    by_order::{Fit, Pairing},
    chances::Chances,
    known::Numbered,
};
use crate::types::{Listing, Overlap, OverlapShape};

/// So much agreement is no chance.
const CERTAIN_BITS: f64 = 32.0;
/// So much is too much to pass over, even if few students show it.
const NOTABLE_BITS: f64 = 6.0;
/// Nor does anybody repeat so many different items without a slip. Each counts for its share of certainty.
const CERTAIN_ITEMS: usize = 100;
/// So many rows for each edit are too alike to pass over, however little their outcomes say.
const MANY_ROWS: u64 = 20;
/// A file is compared with each of so many of a student's last files, as well as with all together.
const MOST_ORIGINS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Unlike,
    Ambiguous,
    Repeated,
}

#[derive(Default)]
struct Tally {
    fit: Fit,
    items: BTreeSet<u32>,
}

#[derive(Default)]
pub(super) struct OverlapEvidence {
    tallies: BTreeMap<Overlap, Tally>,
    /// The students who have responses to compare with.
    students: u64,
    /// Their rows.
    rows: u64,
    /// Some of those came from elsewhere.
    pub is_tested: bool,
    /// The rows that may be erased responses, and whether a student begins with one.
    pub erased_rows: u64,
    pub begins_erased: bool,
}

impl Overlap {
    pub(super) fn select(self, stored: &[Numbered]) -> Vec<Numbered> {
        stored
            .iter()
            .copied()
            .filter(|(_, known)| self.origin.is_none_or(|origin| known.provenance().origin == origin))
            .collect()
    }
}

impl OverlapEvidence {
    /// `named` is the origin of the file that last had this one's name.
    pub fn weigh(&mut self, rows: &[Numbered], stored: &[Numbered], named: u32, chances: &Chances) {
        (self.students, self.rows) = (self.students + 1, self.rows + rows.len() as u64);
        self.is_tested |= stored.iter().any(|(_, known)| known.provenance().origin != named || named == 0);

        let mut origins = vec![None, Some(named)];
        for origin in stored.iter().rev().map(|(_, known)| Some(known.provenance().origin)) {
            if origins.len() < 2 + MOST_ORIGINS && !origins.contains(&origin) {
                origins.push(origin);
            }
        }
        for shape in [OverlapShape::Whole, OverlapShape::Later, OverlapShape::Earlier] {
            let with_all = Pairing::of(shape, rows, stored, chances);
            for overlap in origins.iter().filter(|&&origin| origin != Some(0)).map(|&origin| Overlap { shape, origin })
            {
                match overlap.select(stored) {
                    some if some.len() == stored.len() => self.add(overlap, &with_all),
                    some if some.is_empty() => {}
                    some => self.add(overlap, &Pairing::of(shape, rows, &some, chances)),
                }
            }
        }
    }

    fn add(&mut self, overlap: Overlap, Pairing { pairs, fit }: &Pairing) {
        let tally = self.tallies.entry(overlap).or_default();
        tally.fit += *fit;
        let room = CERTAIN_ITEMS - tally.items.len();
        tally.items.extend(pairs.iter().take(room).map(|((_, row), _)| row.item));
    }

    /// The overlap that explains most, with how sure that is and its rows. `listing` is of the file's last version.
    pub fn verdict(&self, listing: Listing) -> (Likeness, Overlap, u64) {
        let (named, nothing) = (Overlap { shape: OverlapShape::Whole, origin: Some(listing.origin) }, Tally::default());
        let tallies = self.tallies.iter().chain((!self.tallies.contains_key(&named)).then_some((&named, &nothing)));
        let judged = tallies.map(|(&overlap, tally)| {
            let by_name = if overlap == named && listing.rows > 0 {
                self.as_version(&tally.fit, listing)
            } else {
                Likeness::Unlike
            };
            let rows = tally.fit.paired + tally.fit.regraded;
            let likeness = self.by_content(tally).max(by_name);
            // A lesser explanation may gain a few rows by chance.
            let weight = match (overlap.shape, likeness) {
                (OverlapShape::Whole, Likeness::Repeated) => rows * 11 + if by_name == likeness { 20 } else { 0 },
                _ => (tally.fit.tested[0] + tally.fit.tested[1] + tally.fit.regraded) * 10,
            };
            (likeness > Likeness::Unlike, weight, likeness, overlap, rows)
        });
        let (.., likeness, overlap, rows) = judged.max().unwrap_or((false, 0, Likeness::Unlike, named, 0));
        (
            if self.begins_erased { likeness.max(Likeness::Ambiguous) } else { likeness },
            overlap,
            rows + self.erased_rows,
        )
    }

    /// Under one name, a file that still has all its rows is the same file.
    fn as_version(&self, fit: &Fit, listing: Listing) -> Likeness {
        let kept = fit.paired + self.erased_rows;
        let is_mended = fit.inserted <= listing.bad_rows;
        let is_a_beginning = kept >= MANY_ROWS && fit.edits() == 0;
        if is_a_beginning || (is_mended && kept >= listing.rows && fit.regraded + fit.removed == 0) {
            Likeness::Repeated
        } else if fit.inserted <= listing.bad_rows + kept / 5 + 1
            && (kept + fit.regraded) * 5 >= listing.rows * 4
            && fit.regraded <= (kept / 5).max(1)
        {
            Likeness::Ambiguous
        } else {
            Likeness::Unlike
        }
    }

    fn by_content(&self, Tally { fit, items }: &Tally) -> Likeness {
        let tested = (fit.tested[0] + fit.tested[1]) as f64;
        let information: f64 =
            fit.tested.iter().filter(|&&rows| rows > 0).map(|&rows| rows as f64 * (tested / rows as f64).log2()).sum();
        let variety = CERTAIN_BITS * items.len() as f64 / CERTAIN_ITEMS as f64;
        let cost = Fit::EDIT_BITS * fit.edits() as f64 + fit.choice_bits;
        let bits = information + variety - cost;

        let has_few_edits = bits >= 0.0 || fit.paired as f64 >= MANY_ROWS as f64 * cost / Fit::EDIT_BITS;
        let is_widespread = has_few_edits && fit.paired > 0 && fit.students * 2 >= self.students;
        let is_surprising =
            bits >= NOTABLE_BITS || (fit.surprise_bits >= NOTABLE_BITS && fit.regraded * MANY_ROWS <= fit.paired);
        // On real logs, students who take up an item where they left it make up to a hundredth of a file look old.
        let is_notable = is_surprising && (fit.paired * 100 > self.rows || bits >= CERTAIN_BITS);
        let is_everything = fit.paired == self.rows.max(1) && tested == fit.paired as f64;
        if bits >= CERTAIN_BITS && fit.regraded + fit.removed <= (fit.paired / 50).max(1) && fit.is_sure() {
            Likeness::Repeated
        } else if is_widespread || is_notable || is_everything || fit.is_unbroken() {
            Likeness::Ambiguous
        } else {
            Likeness::Unlike
        }
    }
}
