//! Preloaded into the daemon by the fault test. It fails and shortens writes under the state directory, fails syncs of
//! the journal, and notes how much of the journal each good sync covered. Without `FAULT_SEED` it does none of that. While
//! the file `FAULT_READS` exists, reads of the estimates fail.

use std::{
    env,
    ffi::{CStr, c_char, c_int, c_void},
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    mem::transmute,
    os::unix::fs::FileExt,
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

const EIO: c_int = 5;
const ENOSPC: c_int = 28;
const RTLD_NEXT: *mut c_void = -1_isize as *mut c_void;

unsafe extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn __errno_location() -> *mut c_int;
}

fn real(name: &CStr) -> *mut c_void {
    unsafe { dlsym(RTLD_NEXT, name.as_ptr()) }
}

fn fail(code: c_int) -> c_int {
    unsafe { *__errno_location() = code };
    -1
}

fn is_seeded() -> bool {
    env::var_os("FAULT_SEED").is_some()
}

fn roll(sides: u64) -> u64 {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let mut hasher = DefaultHasher::new();
    (env::var("FAULT_SEED").ok(), CALLS.fetch_add(1, Ordering::Relaxed)).hash(&mut hasher);
    hasher.finish() % sides
}

fn path_of(descriptor: c_int) -> String {
    fs::read_link(format!("/proc/self/fd/{descriptor}")).unwrap_or_default().to_string_lossy().into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pwrite64(descriptor: c_int, bytes: *const c_void, count: usize, offset: i64) -> isize {
    let write: unsafe extern "C" fn(c_int, *const c_void, usize, i64) -> isize =
        unsafe { transmute(real(c"pwrite64")) };
    let part = |count| unsafe { write(descriptor, bytes, count, offset) };
    match (is_seeded() && path_of(descriptor).contains("/state/")).then(|| roll(200)) {
        Some(0) => fail(ENOSPC) as isize,
        Some(1) => {
            part(count / 2);
            fail(EIO) as isize
        }
        Some(2..40) => part(count.div_ceil(2)),
        _ => part(count),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fdatasync(descriptor: c_int) -> c_int {
    let sync: unsafe extern "C" fn(c_int) -> c_int = unsafe { transmute(real(c"fdatasync")) };
    let path = path_of(descriptor);
    if !is_seeded() || !path.ends_with("/journal") {
        return unsafe { sync(descriptor) };
    }
    let length = fs::metadata(&path).map_or(0, |journal| journal.len());
    // A slow disk leaves the kill more unsynced bytes to find.
    std::thread::sleep(Duration::from_micros(roll(3000)));
    if roll(100) == 0 {
        return fail(EIO);
    }
    let result = unsafe { sync(descriptor) };
    if result == 0 {
        let note = fs::OpenOptions::new().write(true).open(env::var("FAULT_SYNCED").unwrap());
        note.and_then(|note| note.write_all_at(&length.to_le_bytes(), 0)).unwrap();
    }
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pread64(descriptor: c_int, bytes: *mut c_void, count: usize, offset: i64) -> isize {
    let read: unsafe extern "C" fn(c_int, *mut c_void, usize, i64) -> isize = unsafe { transmute(real(c"pread64")) };
    let is_failing = env::var_os("FAULT_READS").is_some_and(|flag| fs::metadata(flag).is_ok());
    if is_failing && path_of(descriptor).contains("/estimates/") {
        return fail(EIO) as isize;
    }
    unsafe { read(descriptor, bytes, count, offset) }
}
