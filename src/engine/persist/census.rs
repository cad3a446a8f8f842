//! How many students and responses there are, now and over time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    curriculum::{MAX_LEVELS, Node},
    model::Learner,
    types::Time,
};

/// The timeline is thinned by half whenever it reaches this many points.
const MOST_POINTS: usize = 256;

#[derive(Clone, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Census {
    pub responses: u64,
    /// Responses to items with no tags, which count at `overall` alone.
    pub untagged: u64,
    /// Students with a response that counts, by the depth of their level.
    pub students: [u64; MAX_LEVELS],
    pub latest: Option<Time>,
    /// Responses ever applied; unlike `responses`, it never falls.
    pub applied: u64,
    /// Some student has been learned again, for a late response.
    pub has_relearned: bool,
    /// The timeline has a point every 2 to the power of this many responses.
    stride_bits: u32,
    timeline: Vec<(u64, Option<Time>, [u64; MAX_LEVELS])>,
    /// How many students each level gained on each day, whatever the order in which the days arrived.
    moves: BTreeMap<i64, [i64; MAX_LEVELS]>,
    has_undated_moves: bool,
}

/// The students per level at one point of the history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimelinePoint {
    /// How many responses had been applied.
    pub responses: u64,
    /// The latest time among them.
    pub time: Option<Time>,
    /// The students at each level, coarsest first.
    pub students: Vec<u64>,
}

impl Census {
    /// Takes a student out of the count, before they change or go.
    #[inline]
    pub fn leave(&mut self, learner: &Learner) {
        self.students[usize::from(learner.level())] -= u64::from(learner.responses() > 0);
        self.responses -= learner.responses();
    }

    #[inline]
    pub fn enter(&mut self, learner: &Learner) {
        self.students[usize::from(learner.level())] += u64::from(learner.responses() > 0);
        self.responses += learner.responses();
    }

    /// Hears that a student has changed other than by a response, or has gone.
    pub fn replace(&mut self, before: &Learner, after: Option<&Learner>) {
        let level = |learner: &Learner| (learner.responses() > 0).then_some(learner.level());
        self.leave(before);
        after.into_iter().for_each(|after| self.enter(after));
        let time = after.and_then(|after| after.last_time(Node::ROOT)).or(before.last_time(Node::ROOT));
        self.note_move(time, level(before), after.and_then(level));
    }

    /// `None` is outside the count.
    #[inline]
    pub fn note_move(&mut self, time: Option<Time>, from: Option<u8>, to: Option<u8>) {
        if from == to {
            return;
        }
        let Some(time) = time.or(self.latest) else { return self.has_undated_moves = true };
        let gains = self.moves.entry(time.0.div_euclid(Time::DAY)).or_default();
        from.into_iter().for_each(|level| gains[usize::from(level)] -= 1);
        to.into_iter().for_each(|level| gains[usize::from(level)] += 1);
    }

    #[inline]
    pub fn tick(&mut self, time: Option<Time>) {
        self.applied += 1;
        self.latest = self.latest.max(time);
        if self.applied.trailing_zeros() >= self.stride_bits {
            self.timeline.push((self.applied, self.latest, self.students));
            if self.timeline.len() == MOST_POINTS {
                self.stride_bits += 1;
                self.timeline.retain(|(applied, ..)| applied.trailing_zeros() >= self.stride_bits);
            }
        }
    }

    /// Forgets the times that a stray clock put too far after `present` for any response to have.
    pub fn disown_times_after(&mut self, present: Option<Time>) {
        let times = self.timeline.iter_mut().map(|(_, time, _)| time).chain([&mut self.latest]);
        times
            .filter(|time| **time > present.map(|present| Time(present.0 + 2 * Time::DAY)))
            .for_each(|time| *time = present);
        let Some(today) = present.map(|present| present.0.div_euclid(Time::DAY)) else { return };
        for stray in self.moves.split_off(&(today + 3)).into_values() {
            self.moves.entry(today).or_default().iter_mut().zip(stray).for_each(|(gain, more)| *gain += more);
        }
    }

    /// The students per level on each day on which that changed. A change without a time is put at the latest
    /// before it, and this is empty if there was none.
    pub fn by_date(&self, level_count: usize) -> Vec<(Time, Vec<u64>)> {
        let mut students = vec![0; level_count];
        let day = |(day, gains): (&i64, &[i64; MAX_LEVELS])| {
            students.iter_mut().zip(gains).for_each(|(count, gain)| *count += gain);
            // A late response can date a student's leaving a level before their reaching it.
            (Time(day * Time::DAY), students.iter().map(|&count| count.max(0) as u64).collect())
        };
        self.moves.iter().filter(|_| !self.has_undated_moves).map(day).collect()
    }

    pub fn timeline(&self, level_count: usize) -> Vec<TimelinePoint> {
        let earlier = self.timeline.iter().copied().filter(|&(applied, ..)| applied < self.applied);
        let point = |(responses, time, students): (u64, _, [u64; MAX_LEVELS])| TimelinePoint {
            responses,
            time,
            students: students[..level_count].to_vec(),
        };
        earlier.chain([(self.applied, self.latest, self.students)]).map(point).collect()
    }
}
