//! When to checkpoint: often enough that a start after a crash has little to learn again.

use std::time::{Duration, Instant};

use crate::store::Position;

/// In quiet times checkpoints come seldom enough to write at most this much a second.
const BYTES_PER_SECOND: f64 = 20e6;
/// A checkpoint is due after this share of the interval has gone on learning. A start may have two such stretches to
/// do again, beside opening the state.
const WORK_DIVISOR: u32 = 5;
/// Where checkpoints cannot keep up with that, a writer rests for so many times its work.
const SLOWDOWN: u32 = 8;
const LEAST_TOLERATED: Duration = Duration::from_secs(2);

pub(crate) struct Schedule {
    interval: Duration,
    /// Where and when the last checkpoint began, and the time spent learning what it holds.
    pub position: Position,
    began: Instant,
    earlier_work: Duration,
    /// The time spent learning since, and the part of it that a start could not drop.
    work: Duration,
    promised_work: Duration,
}

impl Schedule {
    pub fn new(interval: Duration, position: Position) -> Self {
        let (earlier_work, work, promised_work) = Default::default();
        Self { interval, position, began: Instant::now(), earlier_work, work, promised_work }
    }

    pub fn begin_checkpoint(&mut self, position: Position) {
        *self = Self { earlier_work: self.work, ..Self::new(self.interval, position) };
    }

    pub fn add_work(&mut self, work: Duration) {
        self.work += work;
    }

    /// Hears that no frame so far is provisional.
    pub fn promise(&mut self) {
        self.promised_work = self.work;
    }

    pub fn is_due(&self, bytes_to_write: u64) -> bool {
        let waited = self.began.elapsed();
        self.promised_work >= self.interval / WORK_DIVISOR
            || (waited >= self.interval && waited.as_secs_f64() * BYTES_PER_SECOND >= bytes_to_write as f64)
    }

    fn is_too_long(&self, work: Duration, is_committing: bool) -> bool {
        let unsaved = if is_committing { work + self.earlier_work } else { work };
        !work.is_zero() && unsaved > LEAST_TOLERATED.max(self.interval / WORK_DIVISOR * 2)
    }

    /// Whether the provisional frames need a checkpoint before they are promised.
    pub fn is_long_provisional(&self, is_committing: bool) -> bool {
        self.is_too_long(self.work - self.promised_work, is_committing)
    }

    /// How long to rest after `work`, while a checkpoint is being written.
    pub fn pause_after(&self, work: Duration) -> Duration {
        if self.is_too_long(self.promised_work, true) { work * SLOWDOWN } else { Duration::ZERO }
    }
}
