//! What a teacher decides about a student.

use axum::extract::Path;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    body::{Body, JsonBody},
    caller::Caller,
    json::Json,
    queries::Name,
    refusal::{Checked, Reply},
};
use crate::{
    api::{AcceptPlacement, MergeStudents, Placed, ResetStudent, SetOverride},
    engine::Merge,
    model::{Override, Profile, Within},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OverrideRequest {
    status: Override,
}

/// Set a student's status on a node
///
/// It covers all that lies under the node, and stands whatever they answer. The student may be new.
#[utoipa::path(put, path = "/v1/students/{student}/overrides/{node}", tag = "students",
    params(("student" = String, Path), ("node" = String, Path)), request_body = OverrideRequest,
    responses((status = 200, body = Profile)))]
pub(super) async fn set_override(
    caller: Caller,
    Checked(Path((student, node))): Checked<Path<(String, String)>>,
    JsonBody(body): JsonBody<OverrideRequest>,
) -> Reply<Profile> {
    Ok(Json(caller.ask(SetOverride { student, node, status: Some(body.status) }).await?))
}

/// Let a student's answers decide their status on a node again
#[utoipa::path(delete, path = "/v1/students/{student}/overrides/{node}", tag = "students",
    params(("student" = String, Path), ("node" = String, Path)), responses((status = 200, body = Profile)))]
pub(super) async fn remove_override(
    caller: Caller,
    Checked(Path((student, node))): Checked<Path<(String, String)>>,
) -> Reply<Profile> {
    Ok(Json(caller.ask(SetOverride { student, node, status: None }).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ResetRequest {
    within: Within,
}

/// Start a student afresh on a unit
///
/// Their responses are kept. `overall` is the whole course.
#[utoipa::path(post, path = "/v1/students/{student}/reset", tag = "students", params(("student" = String, Path)),
    request_body = ResetRequest, responses((status = 200, body = Profile)))]
pub(super) async fn reset(
    caller: Caller,
    Checked(Path(student)): Checked<Path<String>>,
    JsonBody(body): JsonBody<ResetRequest>,
) -> Reply<Profile> {
    Ok(Json(caller.ask(ResetStudent { student, within: body.within }).await?))
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PlacementRequest {
    /// As it was given to `next`.
    within: Option<Within>,
}

/// Accept a student's placement
///
/// It excuses the skills that their answers to `next` with `placement` show them to know.
#[utoipa::path(post, path = "/v1/students/{student}/placement", tag = "students", params(("student" = String, Path)),
    request_body = PlacementRequest, responses((status = 200, body = Placed)))]
pub(super) async fn accept_placement(
    caller: Caller,
    Checked(Path(student)): Checked<Path<String>>,
    body: Body,
) -> Reply<Placed> {
    let PlacementRequest { within } = body.json_or_default()?;
    Ok(Json(caller.ask(AcceptPlacement { student, within }).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MergeRequest {
    /// The account that ends.
    from: Name,
    /// The one that goes on. A new name makes it a renaming.
    into: Name,
}

/// Join two accounts of one student
///
/// Their responses are learned in time order, and later ones under the old name follow. It cannot be undone.
#[utoipa::path(post, path = "/v1/merge", tag = "students", request_body = MergeRequest,
    responses((status = 200, body = Merge)))]
pub(super) async fn merge(caller: Caller, JsonBody(body): JsonBody<MergeRequest>) -> Reply<Merge> {
    Ok(Json(caller.ask(MergeStudents { from: body.from.into(), into: body.into.into() }).await?))
}
