//! What every handler shares.

use std::sync::{Arc, OnceLock};

use axum::{
    body::Bytes,
    http::header,
    response::{IntoResponse, Response},
};
use serde::Serialize;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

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
    /// Cells of replies that may be in hand, from their making until they are sent.
    reply_cells: Arc<Semaphore>,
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
            reply_cells: Arc::new(Semaphore::new(Limits::CLIENT_CELLS + Limits::CLIENT_CELLS / 2)),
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
        self.run(move |engine| Api { engine, limits, stream: &mut std::io::sink() }.ask(request)).await
    }

    /// As [`Self::ask`], for a reply that can be large: it waits until its cells fit in the budget that all such share.
    pub async fn ask_json<R: Request + Send + 'static, T: Serialize + 'static>(
        &self,
        mut request: R,
        shape: fn(R::Reply) -> T,
    ) -> Result<Response> {
        let mut waited_for = None;
        loop {
            let (limits, budget) = (self.limits, Arc::clone(&self.reply_cells));
            let attempt = self.run(move |engine| {
                let api = Api { engine, limits, stream: &mut std::io::sink() };
                let cells = request.cells(&api)? as u32;
                // A small reply is no weight, and must not queue behind large ones.
                let cells = if cells < FEW_CELLS { 0 } else { cells };
                let Some(share) = waited_for.or_else(|| budget.try_acquire_many_owned(cells).ok()) else {
                    return Ok(Err((request, cells)));
                };
                let json = serde_json::to_vec(&shape(request.answer(api)?)).expect("replies are plain data");
                Ok(Ok(Bytes::from_owner(Budgeted { json, _share: share })))
            });
            match attempt.await? {
                Ok(json) => return Ok(([(header::CONTENT_TYPE, "application/json")], json).into_response()),
                Err((unanswered, cells)) => {
                    (request, waited_for) =
                        (unanswered, Arc::clone(&self.reply_cells).acquire_many_owned(cells).await.ok());
                }
            }
        }
    }

    /// As [`Self::ask`], for a request that may rewrite the journal.
    pub async fn rewrite<R: Request<Reply: Send> + Send + 'static>(&self, request: R) -> Result<R::Reply> {
        let _turn = self.rewriting.acquire().await;
        self.ask(request).await
    }
}

const FEW_CELLS: u32 = 500;

/// A reply that holds its share of the budget until its last byte has gone.
struct Budgeted {
    json: Vec<u8>,
    _share: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Budgeted {
    fn as_ref(&self) -> &[u8] {
        &self.json
    }
}
