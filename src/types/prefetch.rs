//! Asking the processor for memory ahead of its use.

use prefetch_index::prefetch_index;

/// Has it fetch all of a value.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    const LINE: usize = 64;
    // A prefetch may lie outside its slice, so no bytes are needed but their address.
    let start: &[u8] = &[];
    let offset = std::ptr::from_ref(value).addr().wrapping_sub(start.as_ptr().addr());
    (0..size_of::<T>() + LINE - 1).step_by(LINE).for_each(|line| prefetch_index(start, offset.wrapping_add(line)));
}
