//! Keeping the process's memory near what it uses.

use mimalloc::sys::{mi_option_allow_thp, mi_option_purge_delay};

use crate::types::MEMORY_RELEASE;

const FEW_COURSES: usize = 3;

/// glibc reserves 64 MiB for each thread's heap, though only C libraries use it. Under `ulimit -v`, those reservations
/// would leave no room for the next thread or buffer. This must come before any thread starts.
pub(super) fn limit_c_heaps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::ffi::c_int;

        const M_ARENA_MAX: c_int = -8;
        const HEAPS: c_int = 4;
        // SAFETY: this is glibc's signature, and it takes any two numbers.
        unsafe extern "C" {
            safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
        }
        mallopt(M_ARENA_MAX, HEAPS);
    }
}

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
