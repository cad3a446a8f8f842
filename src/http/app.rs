//! What every request shares, and what those of one course do.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
    thread::JoinHandle,
    time::Duration,
};

use parking_lot::{Mutex, RwLock};
use tokio::sync::{Semaphore, watch};

use super::{metrics::Metrics, tokens::Tokens};
use crate::{
    api::Limits,
    config::HttpSettings,
    daemon::{CourseWorkers, Daemon, Sender},
    engine::{Cursor, Engine},
    types::{Error, Result, spawn},
};

const STOP_CHECK: Duration = Duration::from_millis(50);

pub(super) struct App {
    pub default: Arc<ServedCourse>,
    named: RwLock<HashMap<String, Arc<ServedCourse>>>,
    workers: Arc<CourseWorkers>,
    pub tokens: Tokens,
    pub settings: HttpSettings,
    pub limits: Limits,
    /// What the routes say of themselves.
    pub openapi: OnceLock<serde_json::Value>,
    /// KiB of bodies that may be in hand.
    pub buffer_kib: Arc<Semaphore>,
    /// Cells of replies that may be in hand, from their making until they are sent.
    pub reply_cells: Arc<Semaphore>,
    /// Erasures and rebuilds take long and exclude each other, so they wait here instead of in the query threads.
    pub rewriting: Semaphore,
    pub stopping: watch::Receiver<bool>,
}

pub(super) type AppState = axum::extract::State<Arc<App>>;

impl App {
    pub(super) fn new(
        daemon: &Daemon,
        tokens: Tokens,
        settings: &HttpSettings,
        stopping: watch::Receiver<bool>,
    ) -> Arc<Self> {
        Arc::new(Self {
            default: ServedCourse::new((daemon.engine().clone(), daemon.sender())),
            named: RwLock::default(),
            workers: daemon.course_workers(),
            tokens,
            settings: settings.clone(),
            buffer_kib: Arc::new(Semaphore::new(settings.max_buffered_mb.min(1 << 20) << 10)),
            reply_cells: Arc::new(Semaphore::new(Limits::CLIENT_CELLS + Limits::CLIENT_CELLS / 2)),
            rewriting: Semaphore::new(1),
            stopping,
            openapi: OnceLock::new(),
            limits: Limits::of_client(settings),
        })
    }

    /// Without a name, the default one.
    pub async fn course(&self, name: Option<&str>) -> Result<Arc<ServedCourse>> {
        let Some(name) = name else { return Ok(Arc::clone(&self.default)) };
        if let Some(known) = self.named.read().get(name) {
            return Ok(Arc::clone(known));
        }
        let (workers, wanted) = (Arc::clone(&self.workers), name.to_owned());
        let served = blocking(move || workers.serve(&wanted)).await?;
        Ok(Arc::clone(self.named.write().entry(name.into()).or_insert_with(|| ServedCourse::new(served))))
    }

    /// For those who have shown no token yet, and must not make the daemon open anything.
    pub fn engine_if_open(&self, course: Option<&str>) -> Option<Engine> {
        course.map_or_else(|| Some(self.default.engine.clone()), |name| self.default.engine.course_if_open(name))
    }

    /// Once `stopping` is set, waits until no thread of the server's holds an engine.
    pub fn join_relays(&self) {
        let courses: Vec<_> = self.named.read().values().chain([&self.default]).cloned().collect();
        courses.iter().filter_map(|course| course.relay.lock().take()).for_each(|(_, thread)| drop(thread.join()));
    }
}

pub(super) struct ServedCourse {
    pub engine: Engine,
    pub sender: Sender,
    pub metrics: Metrics,
    relay: Mutex<Option<(watch::Receiver<Cursor>, JoinHandle<()>)>>,
}

impl ServedCourse {
    fn new((engine, sender): (Engine, Sender)) -> Arc<Self> {
        Arc::new(Self { engine, sender, metrics: Metrics::default(), relay: Mutex::default() })
    }

    /// Follows the end of the change feed, by a thread that the first request to wait starts.
    pub fn feed_head(&self, stopping: &watch::Receiver<bool>) -> Result<watch::Receiver<Cursor>> {
        let mut relay = self.relay.lock();
        if let Some((head, _)) = &*relay {
            return Ok(head.clone());
        }
        let ((head, follower), engine, stopping) =
            (watch::channel(self.engine.cursor()), self.engine.clone(), stopping.clone());
        let thread = spawn("feed", move || {
            while !*stopping.borrow() {
                let seen = *head.borrow();
                let now = engine.wait_for_changes(seen, STOP_CHECK);
                if now != seen {
                    head.send_replace(now);
                    // Under load the end moves at every commit, and waking for each would cost the writer a system call.
                    std::thread::sleep(Duration::from_millis(2));
                }
            }
        })?;
        Ok(relay.insert((follower, thread)).0.clone())
    }
}

/// Runs work that may take a lock or read the disk, away from the threads that serve connections.
pub(super) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|_| Error::Internal("the request met a fault in grainwise; see the status log".into()))?
}
