//! Keeping the memory of a daemon with many courses near what it uses.

use mimalloc::sys::{mi_option_allow_thp, mi_option_purge_delay};

use crate::types::MEMORY_RELEASE;

const FEW_COURSES: usize = 3;

/// Each course has threads of its own. Each of those touches a little of many huge pages, and keeps what it has freed
/// until it is next busy. Past a few courses, that costs more in memory than it gains in speed.
pub(super) fn suit_allocator_to(courses: usize) {
    if courses > FEW_COURSES && MEMORY_RELEASE.set(|| mimalloc::collect(true)).is_ok() {
        mimalloc::option_set(mi_option_allow_thp, 0);
        mimalloc::option_set(mi_option_purge_delay, 0);
        // The allocator has asked for huge pages already. A kernel that refuses this has none.
        _ = rustix::thread::disable_transparent_huge_pages(true);
    }
}
