//! The library's notices, on standard error or in the daemon's status log.

use std::{io::Write, sync::OnceLock};

use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::{daemon::StatusLog, types::on_one_line};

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
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("grainwise")
    }

    fn log(&self, record: &Record) {
        let prefix = match record.level() {
            Level::Error => "error: ",
            Level::Warn => "warning: ",
            _ => "",
        };
        match self.0.get() {
            Some(status_log) => status_log.log(record),
            None if self.enabled(record.metadata()) => {
                let _ = writeln!(std::io::stderr(), "{prefix}{}", on_one_line(&record.args().to_string()));
            }
            None => {}
        }
    }

    fn flush(&self) {}
}
