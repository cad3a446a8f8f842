//! Counts of the responses that a daemon has not learned, by reason. They name no student and no file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    bad_row::{kind_of, without_values},
    response::Outcome,
    time::Time,
};

/// A reason is forgotten once it has not come up for this long, or so many others have since.
const KEPT_FOR: i64 = 30 * Time::DAY;
const MOST_REASONS: usize = 100;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Omitted {
    pub outcome: Outcome,
    pub reason: String,
    pub responses: u64,
    pub last: Time,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Omissions(BTreeMap<String, Omitted>);

impl Omissions {
    pub fn add(&mut self, outcome: Outcome, reason: &str, responses: u64, now: Time) {
        let new = || Omitted { outcome, reason: without_values(reason), responses: 0, last: now };
        let known = self.0.entry(kind_of(reason)).or_insert_with(new);
        let earlier = if known.is_kept(now) { known.responses } else { 0 };
        (known.responses, known.last) = (earlier + responses, now);
        if self.0.len() > MOST_REASONS {
            let stalest = self.0.iter().min_by_key(|(_, omitted)| omitted.last).map(|(kind, _)| kind.clone());
            stalest.map(|kind| self.0.remove(&kind));
        }
    }

    /// From the latest.
    pub fn list(&self, now: Time) -> Vec<Omitted> {
        let mut all: Vec<Omitted> = self.0.values().filter(|omitted| omitted.is_kept(now)).cloned().collect();
        all.sort_by_key(|omitted| std::cmp::Reverse(omitted.last));
        all
    }
}

impl Omitted {
    fn is_kept(&self, now: Time) -> bool {
        now.0 - self.last.0 < KEPT_FOR
    }
}
