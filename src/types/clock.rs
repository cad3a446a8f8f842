//! Noticing that the system clock has been set.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use super::time::Time;

/// A smaller step is drift, or a pause between two readings.
const LEAST_STEP: i64 = 60_000;

/// The system clock, and the one that nobody can set, read together.
#[derive(Clone, Copy)]
pub(crate) struct ClockReading {
    pub time: Time,
    pub instant: Instant,
}

impl ClockReading {
    pub fn now() -> Self {
        Self { time: Time::now(), instant: Instant::now() }
    }

    /// By how many milliseconds the system clock has been set since `earlier`, if it has.
    pub fn step_since(self, earlier: Self) -> Option<i64> {
        let step = self.time.0 - earlier.time.0 - self.instant.duration_since(earlier.instant).as_millis() as i64;
        (step.abs() >= LEAST_STEP).then_some(step)
    }
}

/// A clock that has not gone back by then was set right.
const LONGEST_EXCURSION: Duration = Duration::from_secs(86_400);

pub(crate) struct ClockWatch {
    last: ClockReading,
    latest_arrival: Option<Time>,
    excursion: Option<Excursion>,
}

impl Default for ClockWatch {
    fn default() -> Self {
        Self { last: ClockReading::now(), latest_arrival: None, excursion: None }
    }
}

/// Only a clock that comes back to where it would have been is known to have strayed.
pub(crate) struct Excursion {
    pub before: ClockReading,
    pub step: i64,
    /// Those who answered meanwhile.
    pub students: HashSet<String>,
}

impl ClockWatch {
    /// Reads the clock before these students' responses are stored, and returns an excursion that has just ended.
    pub fn read<'a>(&mut self, students: impl Iterator<Item = &'a str>) -> Option<Excursion> {
        let now = ClockReading::now();
        let before = std::mem::replace(&mut self.last, now);
        let ended = self.excursion.take_if(|excursion| now.step_since(excursion.before).is_none());
        self.excursion.take_if(|excursion| excursion.before.instant.elapsed() > LONGEST_EXCURSION);
        let step = now.step_since(before);
        self.latest_arrival.take_if(|_| step.is_some());
        if let Some(step) = step.filter(|_| ended.is_none()) {
            self.excursion = Some(Excursion { before, step, students: HashSet::new() });
        }
        if let Some(excursion) = &mut self.excursion {
            excursion.students.extend(students.map(String::from));
        }
        ended
    }

    /// Requests are stamped and read side by side, so one may overtake another. That makes neither late.
    pub fn keep_in_order(&mut self, arrival: Time) -> Time {
        let overtaker = self.latest_arrival.filter(|latest| (0..LEAST_STEP).contains(&(latest.0 - arrival.0)));
        *self.latest_arrival.insert(overtaker.unwrap_or(arrival))
    }
}
