//! The HTML page, live.

use std::sync::LazyLock;

use axum::{
    extract::{MatchedPath, Query, Request},
    http::{HeaderValue, StatusCode, header},
    response::{Html, IntoResponse, Response},
};
use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use utoipa::IntoParams;

use super::{
    caller::Caller,
    refusal::{Checked, Refusal},
};
use crate::{
    api::{ServePage, ServedPage},
    report::{self, PageOptions, PageView},
};

/// Nothing runs or loads but the page's own script and style, which may only ask this daemon.
static POLICY: LazyLock<HeaderValue> = LazyLock::new(|| {
    let [script, style] = [report::SCRIPT, report::STYLE].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; img-src data:; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'self'"
    );
    HeaderValue::try_from(policy).expect("the policy is ASCII")
});

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Subject {
    /// A class, by its name.
    class: Option<String>,
    /// The unit: a node of any level.
    within: Option<String>,
    /// One student, to show in detail.
    student: Option<String>,
    /// A part of the page, on its own.
    #[param(inline)]
    view: Option<PageView>,
    /// An item to look up.
    item: Option<String>,
    /// A skill to look up.
    skill: Option<String>,
    /// Words to search for in names. With none, every student is listed.
    find: Option<String>,
    /// Which page of a long list, from 1.
    page: Option<usize>,
}

/// The page, for a browser
#[utoipa::path(
    get,
    path = "/", tag = "page",
    params(Subject, ("students" = Option<String>, Query, description = "In place of `class`, its students, separated by commas.")),
    responses((status = 200, body = String, content_type = "text/html", example = "<!doctype html>"))
)]
pub(super) async fn page(
    caller: Caller,
    Checked(Query(subject)): Checked<Query<Subject>>,
    Checked(Query(pairs)): Checked<Query<Vec<(String, String)>>>,
) -> Result<Response, Refusal> {
    let Subject { class, within, student, view, item, skill, find, page } = subject;
    // A form sends its empty fields too, and one `students` for each tick.
    let [class_name, within, student, item, skill] =
        [class, within, student, item, skill].map(|name| name.filter(|name| !name.is_empty()));
    let lists: Vec<String> =
        pairs.into_iter().filter_map(|(key, value)| (key == "students").then_some(value)).collect();
    let typed = class_name.is_none().then(|| lists.join("\n"));
    let (live, links) = (Some(caller.course.sender.activity()), true);
    let options = PageOptions {
        class_name,
        within,
        student,
        view,
        item,
        skill,
        find,
        page,
        live,
        links,
        ..PageOptions::default()
    };
    let ServedPage { html, is_found } = caller.ask(ServePage { options, typed }).await?;
    let status = if is_found { StatusCode::OK } else { StatusCode::NOT_FOUND };
    Ok(with_policy((status, Html(html)).into_response()))
}

fn with_policy(mut response: Response) -> Response {
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, POLICY.clone());
    response.headers_mut().insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    response
}

/// Whether a person is asking: for the page, or with a browser for a path that is not there.
pub(super) fn is_wanted(request: &Request) -> bool {
    let accepts_html =
        || request.headers().get(header::ACCEPT).is_some_and(|types| types.as_bytes().starts_with(b"text/html"));
    request.extensions().get::<MatchedPath>().map_or_else(accepts_html, |route| route.as_str() == "/")
}

/// A refusal as a page. Any other response stays as it is.
pub(super) fn explain(response: Response, course: Option<&str>) -> Response {
    let Some(Refusal { status, error, .. }) = response.extensions().get() else { return response };
    let (title, explanation) = match *status {
        StatusCode::UNAUTHORIZED => (
            "A password is needed",
            "Load the page again, and give your class's token or one of the daemon's as the password. The user name can be anything.",
        ),
        StatusCode::FORBIDDEN => ("This password does not open that", error.as_str()),
        StatusCode::NOT_FOUND => ("There is no such page", error.as_str()),
        _ => ("The page cannot be shown", error.as_str()),
    };
    let home =
        course.filter(|_| *status != StatusCode::NOT_FOUND).map_or("/".into(), |name| format!("/courses/{name}/"));
    let Ok(html) = report::error_page(title, explanation, &home) else { return response };
    let (mut parts, _) = response.into_parts();
    parts.headers.remove(header::CONTENT_TYPE);
    parts.headers.remove(header::CONTENT_LENGTH);
    with_policy((parts, Html(html)).into_response())
}
