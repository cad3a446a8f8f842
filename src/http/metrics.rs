//! Prometheus metrics. None of them names a student.

use std::collections::HashMap;

use axum::http::StatusCode;
use parking_lot::Mutex;
use prometheus_client::{
    metrics::{
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::{ConstGauge, Gauge},
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use crate::{
    engine::{ReplicaStatus, Status},
    types::Activity,
};

/// What only the server can count. The rest is read from the engine and the daemon at each scrape.
pub(super) struct Metrics {
    replies: Family<[(&'static str, u16); 1], Counter>,
    pub acknowledgement_seconds: Histogram,
    /// By name: the state's figure at the last scrape, and the counter. A rebuild or an erasure can lower the figure.
    rises: Mutex<HashMap<&'static str, (f64, f64)>>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            replies: Family::default(),
            rises: Mutex::default(),
            acknowledgement_seconds: Histogram::new(exponential_buckets(0.000_125, 2.0, 16)),
        }
    }
}

impl Metrics {
    pub fn count_reply(&self, status: StatusCode) {
        self.replies.get_or_create(&[("code", status.as_u16())]).inc();
    }

    pub(super) fn registry(&self, status: &Status, activity: &Activity) -> Registry {
        let mut registry = Registry::with_prefix("grainwise");
        registry.register("http_replies", "Replies by status code, the probes aside", self.replies.clone());
        let help = "The time from queueing a request to its being durable";
        registry.register("acknowledgement_seconds", help, self.acknowledgement_seconds.clone());

        let outcomes = Family::<[(&str, &str); 1], Counter>::default();
        let Activity { applied, duplicates, conflicts, skipped, rejected, .. } = *activity;
        let counts = [applied, duplicates, conflicts, skipped, rejected];
        for (outcome, count) in ["applied", "duplicate", "conflict", "skipped", "rejected"].into_iter().zip(counts) {
            outcomes.get_or_create(&[("status", outcome)]).inc_by(count);
        }
        registry.register("responses", "Responses received since the start, by what became of them", outcomes);

        let students = Family::<[(&str, String); 1], Gauge>::default();
        for level in &status.levels {
            // The encoder writes a label's value as it is.
            let name = level.name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            students.get_or_create(&[("level", name)]).set(level.students as i64);
        }
        registry.register("students", "Students at each level", students);

        for (name, help, count) in [
            ("switches", "Switches of level", status.switches as f64),
            ("mastery_gained", "Nodes that became mastered", status.mastery_gained as f64),
            ("mastery_lost", "Nodes that ceased to be mastered", status.mastery_lost as f64),
            ("predictions", "Predictions scored", status.scored as f64),
            (
                "log_loss",
                "The summed log loss of those predictions",
                status.log_loss.unwrap_or(0.0) * status.scored as f64,
            ),
            ("untagged", "Responses to items with no tags", status.untagged as f64),
        ] {
            let mut rises = self.rises.lock();
            let (last, total) = rises.entry(name).or_default();
            *total += (count - std::mem::replace(last, count)).max(0.0);
            registry.register(name, help, ConstCounter::new(*total));
        }
        for (name, help, value) in [
            ("accepting", "1 while responses are accepted, 0 after a failed write", u64::from(status.halted.is_none())),
            ("stored_responses", "Responses that count", status.responses),
            ("queued_responses", "Responses waiting for the writer", activity.queued),
            ("inbox_unread_bytes", "Bytes in the inbox that have not been read", activity.unread_bytes),
            ("journal_bytes", "The size of the journal", status.journal_bytes),
            ("since_checkpoint_bytes", "The journal written since the last checkpoint", status.bytes_since_checkpoint),
            ("estimates_bytes", "The size of the estimates on disk", status.estimates_bytes),
            ("cache_bytes", "The size of the students in memory", status.cache_bytes),
        ] {
            registry.register(name, help, ConstGauge::new(value as i64));
        }
        if let Some(ReplicaStatus { offset, lag, ready, .. }) = status.replica {
            for (name, help, value) in [
                ("kafka_offset", "The next offset to apply", offset),
                ("kafka_lag", "The offsets that are left to apply", lag.unwrap_or(0) as i64),
                ("kafka_ready", "1 unless the replica is behind its topic", ready.into()),
            ] {
                registry.register(name, help, ConstGauge::new(value));
            }
        }
        registry
    }
}
