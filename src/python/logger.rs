//! The library's notices, to Python's logger `grainwise`.
//!
//! They wait in a queue for the calling thread. A thread that took the GIL to log while it held one of the engine's
//! locks could deadlock with one that holds the GIL and wants that lock.

use log::{Level, LevelFilter, Log, Metadata, Record};
use parking_lot::Mutex;
use pyo3::prelude::*;

use crate::types::on_one_line;

struct Queue(Mutex<Vec<(Level, String)>>);

static QUEUE: Queue = Queue(Mutex::new(Vec::new()));

pub(super) fn install() {
    if log::set_logger(&QUEUE).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

pub(super) fn hand_over(py: Python) -> PyResult<()> {
    let notices = std::mem::take(&mut *QUEUE.0.lock());
    for (level, message) in notices {
        let method = match level {
            Level::Error => "error",
            Level::Warn => "warning",
            _ => "info",
        };
        py.import("logging")?.call_method1("getLogger", ("grainwise",))?.call_method1(method, (message,))?;
    }
    Ok(())
}

impl Log for Queue {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("grainwise")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            let notice = (record.level(), on_one_line(&record.args().to_string()));
            self.0.lock().push(notice);
        }
    }

    fn flush(&self) {}
}
