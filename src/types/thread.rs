//! Named threads, and the memory that idle ones hold.

use std::{
    cell::Cell,
    sync::OnceLock,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use super::error::{Error, Result};

/// Starts a named thread.
pub(crate) fn spawn<T: Send + 'static>(name: &str, work: impl FnOnce() -> T + Send + 'static) -> Result<JoinHandle<T>> {
    let builder = std::thread::Builder::new().name(name.into());
    builder.spawn(work).map_err(Error::cannot(format_args!("start the {name} thread")))
}

/// How a thread hands back what it has freed, where the allocator keeps that for each thread. It is seldom set.
pub(crate) static MEMORY_RELEASE: OnceLock<fn()> = OnceLock::new();

pub(crate) const RELEASE_PERIOD: Duration = Duration::from_secs(2);

/// For a thread's loop to call between tasks.
pub(crate) fn release_memory() {
    thread_local!(static LAST: Cell<Option<Instant>> = const { Cell::new(None) });
    if let Some(release) =
        MEMORY_RELEASE.get().filter(|_| LAST.get().is_none_or(|last| last.elapsed() >= RELEASE_PERIOD))
    {
        release();
        LAST.set(Some(Instant::now()));
    }
}
