//! Who has made a request, and of which course. Handlers reach an engine only through this.

use std::sync::Arc;

use axum::{
    extract::FromRequestParts,
    http::request::Parts,
    response::{IntoResponse, Response},
};
use serde::Serialize;

use super::{
    app::{App, ServedCourse, blocking},
    json::Encoded,
    refusal::Refusal,
    tokens::Access,
};
use crate::{
    api::{Api, Confinement, Request},
    engine::Engine,
    types::{Error, Result},
};

#[derive(Clone)]
pub(super) struct Caller {
    pub app: Arc<App>,
    pub course: Arc<ServedCourse>,
    pub access: Access,
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        parts.extensions.remove().ok_or_else(|| Error::Internal("this route is not behind the gate".into()).into())
    }
}

impl Caller {
    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce(&Engine) -> Result<T> + Send + 'static) -> Result<T> {
        let course = Arc::clone(&self.course);
        blocking(move || work(&course.engine)).await
    }

    /// A class's token is looked up again each time, since a request that waits may outlast it.
    async fn with_api<T: Send + 'static>(&self, work: impl FnOnce(Api) -> Result<T> + Send + 'static) -> Result<T> {
        let (limits, access) = (self.app.limits, self.access.clone());
        self.run(move |engine| {
            let class = match access {
                Access::Class(token) => Some(engine.class_of_token(token).ok_or_else(Confinement::refusal)?),
                _ => None,
            };
            work(Api { engine, limits, class: class.as_deref(), stream: &mut std::io::sink() })
        })
        .await
    }

    pub async fn ask<R: Request<Reply: Send> + Send + 'static>(&self, request: R) -> Result<R::Reply> {
        self.with_api(move |api| api.ask(request)).await
    }

    /// As [`Self::ask`], for a reply that can be large: it waits until its cells fit in the budget that all such share.
    pub async fn ask_json<R: Request + Send + 'static, T: Serialize + 'static>(
        &self,
        mut request: R,
        shape: fn(R::Reply) -> T,
    ) -> Result<Response> {
        let mut waited_for = None;
        loop {
            let budget = Arc::clone(&self.app.reply_cells);
            let attempt = self.with_api(move |api| {
                let cells = api.admit(&mut request)? as u32;
                // A small reply is no weight, and must not queue behind large ones.
                let cells = if cells < FEW_CELLS { 0 } else { cells };
                let Some(share) = waited_for.or_else(|| budget.try_acquire_many_owned(cells).ok()) else {
                    return Ok(Err((request, cells)));
                };
                Ok(Ok(Encoded::new(&shape(request.answer(api)?), Some(share))))
            });
            match attempt.await? {
                Ok(json) => return Ok(json.into_response()),
                Err((unanswered, cells)) => {
                    (request, waited_for) =
                        (unanswered, Arc::clone(&self.app.reply_cells).acquire_many_owned(cells).await.ok());
                }
            }
        }
    }

    /// As [`Self::ask`], for a request that may rewrite the journal.
    pub async fn rewrite<R: Request<Reply: Send> + Send + 'static>(&self, request: R) -> Result<R::Reply> {
        let _turn = self.app.rewriting.acquire().await;
        self.ask(request).await
    }
}

const FEW_CELLS: u32 = 500;
