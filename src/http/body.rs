//! Request bodies, within the limits on size, time and total memory.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use axum::{
    body::{Bytes, HttpBody},
    extract::{FromRequest, Request},
    http::{HeaderValue, StatusCode, header},
    response::Response,
};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde::de::DeserializeOwned;
use tokio::sync::OwnedSemaphorePermit;

use super::{app::App, refusal::Refusal};
use crate::config::seconds;

/// Whether a request has a body that has not been read to its end.
#[derive(Clone)]
pub(super) struct Unread(Arc<AtomicBool>);

impl Unread {
    pub fn follow(request: &mut Request<impl HttpBody>) -> Self {
        let unread = Self(Arc::new(AtomicBool::new(!request.body().is_end_stream())));
        request.extensions_mut().insert(unread.clone());
        unread
    }

    /// hyper ends such a connection, often without saying so, and the client's next request on it would be lost.
    pub fn announce(self, mut response: Response) -> Response {
        if self.0.load(Relaxed) {
            response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }
}

/// A whole body. Its share of the memory for bodies is given back when it is dropped.
pub(super) struct Body {
    pub bytes: Bytes,
    _share: OwnedSemaphorePermit,
}

impl FromRequest<Arc<App>> for Body {
    type Rejection = Refusal;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self, Refusal> {
        let limit_mb = app.settings.max_body_mb;
        let too_large = || {
            Refusal::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("the body is over the limit of {limit_mb} MiB; split the request"),
            )
        };
        if request.headers().get(header::CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") {
            return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "the body is compressed; send it as it is"));
        }
        let ((parts, body), limit) = (request.into_parts(), limit_mb.saturating_mul(1 << 20));
        let declared = body.size_hint().lower() as usize;
        if declared > limit {
            return Err(too_large());
        }
        let take_share = |bytes: usize| {
            let share = Arc::clone(&app.buffer_kib).try_acquire_many_owned(bytes.div_ceil(1024) as u32);
            share.map_err(|_| {
                Refusal::new(StatusCode::TOO_MANY_REQUESTS, "too many bodies are in hand; try again shortly")
            })
        };
        let mut share = take_share(declared)?;
        let read = async {
            let (mut body, mut bytes) = (Limited::new(body, limit), Vec::with_capacity(declared));
            // Frame by frame, since a body that declares no length takes its share as it comes.
            while let Some(frame) = body.frame().await {
                let frame = frame.map_err(|cause| {
                    if cause.is::<LengthLimitError>() {
                        too_large()
                    } else {
                        Refusal::bad(format!("the body was cut short ({cause}); send it again"))
                    }
                })?;
                bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
                share.merge(take_share(bytes.len().saturating_sub(share.num_permits() * 1024))?);
            }
            Ok::<_, Refusal>(bytes)
        };
        let bytes = tokio::time::timeout(seconds(app.settings.timeout_seconds), read).await.map_err(|_| {
            let limit = app.settings.timeout_seconds;
            Refusal::new(
                StatusCode::REQUEST_TIMEOUT,
                format!("the body took over {limit} seconds; send less at a time"),
            )
        })??;
        if let Some(Unread(is_unread)) = parts.extensions.get() {
            is_unread.store(false, Relaxed);
        }
        Ok(Self { bytes: bytes.into(), _share: share })
    }
}

/// A JSON body, whatever its content type says.
pub(super) struct JsonBody<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Arc<App>> for JsonBody<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self, Refusal> {
        Body::from_request(request, app).await?.json().map(Self)
    }
}

impl Body {
    pub fn json_or_default<T: DeserializeOwned + Default>(&self) -> Result<T, Refusal> {
        if self.bytes.trim_ascii().is_empty() { Ok(T::default()) } else { self.json() }
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        serde_json::from_slice(&self.bytes)
            .map_err(|cause| Refusal::bad(format!("the body cannot be read: {cause}; see /openapi.json")))
    }
}
