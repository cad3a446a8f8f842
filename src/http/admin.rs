//! Erasures, curriculum edits and parameters.

use axum::extract::{Path, Query};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    body::{Body, JsonBody},
    caller::Caller,
    json::Json,
    refusal::{Checked, Refusal, Reply},
};
use crate::{
    api::{Erase, ImportParameters, Imported, Reconfigure, ResetItem},
    engine::{Difference, Erasure, Options},
    input::Document,
    types::{Missing, Result, Time},
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Patience {
    /// With false, it replies once the erasure is durable, and takes the students out of the files just afterwards.
    wait: Option<bool>,
}

impl Patience {
    async fn erase(self, caller: &Caller, students: Vec<String>) -> Result<Erasure> {
        match self.wait {
            Some(false) => caller.ask(Erase::Later(students)).await,
            _ => caller.rewrite(Erase::Students(students)).await,
        }
    }
}

/// Erase a student
///
/// It covers every course. Once it replies, no file of the state holds their name or responses. Repeating it is harmless.
#[utoipa::path(delete, path = "/v1/students/{student}", tag = "admin", params(("student" = String, Path), Patience),
    responses((status = 200, body = Erasure)))]
pub(super) async fn erase_one(
    caller: Caller,
    Checked(Path(student)): Checked<Path<String>>,
    Checked(Query(patience)): Checked<Query<Patience>>,
) -> Reply<Erasure> {
    let erasure = patience.erase(&caller, vec![student]).await?;
    erasure.check_shards()?;
    match erasure.unknown.first() {
        Some(student) => Err(Missing::student(student).into()),
        None => Ok(Json(erasure)),
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct EraseRequest {
    /// The students to erase.
    students: Option<Vec<String>>,
    /// Or else: erase everybody whose last response is before this.
    inactive_since: Option<Time>,
}

/// Erase many students at once
#[utoipa::path(post, path = "/v1/erase", tag = "admin", params(Patience), request_body = EraseRequest,
    responses((status = 200, body = Erasure)))]
pub(super) async fn erase_many(
    caller: Caller,
    Checked(Query(patience)): Checked<Query<Patience>>,
    JsonBody(request): JsonBody<EraseRequest>,
) -> Reply<Erasure> {
    match (request.students, request.inactive_since) {
        (Some(students), None) => Ok(Json(patience.erase(&caller, students).await?)),
        (None, Some(since)) => Ok(Json(caller.rewrite(Erase::InactiveSince(since)).await?)),
        _ => Err(Refusal::bad("give either `students` or `inactive_since`")),
    }
}

/// The same bytes, for generated clients that cannot send `text/csv`.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "it only describes the body")]
struct File(Vec<u8>);

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct DryRun {
    /// Only say what would differ.
    dry_run: Option<bool>,
}

/// Replace the skills table
///
/// New items and skills take effect at once. Any other change rebuilds from the journal, and the reply waits for that;
/// meanwhile the old estimates go on serving.
#[utoipa::path(put, path = "/v1/skills", tag = "admin",
    params(DryRun), request_body(content((String = "text/csv"), (inline(File) = "application/octet-stream"))),
    responses((status = 200, body = Difference)))]
pub(super) async fn replace_skills(
    caller: Caller,
    Checked(Query(trial)): Checked<Query<DryRun>>,
    body: Body,
) -> Reply<Difference> {
    let skills = caller.run(move |engine| engine.reader().parse_skills("the body", &body.bytes)).await?;
    let (options, dry_run) = (Box::new(Options::with_skills(skills)), trial.dry_run == Some(true));
    Ok(Json(caller.rewrite(Reconfigure { options, dry_run, rebuilds: false }).await?))
}

/// Go on from another deployment's item parameters
///
/// The body is a table that `export parameters` wrote. The same one again changes nothing.
#[utoipa::path(put, path = "/v1/parameters", tag = "admin",
    request_body(content((String = "text/csv"), (inline(File) = "application/octet-stream"))),
    responses((status = 200, body = Imported)))]
pub(super) async fn import_parameters(caller: Caller, body: Body) -> Reply<Imported> {
    let import =
        caller.run(move |engine| ImportParameters::read(&engine.reader(), &Document::Body(body.bytes.clone())));
    Ok(Json(caller.rewrite(import.await?).await?))
}

#[derive(Serialize, ToSchema)]
pub(super) struct Reset {
    /// The item that will be learned anew.
    item: String,
}

/// Relearn an item whose key or text was fixed
#[utoipa::path(post, path = "/v1/items/{item}/reset", tag = "admin", params(("item" = String, Path)),
    responses((status = 200, body = Reset)))]
pub(super) async fn reset_item(caller: Caller, Checked(Path(item)): Checked<Path<String>>) -> Reply<Reset> {
    caller.ask(ResetItem(item.clone())).await?;
    Ok(Json(Reset { item }))
}
