//! The HTML page, live.

use axum::{
    extract::{Query, State},
    response::Html,
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    app::AppState,
    refusal::{Checked, Refusal},
};
use crate::{api::GetPage, report::PageOptions};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Subject {
    /// One student, to show in detail.
    student: Option<String>,
    /// The students of a class, separated by commas.
    students: Option<String>,
}

/// The page, for a browser
#[utoipa::path(
    get,
    path = "/", tag = "page",
    params(Subject),
    responses((status = 200, body = String, content_type = "text/html", example = "<!doctype html>"))
)]
pub(super) async fn page(
    State(app): AppState,
    Checked(Query(subject)): Checked<Query<Subject>>,
) -> Result<Html<String>, Refusal> {
    let class = subject.students.map(|names| names.split(',').map(|name| name.trim().into()).collect());
    let options = PageOptions { class, student: subject.student, live: Some(app.sender.activity()), links: true };
    Ok(Html(app.ask(GetPage(options)).await?))
}
