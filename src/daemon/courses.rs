//! The workers of the courses other than the default one, which may be made while the daemon runs.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::{
    queue::{Sender, stopped},
    sources::EngineSink,
    status_log::StatusLog,
    worker::{CourseSources, Worker},
};
use crate::{config::DaemonSettings, engine::Engine, types::Result};

pub(crate) struct CourseWorkers {
    status_log: Option<StatusLog>,
    settings: DaemonSettings,
    /// Gone once the daemon stops.
    running: Mutex<Option<Running>>,
}

struct Running {
    default: Engine,
    sources: BTreeMap<String, CourseSources>,
    workers: BTreeMap<String, Worker>,
}

impl CourseWorkers {
    pub(super) fn new(
        default: Engine,
        sources: BTreeMap<String, CourseSources>,
        status_log: Option<StatusLog>,
        settings: DaemonSettings,
    ) -> Self {
        Self { status_log, settings, running: Mutex::new(Some(Running { default, sources, workers: BTreeMap::new() })) }
    }

    /// Starts the course's worker if it has none yet.
    pub fn serve(&self, name: &str) -> Result<(Engine, Sender)> {
        self.with_worker(name, |worker| (worker.engine.clone(), worker.sender.clone()))
    }

    pub(super) fn sink(&self, name: &str) -> Result<EngineSink> {
        self.with_worker(name, |worker| worker.sink.clone())
    }

    fn with_worker<T>(&self, name: &str, read: impl FnOnce(&Worker) -> T) -> Result<T> {
        let mut running = self.running.lock();
        let Running { default, sources, workers } = running.as_mut().ok_or_else(stopped)?;
        if !workers.contains_key(name) {
            let (own, log) = (
                sources.get(name).cloned().unwrap_or_default(),
                self.status_log.as_ref().map(|log| log.of_course(name)),
            );
            workers.insert(name.into(), Worker::start(default.course(name)?, own, log, &self.settings)?);
        }
        Ok(read(&workers[name]))
    }

    pub(super) fn drain(&self) -> Result<()> {
        let mut workers = self.running.lock().take().map(|running| running.workers).unwrap_or_default();
        workers.values_mut().for_each(Worker::signal_stop);
        workers.values_mut().map(Worker::drain).fold(Ok(()), Result::and)
    }
}
