//! The long-running service around an engine: a queue with group commit, the sources, and the status log.

mod courses;
#[cfg(feature = "kafka")]
mod kafka;
#[cfg(not(feature = "kafka"))]
mod no_kafka;
mod queue;
mod reporter;
mod scrubber;
mod skills_file;
mod skills_watcher;
mod sources;
mod status_log;
mod worker;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
    thread::JoinHandle,
    time::Duration,
};

use crossbeam_channel::{Receiver, RecvTimeoutError};

#[cfg(feature = "kafka")]
use self::kafka::Replica;
#[cfg(not(feature = "kafka"))]
use self::no_kafka::Replica;
use self::worker::Worker;
pub(crate) use self::{
    courses::CourseWorkers,
    queue::stopped,
    skills_file::{is_to_be_taken, note_as_taken},
};
pub use self::{
    queue::{Receipt, Sender},
    status_log::StatusLog,
    worker::CourseSources,
};
use crate::{
    config::{DaemonSettings, KafkaSettings},
    engine::{Engine, LaterErasures, Membership},
    store::is_inside,
    types::{Error, Invalid, Result, spawn},
};

const ERASURE_CHECK: Duration = Duration::from_millis(250);
const ERASURE_RETRY: Duration = Duration::from_secs(30);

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
    /// What to watch for other courses of the state, by name. Those not listed are served too.
    pub courses: BTreeMap<String, CourseSources>,
    /// The partition to be a replica of. While the daemon runs, whatever changes the engine goes through it, and is
    /// refused until [`Status::replica`](crate::Status::replica) says that it is ready.
    pub kafka: Option<KafkaSettings>,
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
    default: Worker,
    courses: Arc<CourseWorkers>,
    replica: Option<Replica>,
    /// It ends once the channel beside it is dropped.
    eraser: Option<(crossbeam_channel::Sender<()>, JoinHandle<()>)>,
}

impl Daemon {
    /// Starts feeding `engine` and the other courses of its state, which can still be used directly as well.
    pub fn start(engine: Engine, options: DaemonOptions) -> Result<Self> {
        let DaemonOptions { watch, skills, status_log, settings, courses: sources, kafka } = options;
        settings.check()?;
        let inboxes = watch.iter().chain(sources.values().filter_map(|course| course.watch.as_ref()));
        let inboxes: Vec<_> = inboxes.collect();
        check_apart(engine.directory(), &inboxes)?;
        check_ways_in(&engine, kafka.is_some(), !inboxes.is_empty())?;
        engine.take_later_erasures(&LaterErasures::AtOrigin)?;
        let replica = kafka.map(|kafka| Replica::open(&engine, kafka)).transpose()?;
        let names: BTreeSet<String> = sources.keys().cloned().chain(engine.courses()?).collect();
        let mut daemon = Self {
            default: Worker::start(engine.clone(), CourseSources { watch, skills }, status_log.clone(), &settings)?,
            courses: Arc::new(CourseWorkers::new(engine.clone(), sources, status_log, settings)),
            replica,
            eraser: None,
        };
        for name in names {
            match daemon.courses.serve(&name) {
                // A replica is served a course once its topic has it.
                Err(Error::NotFound(_)) if daemon.replica.is_some() => {}
                Err(error) if error.is_bad_input() => return Err(error),
                // One damaged course must not keep the others down.
                Err(error) => log::error!("the course {name:?} is not served: {error}"),
                Ok(_) => {}
            }
        }
        if let Some(replica) = &mut daemon.replica {
            replica.follow(daemon.default.sink.clone(), Arc::clone(&daemon.courses))?;
        }
        let (stop, stopping) = crossbeam_channel::bounded(0);
        daemon.eraser = Some((stop, spawn("eraser", move || finish_erasures(&engine, &stopping))?));
        Ok(daemon)
    }

    /// The engine, to read from.
    pub fn engine(&self) -> &Engine {
        &self.default.engine
    }

    /// A way in for responses, which any thread may clone and use.
    pub fn sender(&self) -> Sender {
        self.default.sender.clone()
    }

    /// The same for another [course](Engine::course).
    pub fn sender_to(&self, course: &str) -> Result<Sender> {
        self.courses.serve(course).map(|(_, sender)| sender)
    }

    /// Why a replica can no longer follow its topic, as when offsets have been lost to retention. Its engine is then halted.
    pub fn failure(&self) -> Option<Error> {
        self.replica.as_ref()?.failure()
    }

    pub(crate) fn course_workers(&self) -> Arc<CourseWorkers> {
        Arc::clone(&self.courses)
    }

    /// Reads what is complete in the inboxes, answers every request in the queues, and checkpoints.
    pub fn stop(mut self) -> Result<()> {
        self.drain()
    }

    fn drain(&mut self) -> Result<()> {
        let erased = self.eraser.take().map(|(_, thread)| thread).map_or(Ok(()), JoinHandle::join);
        let erased = erased.map_err(|_| Error::Halted("one of the daemon's threads failed".into()));
        self.default.signal_stop();
        let drained = self.courses.drain().and(self.default.drain()).and(erased);
        // The queues were answered by way of the topic, so it has been followed until now.
        match self.replica.take().map(|replica| replica.failure()) {
            Some(Some(failure)) => Err(failure),
            Some(None) => drained.and(self.default.engine.checkpoint()),
            None => drained,
        }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // Whatever failed has been logged, and `stop` is there for callers who want to know.
        let _ = self.drain();
    }
}

fn check_ways_in(engine: &Engine, has_topic: bool, has_inbox: bool) -> Result<()> {
    match engine.membership() {
        _ if has_topic && has_inbox => Err(Invalid::Replica.error(
            "a replica has no inbox, whose files the other replicas would not see; send those responses to the topic",
        )),
        Some(Membership { topic, shard, .. }) if !has_topic => Err(Invalid::Replica.error(format!(
            "this state is a replica; run it with --kafka BROKERS --topic {topic} --partition {}, or end that with \
             `grainwise leave-topic`",
            shard.partition
        ))),
        _ => Ok(()),
    }
}

/// An inbox is read with all its folders.
fn check_apart(state: Option<&Path>, inboxes: &[&PathBuf]) -> Result<()> {
    let overlap = |one: &Path, other: &Path| is_inside(one, other) || is_inside(other, one);
    for (place, inbox) in inboxes.iter().enumerate() {
        if state.is_some_and(|state| overlap(state, inbox)) {
            return Err(
                Invalid::path(inbox).error("the inbox and the state directory overlap; keep each outside the other")
            );
        }
        if let Some(other) = inboxes[..place].iter().find(|other| overlap(other, inbox)) {
            return Err(Invalid::path(inbox).error(format!(
                "the inboxes {} and {} overlap; give each course a folder outside the others",
                other.display(),
                inbox.display()
            )));
        }
    }
    Ok(())
}

/// Takes out of the files those who were erased without waiting for that.
fn finish_erasures(engine: &Engine, stopping: &Receiver<()>) {
    let mut pause = ERASURE_CHECK;
    while stopping.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
        pause = if engine.resume_erasures() { ERASURE_CHECK } else { ERASURE_RETRY };
    }
    engine.resume_erasures();
}
