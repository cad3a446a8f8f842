//! The HTML page, live.

use axum::{extract::Query, response::Html};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    caller::Caller,
    refusal::{Checked, Refusal},
};
use crate::{
    api::{GetPage, Who},
    report::PageOptions,
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Subject {
    /// One student, to show in detail.
    student: Option<String>,
    /// The students of a class, separated by commas.
    students: Option<String>,
    /// Or else a class, by its name.
    class: Option<String>,
}

/// The page, for a browser
#[utoipa::path(
    get,
    path = "/", tag = "page",
    params(Subject),
    responses((status = 200, body = String, content_type = "text/html", example = "<!doctype html>"))
)]
pub(super) async fn page(
    caller: Caller,
    Checked(Query(subject)): Checked<Query<Subject>>,
) -> Result<Html<String>, Refusal> {
    let who = match (subject.students, subject.class) {
        (Some(_), Some(_)) => return Err(Refusal::bad("give either `students` or `class`")),
        (Some(names), _) => Who::Students(names.split(',').map(|name| name.trim().into()).collect()),
        (_, class) => class.map_or(Who::Everybody, Who::Class),
    };
    let options = PageOptions {
        student: subject.student,
        live: Some(caller.course.sender.activity()),
        links: true,
        ..PageOptions::default()
    };
    Ok(Html(caller.ask(GetPage { who, options }).await?))
}
