//! Replies in JSON.

use std::{
    collections::VecDeque,
    convert::Infallible,
    io::{self, BufWriter, Write},
    pin::Pin,
    task::{Context, Poll},
};

use axum::{
    body::{Body, Bytes, HttpBody},
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use hyper::body::{Frame, SizeHint};
use serde::Serialize;
use tokio::sync::OwnedSemaphorePermit;

const CHUNK_BYTES: usize = 64 << 10;

/// axum's own `Json` writes through a slower buffer, which shows in long replies.
pub(super) struct Json<T>(pub T);

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        Encoded::new(&self.0, None).into_response()
    }
}

/// JSON in chunks, each freed once it is sent. One growing buffer would ask for several times a long reply's size.
pub(super) struct Encoded {
    chunks: VecDeque<Bytes>,
    length: u64,
    /// Its share of the budget for replies, which it holds until it has gone.
    _share: Option<OwnedSemaphorePermit>,
}

impl Encoded {
    pub fn new(value: &impl Serialize, share: Option<OwnedSemaphorePermit>) -> Self {
        let mut encoded = Self { chunks: VecDeque::new(), length: 0, _share: share };
        // Dropping the buffer writes its last chunk.
        serde_json::to_writer(BufWriter::with_capacity(CHUNK_BYTES, &mut encoded), value)
            .expect("replies are plain data");
        encoded
    }
}

impl Write for Encoded {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        self.chunks.push_back(Bytes::copy_from_slice(chunk));
        self.length += chunk.len() as u64;
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl HttpBody for Encoded {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let chunk = self.chunks.pop_front().inspect(|chunk| self.length -= chunk.len() as u64);
        Poll::Ready(chunk.map(Frame::data).map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        self.length == 0
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.length)
    }
}

impl IntoResponse for Encoded {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, mime::APPLICATION_JSON.as_ref())], Body::new(self)).into_response()
    }
}
