//! Keeping a daemon's memory near what it uses.

use std::time::{Duration, Instant};

use crate::engine::Engine;

/// Each course has threads of its own, and each thread touches a little of many pages. With more courses than this,
/// huge pages cost more in memory than they are worth in speed.
const FEW_COURSES: usize = 3;
const TRIM_PERIOD: Duration = Duration::from_secs(5);

pub(super) fn suit_pages_to(courses: usize) {
    if courses > FEW_COURSES {
        // A kernel that refuses has no huge pages to turn off.
        _ = rustix::thread::disable_transparent_huge_pages(true);
    }
}

/// The allocator gives memory back only while it is being used, which in an idle daemon is never.
pub(super) struct Trimmer(Instant);

impl Trimmer {
    pub fn new() -> Self {
        Self(Instant::now())
    }

    pub fn trim_if_due(&mut self, engine: &Engine) {
        if self.0.elapsed() >= TRIM_PERIOD {
            suit_pages_to(engine.open_courses().len());
            mimalloc::collect(true);
            self.0 = Instant::now();
        }
    }
}
