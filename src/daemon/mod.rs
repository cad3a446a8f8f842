//! The long-running service around an engine: a queue with group commit, the sources, and the status log.

mod queue;
mod reporter;
mod scrubber;
mod skills_file;
mod skills_watcher;
mod sources;
mod status_log;

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    path::{Path, PathBuf},
    sync::Arc,
    thread::JoinHandle,
};

pub(crate) use self::{
    queue::stopped,
    skills_file::{is_to_be_taken, note_as_taken},
};
pub use self::{
    queue::{Receipt, Sender},
    status_log::StatusLog,
};
use self::{reporter::Reporter, scrubber::scrub, skills_watcher::watch_skills, sources::EngineSink};
use crate::{
    config::DaemonSettings,
    engine::{Engine, LaterErasures},
    source::{Inbox, Source},
    store::is_inside,
    types::{Counters, Error, Invalid, Result, spawn},
};

/// What a daemon watches and where it reports.
#[derive(Default)]
pub struct DaemonOptions {
    /// A directory whose files are read as they appear and grow.
    pub watch: Option<PathBuf>,
    /// A skills table that is taken in at the start, and whenever it changes.
    pub skills: Option<PathBuf>,
    /// The status log, if one is wanted.
    pub status_log: Option<StatusLog>,
    /// The queue's size and the timings.
    pub settings: DaemonSettings,
}

/// Threads that feed an engine. Dropping it stops them, as [`Self::stop`] does.
///
/// ```
/// use grainwise::{Daemon, DaemonOptions, Engine, Options, Outcome, Response};
///
/// let daemon = Daemon::start(Engine::in_memory(&Options::default())?, DaemonOptions::default())?;
/// let receipt = daemon.sender().send(vec![Response::new("s-17", "q1", true).with_id("a-1")])?;
/// assert_eq!(receipt.wait()?[0].status, Outcome::Applied);
/// daemon.stop()?;
/// # Ok::<(), grainwise::Error>(())
/// ```
pub struct Daemon {
    engine: Engine,
    sender: Sender,
    /// These end once the channel beside them is dropped.
    watchers: Option<(crossbeam_channel::Sender<()>, Vec<JoinHandle<()>>)>,
    reporter: Option<(crossbeam_channel::Sender<()>, JoinHandle<()>)>,
    writer: Option<JoinHandle<()>>,
}

impl Daemon {
    /// Starts feeding `engine`, which can still be used directly as well.
    pub fn start(engine: Engine, options: DaemonOptions) -> Result<Self> {
        let DaemonOptions { watch, skills, status_log, settings } = options;
        settings.check()?;
        engine.take_later_erasures(&LaterErasures::AtOrigin)?;
        // A damaged journal halts the engine, which says so and still answers reads.
        let _ = engine.check_before_writing();
        let counters = Arc::new(Counters::default());
        let (events, event_queue) = crossbeam_channel::bounded(256);
        let sources: Vec<Box<dyn Source>> =
            watch.iter().map(|path| open_inbox(path, &engine)).collect::<Result<_>>()?;
        let sink = EngineSink { engine: engine.clone(), counters: Arc::clone(&counters), events };
        let (sender, writer) = queue::start(engine.clone(), settings.queue, counters)?;
        let (stop, stopping) = crossbeam_channel::bounded(0);
        let mut daemon = Self { engine, sender, watchers: None, reporter: None, writer: Some(writer) };

        if let Some(log) = status_log {
            let (stop, stopping) = crossbeam_channel::bounded(0);
            let reporter = Reporter::new(daemon.engine.clone(), daemon.sender(), log, &settings);
            daemon.reporter = Some((stop, spawn("status", move || reporter.run(&event_queue, &stopping))?));
        }
        let threads = &mut daemon.watchers.insert((stop, Vec::new())).1;
        if daemon.engine.directory().is_some() {
            let stopping = stopping.clone();
            threads.push(spawn_vital("scrubber", &daemon.engine, move |engine| scrub(engine, &stopping))?);
        }
        for mut source in sources {
            let (sink, stopping) = (sink.clone(), stopping.clone());
            threads.push(spawn_vital(source.name(), &daemon.engine, move |_| sink.follow(&mut *source, &stopping))?);
        }
        if let Some(path) = skills {
            let at_start = daemon.engine.skills();
            threads.push(spawn_vital("skills", &daemon.engine, move |engine| {
                watch_skills(&path, engine, at_start, &stopping)
            })?);
        }
        Ok(daemon)
    }

    /// The engine, to read from.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// A way in for responses, which any thread may clone and use.
    pub fn sender(&self) -> Sender {
        self.sender.clone()
    }

    /// Reads what is complete in the inbox, answers every request in the queue, and checkpoints.
    pub fn stop(mut self) -> Result<()> {
        self.drain()
    }

    fn drain(&mut self) -> Result<()> {
        let watchers = self.watchers.take().map(|(_, threads)| threads).unwrap_or_default();
        let mut panicked = watchers.into_iter().filter_map(|thread| thread.join().err()).count() > 0;
        if let Some(writer) = self.writer.take() {
            self.sender.close();
            panicked |= writer.join().is_err();
        }
        let checkpointed = self.engine.checkpoint();
        panicked |= self.reporter.take().map(|(_, thread)| thread).is_some_and(|thread| thread.join().is_err());
        if panicked { Err(Error::Halted("one of the daemon's threads failed".into())) } else { checkpointed }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // Whatever failed has been logged, and `stop` is there for callers who want to know.
        let _ = self.drain();
    }
}

fn open_inbox(path: &Path, engine: &Engine) -> Result<Box<dyn Source>> {
    if engine.directory().is_some_and(|state| is_inside(state, path) || is_inside(path, state)) {
        return Err(Invalid::path(path).error("the inbox and the state directory overlap; keep each outside the other"));
    }
    Ok(Box::new(Inbox::open(path, engine.reader())?))
}

/// Starts a thread without which input would be ignored in silence. If it panics, the engine halts, and so says so.
fn spawn_vital(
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
