//! How far a replica is behind its topic. It goes by the clock that nobody can set, and changes no estimate.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};

use crate::engine::{OnCaughtUp, Progress};

pub(super) struct Tracker {
    max_lag: Duration,
    standing: Mutex<Standing>,
    changed: Condvar,
}

#[derive(Default)]
struct Standing {
    /// Every offset before this is applied and durable.
    applied: Option<i64>,
    /// The partition's end as the brokers last gave it.
    end: i64,
    /// Recent ends that have yet to be reached, each with the moment at which it was asked for.
    unreached: VecDeque<(Instant, i64)>,
    /// All that the partition held at this moment is applied.
    complete_at: Option<Instant>,
    /// Those who wait for that moment to reach theirs, in order.
    waiting: VecDeque<(Instant, OnCaughtUp)>,
    /// One of them has come since the brokers were last asked.
    is_probe_wanted: bool,
    /// It holds what any replica does at its offset.
    is_in_agreement: bool,
    has_caught_up: bool,
    has_stopped: bool,
}

impl Tracker {
    pub fn new(max_lag: Duration) -> Self {
        Self { max_lag, standing: Mutex::default(), changed: Condvar::new() }
    }

    fn update(&self, change: impl FnOnce(&mut Standing)) {
        let mut standing = self.standing.lock();
        change(&mut standing);
        while let Some(&(asked, end)) = standing.unreached.front() {
            if standing.applied >= Some(end) {
                standing.complete_at = standing.complete_at.max(Some(asked));
            } else if asked.elapsed() < self.max_lag {
                break;
            }
            standing.unreached.pop_front();
        }
        let complete_at = standing.complete_at;
        while let Some((_, then)) = standing.waiting.pop_front_if(|(since, _)| Some(*since) <= complete_at) {
            then();
        }
        standing.has_caught_up |= self.is_ready(&standing);
        self.changed.notify_all();
    }

    fn is_ready(&self, standing: &Standing) -> bool {
        standing.is_in_agreement
            && !standing.has_stopped
            && standing.complete_at.is_some_and(|at| at.elapsed() < self.max_lag)
    }

    pub fn read_from(&self, offset: i64) {
        self.update(|standing| (standing.applied, standing.complete_at) = (Some(offset), None));
    }

    pub fn note_applied(&self, next: i64) {
        self.update(|standing| standing.applied = Some(next));
    }

    pub fn note_end(&self, asked: Instant, end: i64) {
        self.update(|standing| {
            standing.end = end;
            standing.unreached.push_back((asked, end));
        });
    }

    pub fn note_agreement(&self, is_in_agreement: bool) {
        self.update(|standing| standing.is_in_agreement = is_in_agreement);
    }

    pub fn stop(&self) {
        self.update(|standing| (standing.has_stopped, standing.waiting) = (true, VecDeque::new()));
    }

    pub fn applied(&self) -> Option<i64> {
        self.standing.lock().applied
    }

    pub fn complete_at(&self) -> Option<Instant> {
        self.standing.lock().complete_at
    }

    pub fn progress(&self) -> Progress {
        let standing = self.standing.lock();
        Progress {
            lag: standing.applied.map_or(0, |applied| (standing.end - applied).max(0) as u64),
            is_ready: self.is_ready(&standing),
            has_caught_up: standing.has_caught_up,
        }
    }

    /// False if the time was up first.
    pub fn wait_until_ready(&self, patience: Duration) -> bool {
        let mut standing = self.standing.lock();
        self.changed.wait_while_for(
            &mut standing,
            |standing| !standing.has_stopped && !self.is_ready(standing),
            patience,
        );
        self.is_ready(&standing)
    }

    pub fn when_caught_up(&self, then: OnCaughtUp) {
        self.update(|standing| {
            if self.is_ready(standing) {
                standing.waiting.push_back((Instant::now(), then));
                standing.is_probe_wanted = true;
            }
        });
    }

    /// Waits up to `period` for somebody to want the brokers asked. All who have come meanwhile share the answer. False
    /// once the replica has stopped.
    pub fn wait_to_probe(&self, period: Duration) -> bool {
        let mut standing = self.standing.lock();
        self.changed.wait_while_for(
            &mut standing,
            |standing| !standing.has_stopped && !standing.is_probe_wanted,
            period,
        );
        standing.is_probe_wanted = false;
        !standing.has_stopped
    }
}
