//! The threads that feed one course.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    path::PathBuf,
    sync::Arc,
    thread::JoinHandle,
};

use super::{
    queue::{self, Sender},
    reporter::Reporter,
    scrubber::scrub,
    skills_watcher::watch_skills,
    sources::EngineSink,
    status_log::StatusLog,
};
use crate::{
    config::DaemonSettings,
    engine::Engine,
    source::{Inbox, Source},
    types::{Counters, Error, Result, spawn},
};

/// What a daemon watches for one course.
#[derive(Clone, Debug, Default)]
pub struct CourseSources {
    /// A directory whose files are read as they appear and grow.
    pub watch: Option<PathBuf>,
    /// A skills table that is taken in at the start, and whenever it changes.
    pub skills: Option<PathBuf>,
}

/// Dropping it stops them, as [`Self::drain`] does.
pub(super) struct Worker {
    pub engine: Engine,
    pub sender: Sender,
    pub sink: EngineSink,
    /// These end once the channel beside them is dropped.
    watchers: Option<(crossbeam_channel::Sender<()>, Vec<JoinHandle<()>>)>,
    reporter: Option<(crossbeam_channel::Sender<()>, JoinHandle<()>)>,
    writer: Option<JoinHandle<()>>,
}

impl Worker {
    pub fn start(
        engine: Engine,
        CourseSources { watch, skills }: CourseSources,
        status_log: Option<StatusLog>,
        settings: &DaemonSettings,
    ) -> Result<Self> {
        // A damaged journal halts the engine, which says so and still answers reads.
        let _ = engine.check_before_writing();
        let counters = Arc::new(Counters::default());
        let (events, event_queue) = crossbeam_channel::bounded(256);
        let sources: Vec<Box<dyn Source>> =
            watch.iter().map(|path| Ok(Box::new(Inbox::open(path, engine.reader())?) as _)).collect::<Result<_>>()?;
        engine.set_inbox(watch.and_then(|path| std::path::absolute(path).ok()));
        let sink = EngineSink { engine: engine.clone(), counters: Arc::clone(&counters), events };
        let (sender, writer) = queue::start(engine.clone(), settings.queue, counters)?;
        let (stop, stopping) = crossbeam_channel::bounded(0);
        let mut worker =
            Self { engine, sender, sink: sink.clone(), watchers: None, reporter: None, writer: Some(writer) };

        if let Some(log) = status_log {
            let (stop, stopping) = crossbeam_channel::bounded(0);
            let reporter = Reporter::new(worker.engine.clone(), worker.sender.clone(), log, settings);
            worker.reporter = Some((stop, spawn("status", move || reporter.run(&event_queue, &stopping))?));
        }
        let threads = &mut worker.watchers.insert((stop, Vec::new())).1;
        if worker.engine.directory().is_some() {
            let stopping = stopping.clone();
            threads.push(spawn_vital("scrubber", &worker.engine, move |engine| scrub(engine, &stopping))?);
        }
        for mut source in sources {
            let (sink, stopping) = (sink.clone(), stopping.clone());
            threads.push(spawn_vital(source.name(), &worker.engine, move |_| sink.follow(&mut *source, &stopping))?);
        }
        if let Some(path) = skills {
            let at_start = worker.engine.skills();
            threads.push(spawn_vital("skills", &worker.engine, move |engine| {
                watch_skills(&path, engine, at_start, &stopping)
            })?);
        }
        Ok(worker)
    }

    /// Its threads begin to end, so that those of many courses do so side by side.
    pub fn signal_stop(&mut self) {
        self.watchers.iter_mut().for_each(|(stop, _)| *stop = crossbeam_channel::bounded(0).0);
    }

    pub fn drain(&mut self) -> Result<()> {
        let watchers = self.watchers.take().map(|(_, threads)| threads).unwrap_or_default();
        let mut panicked = watchers.into_iter().filter_map(|thread| thread.join().err()).count() > 0;
        if let Some(writer) = self.writer.take() {
            self.sender.close();
            panicked |= writer.join().is_err();
        }
        let checkpointed = self.engine.checkpoint_course();
        panicked |= self.reporter.take().map(|(_, thread)| thread).is_some_and(|thread| thread.join().is_err());
        if panicked { Err(Error::Halted("one of the daemon's threads failed".into())) } else { checkpointed }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Unless the start failed half way, it has been drained already.
        let _ = self.writer.is_some().then(|| self.drain());
    }
}

/// Starts a thread without which input would be ignored in silence. If it panics, the engine halts, and so says so.
pub(super) fn spawn_vital(
    name: &'static str,
    engine: &Engine,
    work: impl FnOnce(&Engine) + Send + 'static,
) -> Result<JoinHandle<()>> {
    let engine = engine.clone();
    spawn(name, move || {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| work(&engine))) {
            engine.halt(&format!("the {name} thread met a fault in grainwise"));
            resume_unwind(panic);
        }
    })
}
