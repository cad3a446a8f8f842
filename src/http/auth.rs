//! The gates that requests pass.

use axum::{
    body::HttpBody,
    extract::{Request, State},
    http::{HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::{
    app::{App, AppState},
    refusal::Refusal,
    tokens::Access,
};
use crate::types::Result;

/// Asks a request for a token, and marks every reply as private.
pub(super) async fn gate(State(app): AppState, mut request: Request, next: Next) -> Response {
    let has_body = !request.body().is_end_stream();
    let mut response = match admit(&app, &request) {
        Ok(access) => {
            request.extensions_mut().insert(access);
            next.run(request).await
        }
        Err(refusal) => refusal.into_response(),
    };
    app.metrics.count_reply(response.status());
    // A refusal may leave the body unread, which ends the connection; the client must not send on it again.
    let is_last = has_body && !response.status().is_success();
    let headers = response.headers_mut();
    headers.extend(is_last.then(|| (header::CONNECTION, HeaderValue::from_static("close"))));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

fn admit(app: &App, request: &Request) -> Result<Access, Refusal> {
    let access = app.tokens.access(request.headers()).ok_or_else(|| {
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
    Ok(access)
}

/// Stands behind [`gate`], before routes that need the token that may do anything, or else `also`.
pub(super) async fn only(State(also): State<Access>, request: Request, next: Next) -> Result<Response, Refusal> {
    let cause = match request.extensions().get() {
        Some(&access) if access == Access::Write || access == also => return Ok(next.run(request).await),
        Some(Access::WriteOnly) => "this token only sends responses; use another",
        _ => "this token only reads; use the one that writes",
    };
    Err(Refusal::new(StatusCode::FORBIDDEN, cause))
}
