//! Settings of the running process. A state directory does not remember them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::types::{Invalid, Result};

/// Memory and checkpoints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StoreSettings {
    /// The memory for students, in MiB. Those who do not fit are read from the store when needed.
    pub cache_mb: f64,
    /// About the longest that a start after a crash may take, and the time between checkpoints under light load.
    /// Nothing acknowledged depends on it.
    pub checkpoint_seconds: f64,
}

impl Default for StoreSettings {
    fn default() -> Self {
        Self { cache_mb: 512.0, checkpoint_seconds: 5.0 }
    }
}

impl StoreSettings {
    pub(crate) fn without_disk() -> Self {
        Self { cache_mb: f64::INFINITY, checkpoint_seconds: f64::INFINITY }
    }

    pub(crate) fn cache_bytes(&self) -> usize {
        (self.cache_mb * f64::from(1 << 20)) as usize
    }

    pub(crate) fn checkpoint_interval(&self) -> Duration {
        seconds(self.checkpoint_seconds)
    }

    pub(crate) fn check(&self) -> Result<()> {
        at_least(0.0, [("store.cache_mb", self.cache_mb), ("store.checkpoint_seconds", self.checkpoint_seconds)])
    }
}

/// How the status log is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum LogFormat {
    /// A line of text for each event
    #[default]
    Text,
    /// A JSON object on each line
    Json,
}

/// The daemon's queue and status log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DaemonSettings {
    /// How many requests may wait for the writer.
    pub queue: usize,
    /// The time between two summaries in the status log.
    pub summary_seconds: f64,
    /// The most switches, and the most changes of mastery, that get lines of their own in a second.
    pub lines_per_second: usize,
    /// How the status log is written.
    pub log_format: LogFormat,
}

impl Default for DaemonSettings {
    fn default() -> Self {
        Self { queue: 1024, summary_seconds: 10.0, lines_per_second: 20, log_format: LogFormat::Text }
    }
}

impl DaemonSettings {
    pub(crate) fn check(&self) -> Result<()> {
        at_least(1.0, [("daemon.queue", self.queue as f64)])?;
        at_least(0.01, [("daemon.summary_seconds", self.summary_seconds)])
    }
}

/// The limits of the HTTP server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpSettings {
    /// The largest body, in MiB.
    pub max_body_mb: usize,
    /// The most responses in one request, and the most students or items in one query.
    pub max_batch: usize,
    /// How long a client may take over its headers, over its body, or over reading the reply.
    pub timeout_seconds: f64,
    /// The most connections at once.
    pub max_connections: usize,
    /// The most MiB of bodies in hand at once, over all connections.
    pub max_buffered_mb: usize,
    /// The sites whose pages may send responses with the write-only token, such as `https://moodle.example.org`.
    pub allowed_origins: Vec<String>,
}

impl Default for HttpSettings {
    fn default() -> Self {
        Self {
            max_body_mb: 16,
            max_batch: 50_000,
            timeout_seconds: 10.0,
            max_connections: 900,
            max_buffered_mb: 128,
            allowed_origins: Vec::new(),
        }
    }
}

impl HttpSettings {
    /// Refuses limits under which nothing could be served.
    pub fn check(&self) -> Result<()> {
        let counts = [
            ("http.max_body_mb", self.max_body_mb),
            ("http.max_batch", self.max_batch),
            ("http.max_connections", self.max_connections),
        ];
        at_least(1.0, counts.map(|(name, count)| (name, count as f64)))?;
        let is_origin = |origin: &&String| {
            let host = origin.strip_prefix("https://").or(origin.strip_prefix("http://")).unwrap_or_default();
            !host.is_empty()
                && host
                    .bytes()
                    .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b".-_:[]".contains(&byte))
        };
        if let Some(origin) = self.allowed_origins.iter().find(|origin| !is_origin(origin)) {
            return Err(Invalid::setting("http.allowed_origins").error(format!(
                "{origin:?} is not an origin; write it in lower case with no path, as https://moodle.example.org"
            )));
        }
        at_least(self.max_body_mb as f64, [("http.max_buffered_mb", self.max_buffered_mb as f64)])?;
        at_least(0.01, [("http.timeout_seconds", self.timeout_seconds)])
    }
}

/// A checked setting as a duration. A century stands for forever, and still adds to an instant.
pub(crate) fn seconds(setting: f64) -> Duration {
    Duration::from_secs_f64(setting.min(3e9))
}

pub(super) fn at_least<const N: usize>(least: f64, settings: [(&str, f64); N]) -> Result<()> {
    match settings.iter().find(|(_, value)| value.is_nan() || *value < least) {
        Some((name, value)) => {
            Err(Invalid::setting(name).error(format!("`{name}` is {value}; make it {least} or more")))
        }
        None => Ok(()),
    }
}
