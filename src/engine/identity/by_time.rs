//! Pairing a student's rows with stored responses by item, outcome and time, at the coarser of the two precisions.

use std::{cmp::Ordering, ops::Range};

use super::known::{Known, Numbered};
use crate::{
    store::Validity,
    types::{Precision, Time, When},
};

/// A row, and the stored response that it is. It conflicts if their outcomes differ.
pub(super) type Pair = (Numbered, Numbered);

/// How exactly a time is known, from 0. An arrival says less than a minute does, and more than a date.
pub(super) fn vagueness(when: When) -> u8 {
    match when {
        When::Given(_, Precision::Day) => 4,
        When::Given(_, unit) => unit as u8,
        When::Arrival(_) => 3,
        When::Unknown => 5,
    }
}

/// Whether two responses with one id say the same. A time may have been cut or rounded, or left out.
pub(super) fn agree(a: &Known, b: &Known) -> bool {
    let times_agree = match (a.when(), b.when()) {
        (When::Given(first, one), When::Given(second, other)) => {
            let (after, unit) = if one < other { (first.0 - second.0, other) } else { (second.0 - first.0, one) };
            let length = unit.milliseconds();
            // A date is in its writer's zone, whichever that is.
            (if unit == Precision::Day && one != other { -length..2 * length } else { -length / 2..length })
                .contains(&after)
        }
        _ => true,
    };
    (a.item, a.correct) == (b.item, b.correct) && times_agree
}

/// The rows and responses that have no partner yet, each in order of item, outcome and time.
#[derive(Clone, Default)]
pub(super) struct Unpaired {
    pub rows: Vec<Numbered>,
    pub stored: Vec<Numbered>,
}

impl Unpaired {
    /// All must be timed. Identical ones keep their order.
    pub fn new(mut rows: Vec<Numbered>, mut stored: Vec<Numbered>) -> Self {
        for side in [&mut rows, &mut stored] {
            side.sort_unstable_by_key(|(number, known)| (known.item, known.correct, known.time(), *number));
        }
        Self { rows, stored }
    }

    /// Whether one side has a time in this unit, and the other a finer one.
    pub fn may_be_rounded(&self, unit: Precision) -> bool {
        let has = |side: &[Numbered], order| {
            side.iter().any(|(_, known)| vagueness(known.when()).cmp(&(unit as u8)) == order)
        };
        (has(&self.rows, Ordering::Equal) && has(&self.stored, Ordering::Less))
            || (has(&self.stored, Ordering::Equal) && has(&self.rows, Ordering::Less))
    }

    /// Takes out the pairs with one outcome. Times in the unit `rounded` are to the nearest, and others are cut.
    pub fn take_repeats(&mut self, rounded: Option<Precision>, pairs: &mut Vec<Pair>) {
        self.take_pairs(false, rounded, pairs);
    }

    /// Takes out the pairs with two. A void response may be given another outcome, and an arrival is too vague.
    pub fn take_conflicts(&mut self, rounded: Option<Precision>, pairs: &mut Vec<Pair>) {
        let can_conflict =
            |(_, known): &Numbered| known.validity == Validity::Counted && known.when().precision().is_some();
        let (stored, others) = std::mem::take(&mut self.stored).into_iter().partition(can_conflict);
        self.stored = stored;
        self.stored.sort_by_key(|(_, known)| (known.item, !known.correct));
        self.take_pairs(true, rounded, pairs);
        *self = Self::new(std::mem::take(&mut self.rows), [std::mem::take(&mut self.stored), others].concat());
    }

    /// Closer pairs go first, so that a date does not take the row that a finer time needs.
    fn take_pairs(&mut self, differs: bool, rounded: Option<Precision>, pairs: &mut Vec<Pair>) {
        let kinds =
            |side: &[Numbered]| side.iter().fold(0_u8, |kinds, (_, known)| kinds | 1 << vagueness(known.when()));
        let (row_kinds, stored_kinds) = (kinds(&self.rows), kinds(&self.stored));
        let (arrival, same_time) =
            (vagueness(When::Arrival(Time(0))), |row: &Known, stored: &Known| row.time().cmp(&stored.time()));
        for kind in (0..vagueness(When::Unknown)).filter(|kind| stored_kinds >> kind & 1 == 1) {
            // An export gives an arrival as its time.
            self.merge(
                differs,
                pairs,
                |own| own == kind || (kind == arrival && own < Precision::Minute as u8),
                |other| other == kind,
                same_time,
            );
        }
        let span = |known: &Known| -> Range<i64> {
            let span = known.span().unwrap_or_default();
            let shift =
                if rounded.is_some() && known.when().precision() == rounded { (span.end - span.start) / 2 } else { 0 };
            span.start - shift..span.end - shift
        };
        let place =
            |time: i64, span: Range<i64>| if span.contains(&time) { Ordering::Equal } else { time.cmp(&span.start) };
        for coarser in 1..vagueness(When::Unknown) {
            let (is_coarser, is_finer) = (|kind| kind == coarser, |kind| kind < coarser);
            if row_kinds >> coarser & 1 == 1 {
                self.merge(differs, pairs, is_coarser, is_finer, |row, stored| {
                    place(stored.time(), span(row)).reverse()
                });
            }
            if stored_kinds >> coarser & 1 == 1 {
                self.merge(differs, pairs, is_finer, is_coarser, |row, stored| place(row.time(), span(stored)));
            }
        }
    }

    /// One pass along both sides, over those whose vagueness is wanted.
    fn merge(
        &mut self,
        differs: bool,
        pairs: &mut Vec<Pair>,
        wants_row: impl Fn(u8) -> bool,
        wants_stored: impl Fn(u8) -> bool,
        order: impl Fn(&Known, &Known) -> Ordering,
    ) {
        const TAKEN: u32 = u32::MAX;
        // Where both sides have ids, those have decided.
        for row_has_id in [true, false] {
            let mut rows = self.rows.iter_mut().filter(|(index, row)| {
                *index != TAKEN && (row.id != 0) == row_has_id && wants_row(vagueness(row.when()))
            });
            let mut stored = self.stored.iter_mut().filter(|(nth, known)| {
                *nth != TAKEN && (known.id == 0 || !row_has_id) && wants_stored(vagueness(known.when()))
            });
            let (mut next_row, mut next_stored) = (rows.next(), stored.next());
            while let (Some((index, row)), Some((nth, known))) = (&mut next_row, &mut next_stored) {
                match (row.item, row.correct)
                    .cmp(&(known.item, known.correct != differs))
                    .then_with(|| order(row, known))
                {
                    Ordering::Less => next_row = rows.next(),
                    Ordering::Greater => next_stored = stored.next(),
                    Ordering::Equal => {
                        pairs.push(((std::mem::replace(index, TAKEN), *row), (std::mem::replace(nth, TAKEN), *known)));
                        (next_row, next_stored) = (rows.next(), stored.next());
                    }
                }
            }
        }
        self.rows.retain(|&(index, _)| index != TAKEN);
        self.stored.retain(|&(nth, _)| nth != TAKEN);
    }
}

/// How many rows of a batch repeat stored responses if times are cut, and how many more if they are rounded.
#[derive(Default)]
pub(super) struct RoundingEvidence {
    pub repeats: u64,
    gains: [i64; 2],
}

impl RoundingEvidence {
    const UNITS: [Precision; 2] = [Precision::Second, Precision::Minute];

    pub fn weigh(&mut self, unpaired: &Unpaired, repeats_if_cut: usize) {
        for (unit, gain) in
            Self::UNITS.into_iter().zip(&mut self.gains).filter(|(unit, _)| unpaired.may_be_rounded(*unit))
        {
            let mut pairs = Vec::new();
            unpaired.clone().take_repeats(Some(unit), &mut pairs);
            *gain += pairs.len() as i64 - repeats_if_cut as i64;
        }
    }

    /// Nobody answers an item twice in a second, but some do in a minute. Of rounded times, half fit either way.
    pub fn rounded_unit(&self) -> Option<Precision> {
        match self.gains {
            [_, minutes] if (3..=4 * self.repeats as i64).contains(&minutes) => Some(Precision::Minute),
            [seconds, _] if seconds > 0 => Some(Precision::Second),
            _ => None,
        }
    }
}
