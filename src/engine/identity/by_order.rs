//! Pairing one student's rows with stored responses by items and outcomes alone, where no id or time can do it.

use std::ops::AddAssign;

use hashbrown::HashMap;

use super::{
    by_time::Pair,
    chances::{Chances, content},
    known::{Known, Numbered},
};
use crate::types::OverlapShape;

/// After an edit, so many rows must agree again.
const LOOKAHEAD: usize = 4;
/// The most rows in a row that a walk passes over.
const LONGEST_EDIT: usize = 3;
/// So many beginnings are tried for an overlap that has an edit in it.
const MOST_BEGINNINGS: usize = 64;
/// An overlap of any one length is taken to be less likely than none by this much.
const OVERLAP_BITS: f64 = 1.0;

/// The chance that some student's overlap is another than it seems.
const MOST_DOUBT: f64 = 0.1;

/// How well rows fit stored responses.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Fit {
    /// The rows that have a partner with their outcome.
    pub paired: u64,
    /// Those whose outcomes, wrong and right, could have differed: their partners were settled by order or by item.
    pub tested: [u64; 2],
    /// The stored responses whose row has the other outcome, and those with no row.
    pub regraded: u64,
    pub removed: u64,
    /// The new rows among the paired ones that repeat an item. Enough of those would make anything fit.
    pub inserted: u64,
    /// The first index among the paired rows, and the last.
    pub indices: Option<[u32; 2]>,
    /// The bits that it took to choose the overlap among those that the items allow.
    pub choice_bits: f64,
    pub students: u64,
    /// How unlikely the overlaps are by chance, items included, and how many students' would be expected to be wrong.
    pub surprise_bits: f64,
    pub doubt: f64,
    /// More of that, for an overlap that may be none, were students without one common. And how many those are.
    pub doubt_of_any: f64,
    pub students_without: u64,
}

impl AddAssign for Fit {
    fn add_assign(&mut self, other: Self) {
        self.paired += other.paired;
        self.tested = [0, 1].map(|outcome| self.tested[outcome] + other.tested[outcome]);
        self.regraded += other.regraded;
        self.removed += other.removed;
        self.inserted += other.inserted;
        other.indices.into_iter().flatten().for_each(|index| self.cover(index));
        self.choice_bits += other.choice_bits;
        self.students += other.students;
        self.surprise_bits += other.surprise_bits;
        self.doubt += other.doubt;
        self.doubt_of_any += other.doubt_of_any;
        self.students_without += other.students_without;
    }
}

impl Fit {
    /// What an edit, or a choice among overlaps, counts against a fit.
    pub const EDIT_BITS: f64 = 5.0;

    fn cover(&mut self, index: u32) {
        self.indices = Some(self.indices.map_or([index; 2], |[first, last]| [first.min(index), last.max(index)]));
    }

    /// Whether the paired rows are all together in the file, which chance would not bring about.
    pub fn is_unbroken(&self) -> bool {
        self.students > 2
            && self.edits() == 0
            && self.indices.is_some_and(|[first, last]| u64::from(last - first) < self.paired)
    }

    pub fn is_sure(&self) -> bool {
        let without = (self.students_without as f64 + 0.25) / (self.students + self.students_without).max(1) as f64;
        self.doubt + self.doubt_of_any * (4.0 * without).min(1.0) < MOST_DOUBT || self.is_unbroken()
    }

    pub fn edits(&self) -> u64 {
        self.regraded + self.removed + self.inserted
    }
}

#[derive(Default)]
pub(super) struct Pairing {
    pub pairs: Vec<Pair>,
    pub fit: Fit,
}

impl Pairing {
    pub fn of(shape: OverlapShape, rows: &[Numbered], stored: &[Numbered], chances: &Chances) -> Self {
        let mut pairing = match shape {
            OverlapShape::Whole => whole(rows, stored),
            OverlapShape::Later => overlap(rows, stored, chances),
            OverlapShape::Earlier => {
                let [rows, stored] = [rows, stored].map(|side| side.iter().rev().copied().collect::<Vec<_>>());
                overlap(&rows, &stored, chances)
            }
        };
        pairing.fit.students = u64::from(!pairing.pairs.is_empty());
        pairing
    }

    fn add(&mut self, row: Numbered, stored: Numbered, is_tested: bool) {
        let agrees = row.1.correct == stored.1.correct;
        self.fit.paired += u64::from(agrees);
        self.fit.regraded += u64::from(!agrees);
        self.fit.tested[usize::from(row.1.correct)] += u64::from(agrees && is_tested);
        self.fit.cover(row.0);
        self.pairs.push((row, stored));
    }
}

/// Puts each mended row back where it stood in its file. They must be in order of number.
pub(super) fn in_file_order(stored: Vec<Numbered>) -> Vec<Numbered> {
    if stored.iter().all(|(_, known)| known.provenance().ahead_of == 0) {
        return stored;
    }
    // Each one's predecessor. The last entry stands for the end.
    let mut before: Vec<Option<usize>> = vec![None; stored.len() + 1];
    for (place, (nth, known)) in stored.iter().enumerate() {
        let next = nth.saturating_sub(known.provenance().ahead_of);
        let next = stored[..place].binary_search_by_key(&next, |&(nth, _)| nth).unwrap_or(stored.len());
        before[place] = before[next].replace(place);
    }
    let mut ordered: Vec<Numbered> =
        std::iter::successors(before[stored.len()], |&place| before[place]).map(|place| stored[place]).collect();
    ordered.reverse();
    ordered
}

/// Pairs from the beginning of both sides, past short edits, for as long as they agree.
#[derive(Default)]
struct Walk {
    pairing: Pairing,
    /// The places that were passed over, and the first that were not reached.
    spare_rows: Vec<usize>,
    spare_stored: Vec<usize>,
    row: usize,
    nth: usize,
}

impl Walk {
    fn along(rows: &[Numbered], stored: &[Numbered]) -> Self {
        let mut walk = Self::default();
        while let (Some(row), Some(known)) = (rows.get(walk.row), stored.get(walk.nth)) {
            let agrees_after = |(added, removed): (usize, usize)| {
                let ahead = rows.get(walk.row + added..).zip(stored.get(walk.nth + removed..));
                ahead.is_some_and(|(rows, stored)| {
                    (added == removed || (!rows.is_empty() && !stored.is_empty()))
                        && rows.iter().zip(stored).take(LOOKAHEAD).all(|(row, stored)| content(row) == content(stored))
                })
            };
            let is_regraded =
                || row.1.item == known.1.item && !agrees_after((1, 0)) && !agrees_after((0, 1)) && agrees_after((1, 1));
            let (added, removed) = if content(row) == content(known) || is_regraded() {
                walk.pairing.add(*row, *known, true);
                (1, 1)
            } else {
                // Near the end, few rows are left to confirm an edit. The one that leaves more is the likelier.
                let left = |&(added, removed): &(usize, usize)| {
                    (rows.len() - walk.row - added).min(stored.len() - walk.nth - removed).min(LOOKAHEAD)
                };
                let of_length =
                    |length| [(0, length), (length, 0)].into_iter().filter(|&edit| agrees_after(edit)).max_by_key(left);
                let Some((added, removed)) = (1..=LONGEST_EDIT).find_map(of_length) else { break };
                walk.spare_rows.extend(walk.row..walk.row + added);
                walk.spare_stored.extend(walk.nth..walk.nth + removed);
                (added, removed)
            };
            (walk.row, walk.nth) = (walk.row + added, walk.nth + removed);
        }
        walk
    }
}

/// Pairs in order as far as that goes, and the rest in any order.
fn whole(rows: &[Numbered], stored: &[Numbered]) -> Pairing {
    let Walk { mut pairing, mut spare_rows, mut spare_stored, row, nth } = Walk::along(rows, stored);
    // Rows that only stop short are a file that is still being written, or an older copy.
    if spare_rows.is_empty() && spare_stored.is_empty() && (row == rows.len() || nth == stored.len()) {
        return pairing;
    }
    let mut last_paired = row.saturating_sub(1);
    // One stored response passed over in a walk is a row that has gone, and no later row is it.
    if nth == stored.len() && spare_rows.is_empty() {
        pairing.fit.removed = spare_stored.len() as u64;
        return pairing;
    }
    spare_rows.extend(row..rows.len());
    spare_stored.extend(nth..stored.len());

    let mut items = HashMap::<u32, ItemTally>::new();
    stored.iter().for_each(|(_, known)| _ = items.entry(known.item).or_default());
    rows.iter().for_each(|(_, row)| items.get_mut(&row.item).into_iter().for_each(|tally| tally.rows += 1));
    for &nth in spare_stored.iter().rev() {
        let Known { item, correct, .. } = stored[nth].1;
        items.entry(item).or_default().spare[usize::from(correct)].push(nth);
    }
    spare_rows.retain(|&row| {
        let Some(ItemTally { rows: count, spare }) = items.get_mut(&rows[row].1.item) else { return false };
        let (outcome, is_only) = (usize::from(rows[row].1.correct), *count == 1);
        let Some(nth) = spare[outcome].pop().or_else(|| if is_only { spare[1 - outcome].pop() } else { None }) else {
            return true;
        };
        pairing.add(rows[row], stored[nth], is_only);
        last_paired = last_paired.max(row);
        false
    });

    pairing.fit.removed = (stored.len() - pairing.pairs.len()) as u64;
    pairing.fit.inserted = spare_rows.iter().filter(|&&row| row < last_paired).count() as u64;
    pairing
}

#[derive(Default)]
struct ItemTally {
    rows: u32,
    /// Its stored responses that have no partner, wrong and right, the first last.
    spare: [Vec<usize>; 2],
}

/// Pairs the first rows with the last stored responses, or all of them with some in the middle. Of the overlaps that
/// fit, it takes the one that is hardest to put down to chance.
fn overlap(rows: &[Numbered], stored: &[Numbered], chances: &Chances) -> Pairing {
    let (first, length, _) = longest_overlap(rows, stored, content);
    let (_, by_items, places) = longest_overlap(rows, stored, |(_, known)| known.item);
    let begins_alike =
        |&nth: &usize| nth != first && rows.iter().take(2).any(|row| content(row) == content(&stored[nth]));
    let nearest = stored.len().saturating_sub(rows.len() + LONGEST_EDIT)..stored.len();
    let beginnings = nearest.filter(begins_alike).take(MOST_BEGINNINGS).chain((length > 0).then_some(first));
    // The odds of each overlap against none, in bits, with its length.
    let (mut candidates, mut most, mut best) = (vec![(0.0, 0)], 0.0, Pairing::default());
    for beginning in beginnings {
        let Walk { mut pairing, spare_rows, spare_stored, row, nth } = Walk::along(rows, &stored[beginning..]);
        let left = stored.len() - beginning - nth;
        pairing.fit.inserted = spare_rows.len() as u64;
        pairing.fit.removed = (spare_stored.len() + if row < rows.len() { left } else { 0 }) as u64;
        let agreeing =
            pairing.pairs.iter().map(|(row, known)| [row, known].map(content)).filter(|[row, known]| row == known);
        let mut bits = chances.bits(agreeing.map(|[row, _]| row), stored.len() - beginning);
        bits -= OVERLAP_BITS + chances.edit_bits().max(Fit::EDIT_BITS) * pairing.fit.edits() as f64;
        if row == rows.len() && left > 0 {
            bits -= (stored.len() as f64).log2();
        }
        if row == rows.len() || left <= LONGEST_EDIT {
            candidates.push((bits, pairing.pairs.len()));
            if bits >= most {
                (most, best) = (bits, pairing);
            }
        }
    }
    let odds = |passed_over: &[usize]| -> f64 {
        candidates
            .iter()
            .filter(|(_, length)| !passed_over.contains(length))
            .map(|(bits, _)| (bits - most).exp2())
            .sum()
    };
    let against = odds(&[0, best.pairs.len()]);
    (best.fit.doubt, best.fit.surprise_bits) = (against / (1.0 + against), most + odds(&[]).log2() - OVERLAP_BITS);
    match best.pairs.len() {
        0 => best.fit.students_without = 1,
        _ => best.fit.doubt_of_any = 1.0 / (1.0 + most.exp2()),
    }
    best.fit.choice_bits = (places.max(1) as f64).log2();
    if by_items > length.max(best.pairs.len()) {
        best.fit.choice_bits += Fit::EDIT_BITS + (by_items as f64).log2();
    }
    best
}

/// By Knuth, Morris and Pratt: where the overlap begins among the stored, its length, and how many places fit it.
fn longest_overlap<K: PartialEq>(
    rows: &[Numbered],
    stored: &[Numbered],
    key: impl Fn(&Numbered) -> K,
) -> (usize, usize, usize) {
    let pattern = &rows[..rows.len().min(stored.len())];
    let advance = |borders: &[usize], mut matched: usize, next: &Numbered| {
        while matched > 0 && pattern.get(matched).is_none_or(|row| key(row) != key(next)) {
            matched = borders[matched - 1];
        }
        matched + usize::from(pattern.get(matched).is_some_and(|row| key(row) == key(next)))
    };
    let mut borders = vec![0; pattern.len()];
    for end in 1..pattern.len() {
        borders[end] = advance(&borders, borders[end - 1], &pattern[end]);
    }
    let (mut matched, mut within, mut places) = (0, None, 0);
    for (end, next) in stored.iter().enumerate() {
        matched = advance(&borders, matched, next);
        if matched == rows.len() {
            (within, places) = (Some(end + 1 - matched), places + 1);
        }
    }
    within.map_or((stored.len() - matched, matched, 1), |first| (first, rows.len(), places))
}
