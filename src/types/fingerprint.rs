//! Hashes by which a response is known again, whichever batch it comes in.

use std::borrow::Cow;

use xxhash_rust::xxh3::xxh3_64;

use super::batch::TaskName;

/// A hash of a task's item. Tags are no part of a response's identity.
pub(crate) fn item_hash(task_key: &str) -> u64 {
    xxh3_64(TaskName::item_of(task_key).as_bytes())
}

/// The same on every machine, since some of these hashes are stored. xxh3's seed is no place for data: short inputs
/// collide under nearby seeds.
#[inline]
pub(crate) fn mix<const N: usize>(words: [u64; N]) -> u64 {
    xxh3_64(words.map(u64::to_le_bytes).as_flattened())
}

/// A response's id as it is compared: a UUID is the same in either case.
#[inline]
pub(crate) fn comparable_id(id: &str) -> Cow<'_, str> {
    let fits =
        |(at, byte): (usize, u8)| if matches!(at, 8 | 13 | 18 | 23) { byte == b'-' } else { byte.is_ascii_hexdigit() };
    if id.len() == 36 && id.bytes().any(|byte| byte.is_ascii_uppercase()) && id.bytes().enumerate().all(fits) {
        return id.to_ascii_lowercase().into();
    }
    id.into()
}
