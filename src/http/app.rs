//! What every handler shares.

use std::sync::{Arc, OnceLock};

use tokio::sync::{Semaphore, watch};

use super::{metrics::Metrics, tokens::Tokens};
use crate::{
    api::{Api, Limits, Request},
    config::HttpSettings,
    daemon::{Daemon, Sender},
    engine::{Cursor, Engine},
    types::{Error, Result},
};

pub(super) struct App {
    pub engine: Engine,
    pub sender: Sender,
    pub tokens: Tokens,
    pub settings: HttpSettings,
    pub limits: Limits,
    /// What the routes say of themselves.
    pub openapi: OnceLock<utoipa::openapi::OpenApi>,
    pub metrics: Metrics,
    /// KiB of bodies that may be in hand.
    pub buffer_kib: Arc<Semaphore>,
    /// Erasures and rebuilds take long and exclude each other, so they wait here instead of in the query threads.
    rewriting: Semaphore,
    pub feed_head: watch::Receiver<Cursor>,
    pub stopping: watch::Receiver<bool>,
}

pub(super) type AppState = axum::extract::State<Arc<App>>;

impl App {
    pub(super) fn new(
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
            openapi: OnceLock::new(),
            limits: Limits::of_client(settings),
        })
    }

    /// Runs work that may take a lock or read the disk, away from the threads that serve connections.
    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce(&Engine) -> Result<T> + Send + 'static) -> Result<T> {
        let engine = self.engine.clone();
        let outcome = tokio::task::spawn_blocking(move || work(&engine)).await;
        outcome.map_err(|_| Error::Internal("the request met a fault in grainwise; see the status log".into()))?
    }

    pub async fn ask<R: Request<Reply: Send> + Send + 'static>(&self, request: R) -> Result<R::Reply> {
        let limits = self.limits;
        self.run(move |engine| request.answer(Api { engine, limits, stream: &mut std::io::sink() })).await
    }

    /// As [`Self::ask`], for a request that may rewrite the journal.
    pub async fn rewrite<R: Request<Reply: Send> + Send + 'static>(&self, request: R) -> Result<R::Reply> {
        let _turn = self.rewriting.acquire().await;
        self.ask(request).await
    }
}
