//! Hashes by which a response is known again, whichever batch it comes in.

use std::borrow::Cow;

use xxhash_rust::xxh3::xxh3_64;

use super::{
    batch::{Batch, Row, TaskName, When},
    time::Time,
};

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

/// What a response says, apart from its student and id.
#[derive(Clone, Copy)]
pub(crate) struct Content {
    pub item_hash: u64,
    pub when: When,
    pub correct: bool,
}

impl Content {
    /// Equal for responses with the same item, time and outcome.
    #[inline]
    pub fn hash(self, owner: u64) -> u64 {
        let time = self.when.time().unwrap_or(Time(i64::MAX)).0 as u64;
        mix([owner, self.item_hash, time << 1 | u64::from(self.correct)])
    }
}

/// A hash of each of a batch's names, so that rows hash the same whichever batch they come in.
pub(crate) struct Hashes {
    students: Vec<u64>,
    items: Vec<u64>,
}

impl Hashes {
    pub fn of(batch: &Batch) -> Self {
        let students = batch.students.iter().map(|name| xxh3_64(name.as_bytes())).collect();
        Self { students, items: batch.tasks.iter().map(item_hash).collect() }
    }

    #[inline]
    pub fn content(&self, row: Row) -> Content {
        Content { item_hash: self.items[row.task], when: row.when(), correct: row.correct() }
    }

    #[inline]
    pub fn row(&self, row: Row) -> u64 {
        self.content(row).hash(self.student(row))
    }

    #[inline]
    pub fn student(&self, row: Row) -> u64 {
        self.students[row.student]
    }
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
