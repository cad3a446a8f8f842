//! How far a long call has come, and whether its caller still wants it.
//!
//! A front end watches the thread that makes the call, so that the layers in between need not hand anything on.

use std::{cell::RefCell, sync::Arc};

use super::error::{Error, Result};

pub(crate) trait Watcher: Send + Sync {
    /// `total` is 0 where it is not known.
    fn begin(&self, stage: &'static str, total: u64);
    fn advance(&self, amount: u64);
    fn end(&self);

    fn is_interrupted(&self) -> bool {
        false
    }
}

/// A thread's watcher, if it has one.
#[derive(Clone, Default)]
pub(crate) struct Watch {
    watcher: Option<Arc<dyn Watcher>>,
    is_in_stage: bool,
}

thread_local!(static WATCH: RefCell<Watch> = RefCell::default());

impl Watch {
    pub fn by(watcher: Arc<dyn Watcher>) -> Self {
        Self { watcher: Some(watcher), is_in_stage: false }
    }

    pub fn current() -> Self {
        WATCH.with_borrow(Clone::clone)
    }

    pub fn over<T>(self, work: impl FnOnce() -> T) -> T {
        let before = WATCH.replace(self);
        let outcome = work();
        WATCH.set(before);
        outcome
    }
}

/// Runs one stage of a call. A stage inside another counts toward that one.
pub(crate) fn stage<T>(name: &'static str, total: u64, work: impl FnOnce() -> T) -> T {
    let Watch { watcher: Some(watcher), is_in_stage: false } = Watch::current() else { return work() };
    watcher.begin(name, total);
    let outcome = Watch { watcher: Some(Arc::clone(&watcher)), is_in_stage: true }.over(work);
    watcher.end();
    outcome
}

pub(crate) fn advance(amount: u64) {
    WATCH.with_borrow(|watch| {
        watch.watcher.iter().filter(|_| watch.is_in_stage).for_each(|watcher| watcher.advance(amount))
    });
}

/// For a long call to make wherever it can stop safely.
pub(crate) fn check() -> Result<()> {
    let is_interrupted =
        WATCH.with_borrow(|watch| watch.watcher.as_ref().is_some_and(|watcher| watcher.is_interrupted()));
    if is_interrupted { Err(Error::Interrupted) } else { Ok(()) }
}
