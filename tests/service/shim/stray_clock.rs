//! Preloaded by the tests of clocks. It sets the system clock off by the days in the file `days-off`.

use std::{
    ffi::{c_char, c_int, c_void},
    mem::transmute,
};

const CLOCK_REALTIME: c_int = 0;
const RTLD_NEXT: *mut c_void = -1_isize as *mut c_void;

unsafe extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: c_int, time: *mut [i64; 2]) -> c_int {
    let real: unsafe extern "C" fn(c_int, *mut [i64; 2]) -> c_int =
        unsafe { transmute(dlsym(RTLD_NEXT, c"clock_gettime".as_ptr())) };
    let result = unsafe { real(clock, time) };
    if clock == CLOCK_REALTIME && let Ok(days) = std::fs::read_to_string("days-off") {
        unsafe { (*time)[0] += 86_400 * days.parse::<i64>().unwrap() };
    }
    result
}
