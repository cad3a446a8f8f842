//! One budget of memory for all the courses of a state. Those in use share it evenly, and idle ones give way.

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

/// A course is in use for so long after a write.
const IN_USE: Duration = Duration::from_secs(10);

/// What holds students in memory.
pub(crate) trait Holder: Send + Sync {
    /// Lets go of all but so many bytes, unless it is busy. Returns what it holds then.
    fn shrink_to(&self, bytes: usize) -> Option<usize>;
}

struct Holding {
    holder: Option<Weak<dyn Holder>>,
    bytes: usize,
    written: Instant,
}

/// One course's way to the budget.
pub(crate) struct MemoryShare {
    total: usize,
    holdings: Arc<Mutex<Vec<Holding>>>,
    own: usize,
}

impl MemoryShare {
    pub fn first(total: usize) -> Self {
        Self { total, holdings: Arc::default(), own: 0 }.another()
    }

    pub fn another(&self) -> Self {
        let mut holdings = self.holdings.lock();
        holdings.push(Holding { holder: None, bytes: 0, written: Instant::now() });
        Self { total: self.total, holdings: Arc::clone(&self.holdings), own: holdings.len() - 1 }
    }

    pub fn belongs_to(&self, holder: Weak<dyn Holder>) {
        self.holdings.lock()[self.own].holder = Some(holder);
    }

    /// All but what the other courses may keep.
    pub fn allowance(&self) -> usize {
        let holdings = self.holdings.lock();
        self.total - self.others(&holdings).map(|(_, kept)| kept).sum::<usize>()
    }

    /// The other courses, each with the bytes that it may keep.
    fn others<'a>(&'a self, holdings: &'a [Holding]) -> impl Iterator<Item = (usize, usize)> + 'a {
        let others = move || (0..holdings.len()).filter(move |&other| other != self.own && holdings[other].bytes > 0);
        let is_in_use = move |other: usize| holdings[other].written.elapsed() < IN_USE;
        let even = self.total / (1 + others().filter(|&other| is_in_use(other)).count());
        others().map(move |other| (other, if is_in_use(other) { even.min(holdings[other].bytes) } else { 0 }))
    }

    /// Hears what this course holds after a write, and takes any excess from the others, the longest idle first.
    pub fn settle(&self, bytes: usize) {
        let mut holdings = self.holdings.lock();
        (holdings[self.own].bytes, holdings[self.own].written) = (bytes, Instant::now());
        let mut excess = holdings.iter().map(|holding| holding.bytes).sum::<usize>().saturating_sub(self.total);
        if excess == 0 {
            return;
        }
        let describe = |(other, kept): (usize, usize)| {
            let Holding { holder, bytes, written } = &holdings[other];
            Some((*written, other, holder.as_ref()?.upgrade()?, *bytes, kept))
        };
        let mut others: Vec<_> = self.others(&holdings).filter_map(describe).collect();
        drop(holdings);
        others.sort_by_key(|&(written, ..)| written);
        for (_, other, holder, held, kept) in others {
            let wanted = held.saturating_sub(excess).max(kept);
            if let Some(now) = (wanted < held).then(|| holder.shrink_to(wanted)).flatten() {
                self.holdings.lock()[other].bytes = now;
                excess = excess.saturating_sub(held.saturating_sub(now));
            }
        }
    }
}
