//! The gates that requests pass.

use std::sync::Arc;

use axum::{
    extract::{MatchedPath, Query, Request, State},
    http::{HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::{
    app::{App, AppState},
    caller::Caller,
    courses::CourseName,
    freshness, openapi, page,
    refusal::Refusal,
    tokens::{Access, offered},
};
use crate::{
    api::Confinement,
    types::{Result, shown},
};

/// Asks a request for a token, and marks every reply as private.
pub(super) async fn gate(State(app): AppState, mut request: Request, next: Next) -> Response {
    let wants_page = page::is_wanted(&request);
    let name = request.extensions().get::<CourseName>().map(|name| name.0.clone());
    let enter = async |access: Result<Access, Refusal>| Ok::<_, Refusal>((access?, app.course(name.as_deref()).await?));
    let mut admitted = enter(admit(&app, name.as_deref(), &request)).await;
    // Another replica may have just made the course, or the class's token.
    if admitted.is_err() && offered(request.headers()).is_some() && freshness::catch_up(&app.default.engine).await {
        admitted = enter(admit(&app, name.as_deref(), &request)).await;
    }
    let (mut response, course) = match admitted {
        Ok((access, course)) => {
            request.extensions_mut().insert(Caller { app, course: Arc::clone(&course), access });
            (next.run(request).await, course)
        }
        Err(refusal) => (refusal.into_response(), Arc::clone(&app.default)),
    };
    course.metrics.count_reply(response.status());
    if wants_page {
        response = page::explain(response, name.as_deref());
    }
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

fn admit(app: &App, course: Option<&str>, request: &Request) -> Result<Access, Refusal> {
    let of_class = |token: Vec<u8>| app.engine_if_open(course)?.class_of_token(&token).map(|_| Access::Class(token));
    let access = offered(request.headers()).and_then(|token| app.tokens.access(&token).or_else(|| of_class(token)));
    let access = access.ok_or_else(|| {
        Refusal::new(
            StatusCode::UNAUTHORIZED,
            "no valid token; send it as `Authorization: Bearer TOKEN`, or as the Basic password",
        )
    })?;
    // A browser that has shown the page remembers the password, and would add it to another site's form.
    let site = request.headers().get("sec-fetch-site");
    let origin = request.headers().get(header::ORIGIN);
    let is_allowed = access == Access::WriteOnly
        && origin.is_some_and(|origin| app.settings.allowed_origins.iter().any(|known| origin == known));
    if request.method() != Method::GET
        && !is_allowed
        && site.is_some_and(|site| site != "same-origin" && site != "none")
    {
        return Err(Refusal::new(
            StatusCode::FORBIDDEN,
            "requests from other sites' pages are refused; call from a backend, or use the write-only token and --allow-origin",
        ));
    }
    check_parameters(app, request).map(|()| access)
}

/// A misspelt parameter must not pass for none: a filter that is ignored shows too much.
fn check_parameters(app: &App, request: &Request) -> Result<(), Refusal> {
    let (Some(_), Some(route)) = (request.uri().query(), request.extensions().get::<MatchedPath>()) else {
        return Ok(());
    };
    let Query(given) = Query::<Vec<(String, String)>>::try_from_uri(request.uri())?;
    let Some(known) = openapi::query_parameters(app, route.as_str(), request.method()) else { return Ok(()) };
    let Some((unknown, _)) = given.iter().find(|(name, _)| !known.contains(&name.as_str())) else { return Ok(()) };
    let remedy = if known.is_empty() { "none".into() } else { known.join(", ") };
    Err(Refusal::bad(format!("there is no query parameter {}; this route takes {remedy}", shown(unknown))))
}

/// Who may call a route, beside the token that may do anything.
#[derive(Clone, Copy)]
pub(super) enum Audience {
    Nobody,
    Senders,
    Readers,
    /// The route's requests must confine themselves to the class.
    ReadersAndClasses,
}

/// Stands behind [`gate`].
pub(super) async fn only(State(audience): State<Audience>, request: Request, next: Next) -> Result<Response, Refusal> {
    let caller = request.extensions().get::<Caller>();
    let cause = match (caller.map(|caller| &caller.access), audience) {
        (Some(Access::Write), _)
        | (Some(Access::WriteOnly), Audience::Senders)
        | (Some(Access::Read), Audience::Readers | Audience::ReadersAndClasses)
        | (Some(Access::Class(_)), Audience::ReadersAndClasses) => {
            // The routes for readers alone tell of no student, and those for senders go through the topic.
            if let Some(engine) =
                caller.filter(|_| !matches!(audience, Audience::Readers)).map(|caller| &caller.course.engine)
            {
                freshness::check_started(engine).await?;
                if !matches!(audience, Audience::Senders) {
                    freshness::catch_up(engine).await;
                }
            }
            return Ok(next.run(request).await);
        }
        (Some(Access::Class(_)), _) => return Err(Confinement::refusal().into()),
        (Some(Access::WriteOnly), _) => "this token only sends responses; use another",
        _ => "this token only reads; use the one that writes",
    };
    Err(Refusal::new(StatusCode::FORBIDDEN, cause))
}
