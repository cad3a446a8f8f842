//! One student: their profile, their history, and corrections to it.

use axum::extract::{Path, Query};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::{
    body::JsonBody,
    caller::Caller,
    json::Json,
    refusal::{Checked, Reply},
};
use crate::{
    api::{GetProfile, GetResponses, SetPin, StudentHistory, VoidResponse, Voided},
    model::Profile,
    types::Time,
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct AtQuery {
    /// The moment to report on; by default, the student's last response.
    at: Option<Time>,
}

/// One student
///
/// Their level and why, ability and growth, tracked nodes and weakest skills, after every acknowledged response.
#[utoipa::path(get, path = "/v1/students/{student}", tag = "students", params(("student" = String, Path), AtQuery),
    responses((status = 200, body = Profile)))]
pub(super) async fn profile(
    caller: Caller,
    Checked(Path(student)): Checked<Path<String>>,
    Checked(Query(moment)): Checked<Query<AtQuery>>,
) -> Reply<Profile> {
    Ok(Json(caller.ask(GetProfile { student, at: moment.at }).await?))
}

/// One student's responses
#[utoipa::path(get, path = "/v1/students/{student}/responses", tag = "students", params(("student" = String, Path)),
    responses((status = 200, body = StudentHistory)))]
pub(super) async fn responses(caller: Caller, Checked(Path(student)): Checked<Path<String>>) -> Reply<StudentHistory> {
    Ok(Json(caller.ask(GetResponses { student }).await?))
}

/// Void a response
///
/// The student is recomputed without it, and the change feed says what that changed.
#[utoipa::path(delete, path = "/v1/students/{student}/responses/{id}", tag = "students",
    params(("student" = String, Path), ("id" = String, Path)),
    responses((status = 200, body = Voided)))]
pub(super) async fn void(
    caller: Caller,
    Checked(Path((student, id))): Checked<Path<(String, String)>>,
) -> Reply<Voided> {
    Ok(Json(caller.ask(VoidResponse { student, id }).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pin {
    /// The level to hold the student at.
    level: String,
}

/// Pin a student's level
#[utoipa::path(put, path = "/v1/students/{student}/pin", tag = "students",
    params(("student" = String, Path)), request_body = Pin,
    responses((status = 200, body = Profile)))]
pub(super) async fn pin(
    caller: Caller,
    Checked(Path(student)): Checked<Path<String>>,
    JsonBody(pin): JsonBody<Pin>,
) -> Reply<Profile> {
    Ok(Json(caller.ask(SetPin { student, level: Some(pin.level) }).await?))
}

/// Let the evidence decide a student's level again
#[utoipa::path(delete, path = "/v1/students/{student}/pin", tag = "students", params(("student" = String, Path)),
    responses((status = 200, body = Profile)))]
pub(super) async fn unpin(caller: Caller, Checked(Path(student)): Checked<Path<String>>) -> Reply<Profile> {
    Ok(Json(caller.ask(SetPin { student, level: None }).await?))
}
