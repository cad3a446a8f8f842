//! The order in which one student's responses are learned, whatever the order in which they came.

use super::{time::Time, when::When};

/// No student is away for this long, so of two times further apart, the earlier is from a clock that was never set.
pub(crate) const LONGEST_ABSENCE: i64 = 10 * 365 * Time::DAY;

impl When {
    /// Whether it belongs before a response at `latest`.
    #[inline]
    pub fn is_late(self, latest: Option<Time>) -> bool {
        self.last_moment().zip(latest).is_some_and(|(own, latest)| (1..=LONGEST_ABSENCE).contains(&(latest.0 - own.0)))
    }

    /// Where it sorts, coming after responses up to `latest`. It stays behind those as far as its time allows.
    #[inline]
    pub fn place(self, latest: Option<Time>) -> Option<Time> {
        if self.is_late(latest) { self.last_moment() } else { self.time().max(latest) }
    }
}

/// The indices of a student's responses in time order, each with the time to learn it at.
pub(crate) fn in_time_order(whens: impl Iterator<Item = When> + Clone) -> Vec<(usize, Option<Time>)> {
    if whens.clone().filter_map(When::time).is_sorted() {
        return whens.map(When::time).enumerate().collect();
    }
    let mut whens: Vec<When> = whens.collect();
    forget_stray_arrivals(&mut whens);
    let mut latest = None;
    let mut places: Vec<(Option<Time>, usize)> = Vec::with_capacity(whens.len());
    for (index, when) in whens.iter().enumerate() {
        let place = when.place(latest);
        latest = latest.max(place);
        places.push((place, index));
    }
    places.sort();
    places.into_iter().map(|(_, index)| (index, whens[index].time())).collect()
}

/// Arrivals are in order by their nature. Those outside the longest ordered run were stamped by a stray clock.
fn forget_stray_arrivals(whens: &mut [When]) {
    let (mut ends, mut before) = (Vec::<(Time, usize)>::new(), vec![None; whens.len()]);
    for (index, when) in whens.iter_mut().enumerate() {
        if let When::Arrival(time) = *when {
            let length = ends.partition_point(|&(end, _)| end <= time);
            before[index] = ends[..length].last().copied();
            ends.splice(length..ends.len().min(length + 1), [(time, index)]);
            *when = When::Unknown;
        }
    }
    for (time, index) in std::iter::successors(ends.last().copied(), |&(_, index)| before[index]) {
        whens[index] = When::Arrival(time);
    }
}
