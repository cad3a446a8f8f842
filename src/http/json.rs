//! Replies in JSON.

use axum::{
    body::Bytes,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use serde::Serialize;

/// axum's own `Json` writes through a slower buffer, which shows in long replies.
pub(super) struct Json<T>(pub T);

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        reply(encode(&self.0).into())
    }
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("replies are plain data")
}

pub(super) fn reply(json: Bytes) -> Response {
    ([(CONTENT_TYPE, mime::APPLICATION_JSON.as_ref())], json).into_response()
}
