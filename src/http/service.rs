//! The daemon's health and status, and the answers for routes that do not exist.

use axum::{
    Extension,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
};
use prometheus_client::encoding::text::encode;

use super::{
    app::AppState,
    caller::Caller,
    courses::CourseName,
    json::Json,
    refusal::{Refusal, Reply},
};
use crate::{
    api::GetStatus,
    engine::{Progress, Status},
    types::Error,
};

/// The process is alive
#[utoipa::path(get, path = "/healthz", tag = "service", security(()), responses((status = 200, body = String)))]
pub(super) async fn healthz() -> &'static str {
    "ok\n"
}

/// Responses are being accepted, and a replica is not behind its topic
#[utoipa::path(get, path = "/readyz", tag = "service", security(()), responses((status = 200, body = String)))]
pub(super) async fn readyz(
    State(app): AppState,
    course: Option<Extension<CourseName>>,
) -> Result<&'static str, Refusal> {
    let engine = app.engine_if_open(course.as_ref().map(|name| &*name.0.0));
    let engine = engine.ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "no such course is being served"))?;
    // This route needs no token, so it does not give the cause, which names paths.
    match (engine.halted(), engine.followed_topic().map(|topic| topic.progress())) {
        (Some(_), _) => Err(Error::Halted("a write failed; see the status log".into()).into()),
        (None, Some(Progress { is_ready: false, .. })) => Err(Progress::refusal().into()),
        (None, _) => Ok("ready\n"),
    }
}

/// The state in figures
#[utoipa::path(get, path = "/v1/status", tag = "service", responses((status = 200, body = Status)))]
pub(super) async fn status(caller: Caller) -> Reply<Status> {
    Ok(Json(caller.ask(GetStatus).await?))
}

pub(super) async fn no_such_path() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "there is no such path; see /openapi.json")
}

pub(super) async fn no_such_method() -> Refusal {
    Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "this path does not take that method; see /openapi.json")
}

const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Prometheus metrics
#[utoipa::path(get, path = "/metrics", tag = "metrics", responses((status = 200, body = String)))]
pub(super) async fn metrics(caller: Caller) -> Result<impl IntoResponse, Refusal> {
    let (status, mut text) = (caller.ask(GetStatus).await?, String::new());
    encode(&mut text, &caller.course.metrics.registry(&status, &caller.course.sender.activity()))
        .expect("writing to a string cannot fail");
    Ok(([(header::CONTENT_TYPE, CONTENT_TYPE)], text))
}

pub(super) async fn too_many_connections(State(app): AppState) -> impl IntoResponse {
    app.default.metrics.count_reply(StatusCode::SERVICE_UNAVAILABLE);
    (
        [(header::RETRY_AFTER, "1")],
        Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "too many connections; try again shortly"),
    )
}
