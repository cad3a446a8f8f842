//! Tokens, and the gate that every request passes.

use std::{fs, path::Path};

use axum::{
    body::HttpBody,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use base64::{Engine as _, engine::general_purpose};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::{AppState, refusal::Refusal, xapi};
use crate::{
    store::{StateDirectory, random_bytes, replace_file},
    types::{Error, Invalid, Result},
};

/// The routes that are posted to, yet change nothing.
const QUERIES: [&str; 6] = ["/v1/predict", "/v1/next", "/v1/due", "/v1/mastery", "/v1/blame", "/v1/forecast"];

/// The token that may do anything, and the one that may only read. Only their hashes are kept.
#[derive(Clone)]
pub struct Tokens {
    write: [u8; 32],
    read: [u8; 32],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    Write,
}

impl Tokens {
    /// Two different tokens, neither of them empty.
    pub fn new(write: &str, read: &str) -> Result<Self> {
        if write.is_empty() || read.is_empty() || write == read {
            return Err(Invalid::Argument.error("the token and the read token must differ, and neither may be empty"));
        }
        Ok(Self { write: Sha256::digest(write).into(), read: Sha256::digest(read).into() })
    }

    /// `GRAINWISE_TOKEN` and `GRAINWISE_READ_TOKEN`. One that is not set is read from `token` or `read-token` in the
    /// state directory, and made there if need be.
    pub fn load(directory: &Path) -> Result<Self> {
        let [write, read] = StateDirectory::tokens(directory);
        Self::new(&load_token("GRAINWISE_TOKEN", &write)?, &load_token("GRAINWISE_READ_TOKEN", &read)?)
    }

    /// A new token that nobody can guess.
    pub fn generate() -> Result<String> {
        Ok(general_purpose::URL_SAFE_NO_PAD.encode(random_bytes::<32>()?))
    }

    /// Hashes are compared, so that not even a token's length shows in the time taken.
    fn access(&self, headers: &HeaderMap) -> Option<Access> {
        let (scheme, credentials) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        let offered = if scheme.eq_ignore_ascii_case("bearer") {
            Sha256::digest(credentials.trim())
        } else if scheme.eq_ignore_ascii_case("basic") {
            let pair = general_purpose::STANDARD.decode(credentials.trim()).ok()?;
            Sha256::digest(pair.splitn(2, |&byte| byte == b':').nth(1)?)
        } else {
            return None;
        };
        let [write, read] = [self.write, self.read].map(|token| bool::from(token.ct_eq(offered.as_slice())));
        write.then_some(Access::Write).or(read.then_some(Access::Read))
    }
}

fn load_token(variable: &str, path: &Path) -> Result<String> {
    if let Some(token) = std::env::var(variable).ok().filter(|token| !token.trim().is_empty()) {
        return Ok(token.trim().into());
    }
    if !path.exists() {
        replace_file(path, (Tokens::generate()? + "\n").as_bytes())?;
    }
    Ok(fs::read_to_string(path).map_err(Error::io("read", path))?.trim().into())
}

/// Asks every request but the two probes for a token, and marks every reply as private.
pub(super) async fn gate(State(app): AppState, request: Request, next: Next) -> Response {
    let path = request.uri().path();
    if matches!(path, "/healthz" | "/readyz") {
        return next.run(request).await;
    }
    let (is_xapi, has_body) = (path.starts_with("/xapi/"), !request.body().is_end_stream());
    let mut response = match admit(&app.tokens, &request) {
        Ok(()) => next.run(request).await,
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

fn admit(tokens: &Tokens, request: &Request) -> Result<(), Refusal> {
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
    let only_reads = request.method().is_safe() || QUERIES.contains(&request.uri().path());
    if access == Access::Read && !only_reads {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "this token only reads; use the one that writes"));
    }
    Ok(())
}
