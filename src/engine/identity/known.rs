//! Responses as identity sees them, and one student's in a form that can be searched.

use std::ops::Range;

use hashbrown::{HashMap, HashTable};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    store::{Answer, Provenance, Validity},
    types::{Time, When, comparable_id},
};

/// A response that came with no time may have been given so long before it arrived, or seem so long after by its
/// sender's clock.
pub(super) const AROUND_ARRIVAL: Range<i64> = -120_000..2000;
const BLOCK: usize = 32;

/// A stored response, or a row that may repeat one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Known {
    /// A hash, or 0 for none.
    pub id: u64,
    /// Or the provenance, if there is no time.
    pub milliseconds: i64,
    /// A hash. Tags are no part of identity.
    pub item: u32,
    pub kind: u8,
    pub correct: bool,
    pub validity: Validity,
}

impl Known {
    #[inline]
    pub fn new(answer: &Answer, item_hash: u64) -> Self {
        let id = if answer.id.is_empty() { 0 } else { xxh3_64(comparable_id(answer.id).as_bytes()).max(1) };
        let (kind, milliseconds) = answer.when().to_parts();
        let milliseconds = milliseconds + answer.provenance().to_bits();
        Self { id, milliseconds, item: item_hash as u32, kind, correct: answer.correct(), validity: answer.validity() }
    }

    #[inline]
    pub fn when(&self) -> When {
        When::from_parts(self.kind, self.milliseconds)
    }

    #[inline]
    pub fn is_timed(&self) -> bool {
        self.kind != 0
    }

    /// It must be timed.
    #[inline]
    pub fn time(&self) -> i64 {
        self.milliseconds
    }

    pub fn provenance(&self) -> Provenance {
        Provenance::from_bits(if self.is_timed() { 0 } else { self.milliseconds })
    }

    /// The moments that it may stand for.
    #[inline]
    pub fn span(&self) -> Option<Range<i64>> {
        match self.when() {
            When::Unknown => None,
            When::Given(Time(time), unit) => Some(time..time + unit.milliseconds()),
            When::Arrival(Time(time)) => Some(time + AROUND_ARRIVAL.start..time + AROUND_ARRIVAL.end),
        }
    }

    /// The moments of a time that was given, were it cut or rounded to the second.
    #[inline]
    fn surroundings(&self) -> Option<Range<i64>> {
        self.when().precision().and(self.span()).map(|span| span.start - 1000..span.end + 1000)
    }

    /// Whether a request's row could be paired by its time with a response up to `reach`.
    #[inline]
    pub fn may_be_within(&self, reach: Option<Time>) -> bool {
        self.surroundings().is_some_and(|around| Some(Time(around.start)) <= reach)
    }

    pub fn with_id(self, id: u64) -> Self {
        Self { id, ..self }
    }

    /// With the id and the time of `other`, where that has them.
    pub fn amended(self, other: Self) -> Self {
        let Self { kind, milliseconds, .. } = if other.is_timed() { other } else { self };
        Self { id: if other.id == 0 { self.id } else { other.id }, kind, milliseconds, ..self }
    }
}

/// A stored response with its number among its student's, or a row with its index in its batch.
pub(super) type Numbered = (u32, Known);

/// What can be said of a student's responses without reading them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    pub length: u32,
    /// None of them stands for a later moment.
    pub reach: Option<Time>,
    pub has_untimed: bool,
}

impl Extent {
    #[inline]
    pub(super) fn add(&mut self, when: When) {
        self.length += 1;
        self.reach = self.reach.max(when.last_moment());
        self.has_untimed |= when == When::Unknown;
    }
}

#[derive(Default)]
pub(super) struct KnownResponses {
    all: Vec<Known>,
    by_id: HashTable<u32>,
    /// The reach of all the responses up to the end of each full block, so that a search can begin late.
    reaches: Vec<Option<Time>>,
    pub extent: Extent,
}

impl KnownResponses {
    pub fn push(&mut self, known: Known) {
        self.all.push(known);
        self.extent.add(known.when());
        self.list_id(self.all.len() as u32 - 1);
        if self.all.len().is_multiple_of(BLOCK) {
            self.reaches.push(self.extent.reach);
        }
    }

    pub fn clear(&mut self) {
        self.all.clear();
        self.by_id.clear();
        self.reaches.clear();
        self.extent = Extent::default();
    }

    /// Whether one of them has the id of a request's row, or its item at about its time where ids cannot decide.
    pub fn resembles(&self, row: &Known) -> bool {
        let is_near = |around: Range<i64>| {
            self.onward(0, Some(Time(around.start))).any(|(_, known)| {
                let span = known.when().precision().and(known.span());
                known.item == row.item
                    && (known.id == 0 || row.id == 0)
                    && span.is_some_and(|span| span.start < around.end && around.start < span.end)
            })
        };
        (row.id != 0 && self.with_id(row.id).next().is_some())
            || (row.may_be_within(self.extent.reach) && row.surroundings().is_some_and(is_near))
    }

    pub fn amend(&mut self, nth: u32, other: Known) {
        let before = self.all[nth as usize];
        self.all[nth as usize] = before.amended(other);
        if before.id == 0 {
            self.list_id(nth);
        }
        let reach = other.when().last_moment();
        let later = self.reaches.iter_mut().skip(nth as usize / BLOCK).chain([&mut self.extent.reach]);
        later.take_while(|known| **known < reach).for_each(|known| *known = reach);
    }

    fn list_id(&mut self, nth: u32) {
        let Self { all, by_id, .. } = self;
        if all[nth as usize].id != 0 {
            by_id.insert_unique(all[nth as usize].id, nth, |&nth| all[nth as usize].id);
        }
    }

    fn with_id(&self, id: u64) -> impl Iterator<Item = Numbered> {
        self.by_id.iter_hash(id).map(|&nth| (nth, self.all[nth as usize])).filter(move |(_, known)| known.id == id)
    }

    fn onward(&self, first: u32, since: Option<Time>) -> impl Iterator<Item = Numbered> {
        let first = (first as usize).max(self.reaches.partition_point(|&reach| reach < since) * BLOCK);
        (first as u32..).zip(self.all.get(first..).unwrap_or_default().iter().copied())
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.all.capacity() * size_of::<Known>() + self.by_id.allocation_size()
    }
}

/// What earlier requests of a frame, or earlier files of a replay, are about to add. Students go by a hash of the name.
#[derive(Default)]
pub(crate) struct Unjournaled(pub(super) HashMap<u64, PendingResponses>);

#[derive(Default)]
pub(super) struct PendingResponses {
    /// An amended response is listed again, so each has its number beside it.
    pub listed: KnownResponses,
    numbers: Vec<u32>,
    /// The places in `listed` of the amended ones, by number.
    amended: HashMap<u32, u32>,
    pub added: u32,
}

impl PendingResponses {
    pub fn push(&mut self, (nth, known): Numbered, is_amendment: bool) {
        if is_amendment {
            self.amended.insert(nth, self.numbers.len() as u32);
        }
        self.added += u32::from(!is_amendment);
        self.numbers.push(nth);
        self.listed.push(known);
    }
}

/// All that a student's rows may repeat.
#[derive(Clone, Copy)]
pub(super) struct Earlier<'a> {
    pub stored: Option<&'a KnownResponses>,
    pub pending: Option<&'a PendingResponses>,
}

impl<'a> Earlier<'a> {
    pub fn with_id(self, id: u64) -> impl Iterator<Item = Numbered> {
        self.search(move |responses, _| responses.with_id(id))
    }

    /// Those from the `first` on, less some that are all before `since`.
    pub fn onward(self, first: u32, since: Option<Time>) -> impl Iterator<Item = Numbered> {
        let found = self.search(move |responses, is_stored| responses.onward(if is_stored { first } else { 0 }, since));
        found.filter(move |&(nth, _)| nth >= first)
    }

    fn search<I: Iterator<Item = Numbered>>(
        self,
        find: impl Fn(&'a KnownResponses, bool) -> I + Copy,
    ) -> impl Iterator<Item = Numbered> {
        let amended_at = move |nth: u32| self.pending.and_then(|pending| pending.amended.get(&nth).copied());
        let stored = self.stored.into_iter().flat_map(move |stored| find(stored, true));
        let pending = self.pending.into_iter().flat_map(move |pending| {
            find(&pending.listed, false).filter_map(move |(place, known)| {
                let nth = pending.numbers[place as usize];
                amended_at(nth).is_none_or(|latest| latest == place).then_some((nth, known))
            })
        });
        stored
            .filter(move |&(nth, _)| amended_at(nth).is_none())
            .chain(pending)
            .filter(|(_, known)| known.validity != Validity::Retracted)
    }
}
