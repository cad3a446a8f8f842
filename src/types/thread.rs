//! Named threads.

use std::thread::JoinHandle;

use super::error::{Error, Result};

/// Starts a named thread.
pub(crate) fn spawn<T: Send + 'static>(name: &str, work: impl FnOnce() -> T + Send + 'static) -> Result<JoinHandle<T>> {
    let builder = std::thread::Builder::new().name(name.into());
    builder.spawn(work).map_err(Error::cannot(format_args!("start the {name} thread")))
}
