//! Running the engine's work without the GIL.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::{RecvTimeoutError, bounded};
use parking_lot::Mutex;
use pyo3::{prelude::*, types::IntoPyDict};

use super::logger;
use crate::types::{
    Error, Result,
    progress::{Watch, Watcher},
};

const TICK: Duration = Duration::from_millis(50);
/// A call that ends sooner shows no bar.
const QUIET: Duration = Duration::from_secs(1);

pub(super) fn quick<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    let outcome = py.detach(work);
    logger::hand_over(py)?;
    Ok(outcome?)
}

/// The work has a thread of its own, since only the caller's can hear Ctrl-C.
pub(super) fn long<T: Send>(py: Python, shows_progress: bool, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    let (meter, began, mut bar) = (Arc::new(Meter::default()), Instant::now(), Bar::default());
    let (watch, (running, ended)) = (Watch::by(meter.clone()), bounded::<()>(0));
    thread::scope(|scope| {
        let work = move || {
            let _until_it_ends = running;
            watch.over(work)
        };
        let worker = thread::Builder::new().spawn_scoped(scope, work).map_err(Error::cannot("start a thread"))?;
        let mut waited = Ok(());
        while waited.is_ok() && py.detach(|| ended.recv_timeout(TICK)) == Err(RecvTimeoutError::Timeout) {
            let stage = (shows_progress && began.elapsed() > QUIET).then(|| *meter.stage.lock());
            waited = py.check_signals().and_then(|()| logger::hand_over(py)).and_then(|()| bar.show(py, stage));
        }
        meter.is_interrupted.store(waited.is_err(), Relaxed);
        let outcome = py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        waited.and(bar.show(py, None)).and(logger::hand_over(py))?;
        Ok(outcome?)
    })
}

#[derive(Clone, Copy, Default)]
struct Stage {
    name: Option<&'static str>,
    total: u64,
    done: u64,
}

#[derive(Default)]
struct Meter {
    stage: Mutex<Stage>,
    is_interrupted: AtomicBool,
}

impl Watcher for Meter {
    fn begin(&self, name: &'static str, total: u64) {
        *self.stage.lock() = Stage { name: Some(name), total, done: 0 };
    }

    fn advance(&self, amount: u64) {
        self.stage.lock().done += amount;
    }

    fn end(&self) {
        *self.stage.lock() = Stage::default();
    }

    fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Relaxed)
    }
}

/// A tqdm bar, with the name of the stage that it shows.
#[derive(Default)]
struct Bar<'py>(Option<(Option<&'static str>, Bound<'py, PyAny>)>);

impl<'py> Bar<'py> {
    fn show(&mut self, py: Python<'py>, stage: Option<Stage>) -> PyResult<()> {
        if let Some((_, bar)) = self.0.take_if(|(shown, _)| stage.is_none_or(|stage| stage.name != *shown)) {
            bar.call_method0("close")?;
        }
        let Some(Stage { name, total, done }) = stage else { return Ok(()) };
        let done = done.min(total);
        if let Some((_, bar)) = &self.0 {
            bar.setattr("n", done)?;
            return bar.call_method0("refresh").map(drop);
        }
        let format = if total == 0 { "{desc}, {elapsed}" } else { "{l_bar}{bar}| {remaining} left" };
        let options = [("desc", name.unwrap_or("working")), ("bar_format", format)].into_py_dict(py)?;
        options.set_item("total", total)?;
        options.set_item("initial", done)?;
        options.set_item("leave", false)?;
        self.0 = Some((name, py.import("tqdm")?.call_method("tqdm", (), Some(&options))?));
        Ok(())
    }
}
