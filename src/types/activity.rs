//! What a daemon has done since it started.

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{log::Summary, response::Outcome};

/// A daemon's counts since it started, and its backlog now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// Responses that were new.
    pub applied: u64,
    /// Responses that were known already.
    pub duplicates: u64,
    /// Responses whose id was known with other content.
    pub conflicts: u64,
    /// Responses of a kind that does not count.
    pub skipped: u64,
    /// Bad responses and rows.
    pub rejected: u64,
    /// Responses waiting in the queue.
    pub queued: u64,
    /// Bytes in the inbox that have not been read yet.
    pub unread_bytes: u64,
    /// Responses applied per second, over the last few seconds.
    pub rate: f64,
}

impl Activity {
    pub(crate) fn count(&mut self, outcome: Outcome) {
        *match outcome {
            Outcome::Applied => &mut self.applied,
            Outcome::Duplicate => &mut self.duplicates,
            Outcome::Conflict => &mut self.conflicts,
            Outcome::Skipped => &mut self.skipped,
            Outcome::Rejected => &mut self.rejected,
        } += 1;
    }

    pub(crate) fn count_file(&mut self, summary: &Summary, rejected: usize) {
        self.applied += summary.applied;
        self.duplicates += summary.duplicates;
        self.conflicts += summary.conflicts.len() as u64;
        self.skipped += summary.skipped.values().sum::<u64>();
        self.rejected += rejected as u64;
    }
}

pub(crate) type Counters = Mutex<Activity>;
