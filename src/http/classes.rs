//! Classes, their tokens, and lists of students.

use axum::extract::{Path, Query};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    body::JsonBody,
    caller::Caller,
    json::Json,
    queries::Name,
    refusal::{Checked, Reply},
};
use crate::{
    api::{ClassAccess, EditClass, ListClasses, ListStudents, SetClasses},
    engine::StudentPage,
    types::Class,
};

const MOST_STUDENTS: usize = 10_000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    /// Only this class's students.
    class: Option<String>,
    /// The `next` of the last reply.
    after: Option<String>,
    /// The most students to return: 1,000 by default, and at most 10,000.
    limit: Option<usize>,
}

/// The students, in pages
#[utoipa::path(get, path = "/v1/students", tag = "students", params(Paging), responses((status = 200, body = StudentPage)))]
pub(super) async fn students(
    caller: Caller,
    Checked(Query(Paging { class, after, limit })): Checked<Query<Paging>>,
) -> Reply<StudentPage> {
    Ok(Json(caller.ask(ListStudents { class, after, limit: limit.unwrap_or(1000).min(MOST_STUDENTS) }).await?))
}

#[derive(Serialize, ToSchema)]
pub(super) struct Classes {
    /// In order of name.
    classes: Vec<Class>,
}

/// The classes
#[utoipa::path(get, path = "/v1/classes", tag = "classes", responses((status = 200, body = Classes)))]
pub(super) async fn list(caller: Caller) -> Reply<Classes> {
    Ok(Json(Classes { classes: caller.ask(ListClasses(None)).await? }))
}

/// One class
#[utoipa::path(get, path = "/v1/classes/{name}", tag = "classes", params(("name" = String, Path)),
    responses((status = 200, body = Class)))]
pub(super) async fn one(caller: Caller, Checked(Path(name)): Checked<Path<String>>) -> Reply<Class> {
    Ok(Json(caller.ask(ListClasses(Some(name))).await?.remove(0)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ClassRequest {
    /// All its students, who may be new.
    students: Vec<Name>,
}

/// Make a class, or replace its students
///
/// The reply's `token` reads those students and nobody else. A class keeps its token, unless that was revoked.
#[utoipa::path(put, path = "/v1/classes/{name}", tag = "classes", params(("name" = String, Path)),
    request_body = ClassRequest, responses((status = 200, body = ClassAccess)))]
pub(super) async fn set(
    caller: Caller,
    Checked(Path(name)): Checked<Path<String>>,
    JsonBody(body): JsonBody<ClassRequest>,
) -> Reply<ClassAccess> {
    let class = Class { name, students: body.students.into_iter().map(Into::into).collect() };
    Ok(Json(caller.ask(SetClasses(vec![class])).await?.remove(0)))
}

/// Remove a class and its token
///
/// Its students stay.
#[utoipa::path(delete, path = "/v1/classes/{name}", tag = "classes", params(("name" = String, Path)),
    responses((status = 200, body = ClassAccess)))]
pub(super) async fn remove(caller: Caller, Checked(Path(name)): Checked<Path<String>>) -> Reply<ClassAccess> {
    Ok(Json(caller.ask(EditClass::Remove(name)).await?))
}

/// Give a class a new token, and end its old one
#[utoipa::path(post, path = "/v1/classes/{name}/token", tag = "classes", params(("name" = String, Path)),
    responses((status = 200, body = ClassAccess)))]
pub(super) async fn replace_token(caller: Caller, Checked(Path(name)): Checked<Path<String>>) -> Reply<ClassAccess> {
    Ok(Json(caller.ask(EditClass::ReplaceToken(name)).await?))
}

/// End a class's token
#[utoipa::path(delete, path = "/v1/classes/{name}/token", tag = "classes", params(("name" = String, Path)),
    responses((status = 200, body = ClassAccess)))]
pub(super) async fn revoke_token(caller: Caller, Checked(Path(name)): Checked<Path<String>>) -> Reply<ClassAccess> {
    Ok(Json(caller.ask(EditClass::RevokeToken(name)).await?))
}
