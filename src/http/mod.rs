//! The HTTP API of a daemon. `docs/http.md` describes it, and `/openapi.json` is made from the handlers.

mod admin;
mod auth;
mod body;
mod changes;
mod connections;
mod examples;
mod metrics;
mod openapi;
mod page;
mod queries;
mod refusal;
mod responses;
mod service;
mod students;
mod xapi;

use std::{
    net::{SocketAddr, TcpListener},
    sync::Arc,
    thread::JoinHandle,
};

use axum::{
    Router, middleware,
    routing::{delete, get, post, put},
};
use tokio::sync::{OnceCell, Semaphore, watch};

pub use self::auth::Tokens;
use self::{metrics::Metrics, refusal::Refusal};
use crate::{
    config::HttpSettings,
    daemon::{Daemon, Sender},
    engine::{Cursor, Engine},
    types::{Error, Invalid, Result, spawn},
};

/// Threads for queries, which may read the disk. More would only contend for the cores.
const QUERY_THREADS: usize = 16;

/// The HTTP server. Dropping it stops it, once the requests in hand are answered.
pub struct HttpServer {
    address: SocketAddr,
    stop: watch::Sender<bool>,
    thread: Option<JoinHandle<()>>,
}

impl HttpServer {
    /// Binds an address such as `0.0.0.0:8080`. A bare port means loopback.
    pub fn bind(address: &str) -> Result<TcpListener> {
        let port = address.trim_start_matches(':').parse::<u16>();
        let bound = port.map_or_else(|_| TcpListener::bind(address), |port| TcpListener::bind(("127.0.0.1", port)));
        bound.map_err(|source| match source.kind() {
            std::io::ErrorKind::InvalidInput => Invalid::setting("listen")
                .error(format!("{address:?} is not an address to listen on; write a port, or HOST:PORT")),
            _ => Error::cannot(format_args!("listen on {address}"))(source),
        })
    }

    /// Serves a daemon on a bound socket, from threads of its own.
    pub fn start(daemon: &Daemon, listener: TcpListener, tokens: Tokens, settings: &HttpSettings) -> Result<Self> {
        settings.check()?;
        let failed = Error::cannot("start the HTTP server");
        let address = listener.local_addr().map_err(&failed)?;
        let workers = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        runtime.worker_threads(workers).max_blocking_threads(QUERY_THREADS).thread_name("http").enable_all();
        let runtime = runtime.build().map_err(&failed)?;
        let listener = runtime.block_on(async { connections::listen(listener) }).map_err(&failed)?;

        let (stop, stopping) = watch::channel(false);
        let (head, follower) = watch::channel(daemon.engine().cursor());
        let app = App::new(daemon, tokens, settings, follower, stopping);
        let engine = app.engine.clone();
        let thread = spawn("http", move || {
            let serving = runtime.spawn(connections::serve(listener, app));
            changes::relay(&engine, &head, || serving.is_finished());
        })?;
        Ok(Self { address, stop, thread: Some(thread) })
    }

    /// The address bound, with the port that the system chose for port 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        self.stop.send_replace(true);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// What every handler shares.
struct App {
    engine: Engine,
    sender: Sender,
    tokens: Tokens,
    settings: HttpSettings,
    metrics: Metrics,
    /// KiB of bodies that may be in hand.
    buffer_kib: Arc<Semaphore>,
    /// Erasures and rebuilds take long and exclude each other, so they wait here instead of in the query threads.
    rewriting: Semaphore,
    feed_head: watch::Receiver<Cursor>,
    stopping: watch::Receiver<bool>,
    openapi: OnceCell<String>,
}

type AppState = axum::extract::State<Arc<App>>;

impl App {
    fn new(
        daemon: &Daemon,
        tokens: Tokens,
        settings: &HttpSettings,
        feed_head: watch::Receiver<Cursor>,
        stopping: watch::Receiver<bool>,
    ) -> Arc<Self> {
        Arc::new(Self {
            engine: daemon.engine().clone(),
            sender: daemon.sender(),
            tokens,
            settings: settings.clone(),
            metrics: Metrics::default(),
            buffer_kib: Arc::new(Semaphore::new(settings.max_buffered_mb.min(1 << 20) << 10)),
            rewriting: Semaphore::new(1),
            feed_head,
            stopping,
            openapi: OnceCell::new(),
        })
    }

    /// Runs work that may take a lock or read the disk, away from the threads that serve connections.
    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine) -> Result<T> + Send + 'static,
    ) -> Result<T, Refusal> {
        let engine = self.engine.clone();
        let outcome = tokio::task::spawn_blocking(move || work(&engine)).await;
        Ok(outcome
            .map_err(|_| Error::Internal("the request met a fault in grainwise; see the status log".into()))??)
    }

    /// As [`Self::run`], for work that may rewrite the journal.
    async fn rewrite<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine) -> Result<T> + Send + 'static,
    ) -> Result<T, Refusal> {
        let _turn = self.rewriting.acquire().await;
        self.run(work).await
    }
}

fn router(app: Arc<App>) -> Router {
    Router::new()
        .route("/", get(page::page))
        .route("/v1/students/{student}", get(students::profile))
        .route("/v1/students/{student}/responses", get(students::responses))
        .route("/v1/predict", post(queries::predict))
        .route("/v1/next", post(queries::next))
        .route("/v1/due", post(queries::due))
        .route("/v1/mastery", post(queries::mastery))
        .route("/v1/blame", post(queries::blame))
        .route("/v1/forecast", post(queries::forecast))
        .route("/v1/changes", get(changes::changes))
        .route("/v1/status", get(service::status))
        .route("/xapi/about", get(xapi::about))
        .route("/metrics", get(metrics::metrics))
        .route("/healthz", get(service::healthz))
        .route("/readyz", get(service::readyz))
        .route("/openapi.json", get(openapi::document))
        .route("/v1/responses", post(responses::post))
        .route("/v1/students/{student}", delete(admin::erase_one))
        .route("/v1/students/{student}/responses/{id}", delete(students::void))
        .route("/v1/students/{student}/pin", put(students::pin).delete(students::unpin))
        .route("/v1/erase", post(admin::erase_many))
        .route("/v1/skills", put(admin::replace_skills))
        .route("/v1/items/{item}/reset", post(admin::reset_item))
        .route("/xapi/statements", post(xapi::post).put(xapi::put))
        .fallback(service::no_such_path)
        .method_not_allowed_fallback(service::no_such_method)
        .layer(middleware::from_fn_with_state(Arc::clone(&app), auth::gate))
        .with_state(app)
}
