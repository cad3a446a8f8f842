//! The gates that requests pass.

use axum::{
    body::HttpBody,
    extract::{Request, State},
    http::{HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::{
    app::AppState,
    refusal::Refusal,
    tokens::{Access, Tokens},
    xapi,
};
use crate::types::Result;

/// Asks a request for a token, and marks every reply as private.
pub(super) async fn gate(State(app): AppState, mut request: Request, next: Next) -> Response {
    let (is_xapi, has_body) = (request.uri().path().starts_with("/xapi/"), !request.body().is_end_stream());
    let mut response = match admit(&app.tokens, &request) {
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
    if is_xapi {
        headers.insert(xapi::VERSION_HEADER, HeaderValue::from_static(xapi::VERSION));
    }
    response
}

fn admit(tokens: &Tokens, request: &Request) -> Result<Access, Refusal> {
    let access = tokens.access(request.headers()).ok_or_else(|| {
        Refusal::new(
            StatusCode::UNAUTHORIZED,
            "no valid token; send it as `Authorization: Bearer TOKEN`, or as the Basic password",
        )
    })?;
    // A browser that has shown the page remembers the password, and would add it to another site's form.
    let site = request.headers().get("sec-fetch-site");
    if request.method() != Method::GET && site.is_some_and(|site| site != "same-origin" && site != "none") {
        return Err(Refusal::new(
            StatusCode::FORBIDDEN,
            "requests from other sites' pages are refused; call from a backend",
        ));
    }
    Ok(access)
}

/// Stands behind [`gate`], before the routes that change anything.
pub(super) async fn only_writers(request: Request, next: Next) -> Result<Response, Refusal> {
    if request.extensions().get() != Some(&Access::Write) {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "this token only reads; use the one that writes"));
    }
    Ok(next.run(request).await)
}
