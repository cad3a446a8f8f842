//! The lines of the status log, as text or JSON.

use std::{fmt, io::Write, sync::Arc};

use parking_lot::Mutex;
use serde::Serialize;

use crate::{
    config::LogFormat,
    engine::Change,
    types::{Time, on_one_line},
};

/// Where a daemon reports: one line for each event, made for `tail -f`. Clones write to the same place.
#[derive(Clone)]
pub struct StatusLog {
    out: Arc<Mutex<dyn Write + Send>>,
    format: LogFormat,
    pub(super) course: Option<Arc<str>>,
}

impl StatusLog {
    /// A log that writes each line whole to `out`.
    pub fn new(out: impl Write + Send + 'static, format: LogFormat) -> Self {
        Self { out: Arc::new(Mutex::new(out)), format, course: None }
    }

    /// Its lines name the course.
    pub(super) fn of_course(&self, name: &str) -> Self {
        Self { course: Some(name.into()), ..self.clone() }
    }

    pub(crate) fn write(&self, event: &LogEvent) {
        #[derive(Serialize)]
        struct Line<'a> {
            at: Time,
            #[serde(skip_serializing_if = "Option::is_none")]
            course: Option<&'a str>,
            #[serde(flatten)]
            event: &'a LogEvent,
        }
        let (at, course) = (Time::now(), self.course.as_deref());
        let line = match self.format {
            LogFormat::Text => {
                let course = course.map(|name| format!("[{name}] ")).unwrap_or_default();
                format!("{} {:<8} {course}{event}", Time(at.0 - at.0 % 1000), event.name())
            }
            LogFormat::Json => serde_json::to_string(&Line { at, course, event }).expect("events are plain data"),
        };
        let mut out = self.out.lock();
        // A log that cannot be written must not stop the responses.
        let _ = out.write_all((on_one_line(&line) + "\n").as_bytes()).and_then(|()| out.flush());
    }
}

/// As a process's logger, it takes the engine's notices: recovery, rebuilds, failed writes.
impl log::Log for StatusLog {
    /// What sled has to say reaches the user through the errors that it causes.
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("grainwise")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            let message = record.args().to_string();
            self.write(&match record.level() {
                log::Level::Error => LogEvent::Error { message },
                log::Level::Warn => LogEvent::Warning { message },
                _ => LogEvent::Info { message },
            });
        }
    }

    fn flush(&self) {}
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum LogEvent {
    Summary(Box<PeriodicSummary>),
    Switch(Change),
    Mastery(Change),
    /// Changes that came too fast for a line each.
    Burst {
        switches: u64,
        mastery_changes: u64,
    },
    File {
        file: String,
        message: String,
    },
    Rejected {
        file: String,
        line: u64,
        reason: String,
    },
    Info {
        message: String,
    },
    Warning {
        message: String,
    },
    Error {
        message: String,
    },
}

/// The periodic summary. Counts are since the one before, unless they describe the state.
#[derive(Serialize)]
pub(crate) struct PeriodicSummary {
    pub responses: u64,
    pub students: u64,
    pub levels: serde_json::Map<String, serde_json::Value>,
    pub applied: u64,
    pub rate: f64,
    pub backlog: u64,
    pub backlog_bytes: u64,
    pub log_loss: Option<f64>,
    pub switches: u64,
    pub duplicates: u64,
    pub skipped: u64,
    pub rejected: u64,
    pub untagged: u64,
    pub halted: Option<String>,
}

impl LogEvent {
    fn name(&self) -> &'static str {
        match self {
            Self::Summary(_) => "summary",
            Self::Switch(_) => "switch",
            Self::Mastery(_) => "mastery",
            Self::Burst { .. } => "burst",
            Self::File { .. } => "file",
            Self::Rejected { .. } => "rejected",
            Self::Info { .. } => "info",
            Self::Warning { .. } => "warning",
            Self::Error { .. } => "error",
        }
    }
}

impl fmt::Display for LogEvent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Summary(digest) => digest.fmt(out),
            Self::Switch(change) | Self::Mastery(change) => change.fmt(out),
            Self::Burst { switches, mastery_changes } => {
                write!(
                    out,
                    "{switches} more switches and {mastery_changes} more changes of mastery, all in the change feed"
                )
            }
            Self::File { file, message } => write!(out, "{file:?}: {message}"),
            Self::Rejected { file, line, reason } => write!(out, "{file:?}:{line}: {reason}"),
            Self::Info { message } | Self::Warning { message } | Self::Error { message } => out.write_str(message),
        }
    }
}

impl fmt::Display for PeriodicSummary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { responses, students, applied, rate, backlog, backlog_bytes, switches, duplicates, rejected, .. } =
            self;
        let levels: Vec<String> = self.levels.iter().map(|(level, students)| format!("{level} {students}")).collect();
        let loss = self.log_loss.map_or("-".into(), |loss| format!("{loss:.3}"));
        write!(
            out,
            "{responses} responses (+{applied}, {rate:.0}/s) | backlog {backlog} queued, {backlog_bytes} bytes unread"
        )?;
        write!(out, " | {students} students: {} | log loss {loss} | {switches} switches", levels.join(", "))?;
        write!(out, " | {duplicates} duplicates, {} skipped, {rejected} rejected", self.skipped)?;
        if self.untagged > 0 {
            write!(out, ", {} untagged", self.untagged)?;
        }
        self.halted.iter().try_for_each(|cause| write!(out, " | HALTED: {cause}"))
    }
}
