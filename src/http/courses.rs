//! The courses beside the default one, each of which has every route under `/courses/NAME/`.

use axum::{
    extract::Path,
    http::{Method, Request},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    body::Body,
    caller::Caller,
    json::Json,
    refusal::{Checked, Refusal, Reply},
};
use crate::{
    api::{CourseSummary, ListCourses, OpenCourse},
    config::{InputSettings, MasterySettings, ModelSettings},
    engine::Options,
};

/// The course that a request's path began with.
#[derive(Clone)]
pub(super) struct CourseName(pub String);

/// Moves the course from a request's path into its extensions, so that one set of routes serves all courses.
pub(super) fn take_prefix<B>(request: &mut Request<B>) {
    let Some(rest) = request.uri().path().strip_prefix("/courses/") else { return };
    let (name, path) = rest.split_once('/').unwrap_or((rest, ""));
    // With nothing after it, the name is read as the course's page, and written as the course itself.
    let is_itself = path.is_empty() && ![Method::GET, Method::HEAD].contains(request.method());
    let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
    let target = if is_itself { format!("/courses/{name}{query}") } else { format!("/{path}{query}") };
    let name = (!is_itself).then(|| CourseName(name.into()));
    if let Ok(uri) = target.parse() {
        *request.uri_mut() = uri;
        name.map(|name| request.extensions_mut().insert(name));
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct Courses {
    /// In order of name.
    courses: Vec<CourseSummary>,
}

/// The courses beside the default one
#[utoipa::path(get, path = "/courses", tag = "courses", responses((status = 200, body = Courses)))]
pub(super) async fn list(caller: Caller) -> Reply<Courses> {
    Ok(Json(Courses { courses: caller.ask(ListCourses).await? }))
}

/// Whatever is left out stays as it is.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct CourseRequest {
    /// The levels to run, coarsest first; by default, all of the skills table's.
    levels: Vec<String>,
    /// As `[model]` of the configuration.
    #[schema(value_type = Option<Object>)]
    model: Option<ModelSettings>,
    /// As `[mastery]`.
    #[schema(value_type = Option<Object>)]
    mastery: Option<MasterySettings>,
    /// As `[input]`, without `answer_key`.
    #[schema(value_type = Option<Object>)]
    input: Option<InputSettings>,
}

/// Make a course, or change its settings
///
/// Its skills table then goes to `/courses/{name}/v1/skills`.
#[utoipa::path(put, path = "/courses/{name}", tag = "courses", params(("name" = String, Path)),
    request_body = CourseRequest, responses((status = 200, body = CourseSummary)))]
pub(super) async fn set(
    caller: Caller,
    Checked(Path(name)): Checked<Path<String>>,
    body: Body,
) -> Reply<CourseSummary> {
    let CourseRequest { levels, model, mastery, input } = body.json_or_default()?;
    if input.as_ref().is_some_and(|input| input.answer_key.is_some()) {
        return Err(Refusal::bad("`answer_key` names a file of the daemon's machine; set it in the configuration"));
    }
    let options = Box::new(Options { levels, model, mastery, input, ..Options::default() });
    let summary = caller.rewrite(OpenCourse { name, options }).await?;
    caller.app.course(Some(&summary.name)).await?;
    Ok(Json(summary))
}
