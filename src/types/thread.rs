//! Named threads, and the memory that idle ones hold.

use std::{
    cell::Cell,
    num::NonZero,
    sync::{
        LazyLock, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use super::{
    error::{Error, Result},
    progress::Watch,
};

/// Each job in hand takes memory of its own.
const MOST_JOBS_AT_ONCE: usize = 4;

/// Asking the system takes several reads of files.
pub(crate) static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// Starts a named thread.
pub(crate) fn spawn<T: Send + 'static>(name: &str, work: impl FnOnce() -> T + Send + 'static) -> Result<JoinHandle<T>> {
    let builder = thread::Builder::new().name(name.into());
    builder.spawn(work).map_err(Error::cannot(format_args!("start the {name} thread")))
}

/// Does the jobs on all cores, and gives their results in the jobs' order.
pub(crate) fn in_parallel<J: Sync, T: Send>(jobs: &[J], work: impl Fn(&J) -> Result<T> + Sync) -> Result<Vec<T>> {
    let (next, done, watch) = (AtomicUsize::new(0), parking_lot::Mutex::new(Vec::new()), Watch::current());
    let take_jobs = || {
        while let place = next.fetch_add(1, Relaxed)
            && let Some(job) = jobs.get(place)
        {
            let outcome = watch.clone().over(|| work(job)).inspect_err(|_| next.store(jobs.len(), Relaxed));
            done.lock().push((place, outcome));
        }
    };
    let threads = CORES.min(MOST_JOBS_AT_ONCE).min(jobs.len());
    thread::scope(|scope| {
        // If no thread can be had, this one does more.
        (1..threads).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, take_jobs));
        take_jobs();
    });
    let mut done = done.into_inner();
    done.sort_unstable_by_key(|&(place, _)| place);
    done.into_iter().map(|(_, outcome)| outcome).collect()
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
