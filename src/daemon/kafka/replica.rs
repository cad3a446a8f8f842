//! The threads that make a daemon a replica.

use std::{
    sync::{Arc, OnceLock},
    thread::JoinHandle,
    time::Duration,
};

use crossbeam_channel::{Receiver, Sender};

use super::{
    clients::Clients, follower::Follower, joining::check_membership, link::Link, monitor::monitor, publisher::Publisher,
};
use crate::{
    config::KafkaSettings,
    daemon::{courses::CourseWorkers, sources::EngineSink, worker::spawn_vital},
    engine::Engine,
    types::{Detail, Error, Result, Unreadable},
};

const CLOSING_PATIENCE: Duration = Duration::from_secs(2);

/// While it lives, every change of the state goes through the topic.
pub(in crate::daemon) struct Replica {
    engine: Engine,
    /// Gone once it is dropped.
    link: Option<Arc<Link>>,
    /// The threads end once this is dropped.
    stop: Option<Sender<()>>,
    threads: Vec<JoinHandle<()>>,
    /// It is disconnected once every client has closed.
    closed: Receiver<()>,
    failure: Arc<OnceLock<Error>>,
}

impl Replica {
    pub fn open(engine: &Engine, settings: KafkaSettings) -> Result<Self> {
        let (open, closed) = crossbeam_channel::bounded(0);
        let clients = Clients::new(settings, open)?;
        check_membership(engine, &clients)?;
        let link = Arc::new(Link::open(clients)?);
        engine.set_topic(Some(Arc::clone(&link) as _));
        Ok(Self {
            engine: engine.clone(),
            link: Some(link),
            stop: None,
            threads: Vec::new(),
            closed,
            failure: Arc::default(),
        })
    }

    pub fn follow(&mut self, sink: EngineSink, workers: Arc<CourseWorkers>) -> Result<()> {
        let ((stop, stopping), failure) = (crossbeam_channel::bounded(0), Arc::clone(&self.failure));
        self.stop = Some(stop);
        self.spawn("kafka", &stopping, move |link, engine, stopping| {
            log::info!("following {}", link.clients.name);
            let _stopping_link = StopsLink(link);
            if let Err(error) = (Follower { link, sink: &sink, workers: &workers, stopping }).run() {
                if is_lasting(&error) {
                    failure.get_or_init(|| error.clone());
                }
                engine.halt(&if let Error::Halted(cause) = error { cause } else { error.to_string() });
            }
        })?;
        self.spawn("kafka monitor", &stopping, |link, engine, _| monitor(link, engine))?;
        self.spawn("kafka publisher", &stopping, |link, engine, stopping| {
            if let Some(topic) = &link.clients.settings.changes_topic {
                Publisher::new(link, topic, stopping).run(engine);
            }
        })
    }

    fn spawn(
        &mut self,
        name: &'static str,
        stopping: &Receiver<()>,
        work: impl FnOnce(&Link, &Engine, &Receiver<()>) + Send + 'static,
    ) -> Result<()> {
        let (Some(link), stopping) = (self.link.clone(), stopping.clone()) else { return Ok(()) };
        self.threads.push(spawn_vital(name, &self.engine, move |engine| work(&link, engine, &stopping))?);
        Ok(())
    }

    pub fn failure(&self) -> Option<Error> {
        self.failure.get().cloned()
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        self.stop = None;
        // A thread that panicked has halted the engine.
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
        self.engine.set_topic(None);
        self.link = None;
        _ = self.closed.recv_timeout(CLOSING_PATIENCE);
    }
}

/// Lets go of those who wait, after a panic too.
struct StopsLink<'a>(&'a Link);

impl Drop for StopsLink<'_> {
    fn drop(&mut self) {
        self.0.stop();
    }
}

/// Whether opening the state again would only meet it again.
fn is_lasting(error: &Error) -> bool {
    error.is_bad_input()
        || matches!(error, Error::Storage(Detail { kind: Unreadable::Offset(_) | Unreadable::OtherRelease, .. }))
}
