//! Replies that say no, and why.

use axum::{
    extract::{
        FromRequestParts,
        rejection::{PathRejection, QueryRejection},
    },
    http::{HeaderValue, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use serde::Serialize;

use super::json::Json;
use crate::types::{Detail, Error, Invalid};

pub(super) type Reply<T> = Result<Json<T>, Refusal>;

/// The body of every refusal.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub(super) struct Refusal {
    #[serde(skip)]
    pub status: StatusCode,
    /// The cause, and the remedy.
    pub error: String,
    /// With 421, the partition whose daemons have the student.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition: Option<u32>,
}

impl Refusal {
    pub fn new(status: StatusCode, error: impl Into<String>) -> Self {
        Self { status, error: error.into(), partition: None }
    }

    pub fn bad(error: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, error)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Input(Detail { kind: Invalid::OtherShard(partition), .. }) => {
                return Self {
                    partition: Some(partition),
                    ..Self::new(StatusCode::MISDIRECTED_REQUEST, error.to_string())
                };
            }
            Error::NotFound(_) => StatusCode::NOT_FOUND,
            Error::StaleCursor => StatusCode::GONE,
            Error::Busy => StatusCode::TOO_MANY_REQUESTS,
            Error::Halted(_) => StatusCode::SERVICE_UNAVAILABLE,
            Error::Input(Detail { kind: Invalid::OverLimit { .. }, .. }) => StatusCode::PAYLOAD_TOO_LARGE,
            Error::Input(Detail { kind: Invalid::OutsideClass, .. }) => StatusCode::FORBIDDEN,
            _ if error.is_bad_input() => StatusCode::BAD_REQUEST,
            _ => {
                log::error!("a request failed: {error}");
                StatusCode::INTERNAL_SERVER_ERROR
            }
        };
        Self::new(status, error.to_string())
    }
}

impl From<PathRejection> for Refusal {
    fn from(rejection: PathRejection) -> Self {
        Self::bad(rejection.body_text())
    }
}

impl From<QueryRejection> for Refusal {
    fn from(rejection: QueryRejection) -> Self {
        Self::bad(rejection.body_text())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, r#"Basic realm="grainwise", charset="UTF-8""#)),
            StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, "1")),
            StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, "5")),
            _ => None,
        };
        let mut response = (self.status, Json(&self)).into_response();
        // So that it can be shown as a page instead.
        response.extensions_mut().insert(self);
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

/// One of axum's extractors, refusing in this API's form.
pub(super) struct Checked<T>(pub T);

impl<S: Sync, T: FromRequestParts<S, Rejection: Into<Refusal>>> FromRequestParts<S> for Checked<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Refusal> {
        T::from_request_parts(parts, state).await.map(Self).map_err(Into::into)
    }
}
