//! The library's notices, on standard error or in the daemon's status log.

use std::{io::Write, sync::OnceLock};

use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::{
    StatusLog,
    daemon::{Event, on_one_line},
};

struct Logger(OnceLock<StatusLog>);

static LOGGER: Logger = Logger(OnceLock::new());

pub(super) fn install() {
    if log::set_logger(&LOGGER).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

pub(super) fn send_to(status_log: StatusLog) {
    let _ = LOGGER.0.set(status_log);
}

impl Log for Logger {
    /// What sled has to say reaches the user through the errors that it causes.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("grainwise")
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let message = record.args().to_string();
        let (prefix, event) = match record.level() {
            Level::Error => ("error: ", Event::Error { message }),
            Level::Warn => ("warning: ", Event::Warning { message }),
            _ => ("", Event::Info { message }),
        };
        match self.0.get() {
            Some(status_log) => status_log.write(&event),
            None => _ = writeln!(std::io::stderr(), "{prefix}{}", on_one_line(&event.to_string())),
        }
    }

    fn flush(&self) {}
}
