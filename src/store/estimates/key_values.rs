//! One ordered table of checksummed values: in sled, or a map for an engine in memory.

use std::{
    collections::BTreeMap,
    fs,
    ops::{ControlFlow, RangeInclusive},
    path::{Path, PathBuf},
    sync::atomic::Ordering::Relaxed,
};

use parking_lot::{Mutex, RwLock};

use super::shards::Shards;
use crate::{
    store::directory::create_private_directory,
    types::{Error, Result, StudentId},
};

pub(super) const CHANGES: u8 = b'c';
pub(super) const FACTS: u8 = b'f';
pub(super) const HISTORY: u8 = b'h';
pub(super) const MANIFEST: u8 = b'm';
pub(super) const STUDENT: u8 = b's';

/// sled writes a leaf again as it fills and splits.
const LOG_BYTES_PER_BYTE: usize = 4;
const CHECKSUM_BYTES: usize = 4;

/// A kind, then two big-endian numbers.
pub(super) type Key = [u8; 9];

pub(super) fn key(kind: u8, major: u32, minor: u32) -> Key {
    let mut key = [kind; 9];
    key[1..].copy_from_slice(&(u64::from(major) << 32 | u64::from(minor)).to_be_bytes());
    key
}

pub(super) fn key_parts(&[kind, a, b, c, d, e, f, g, h]: &Key) -> (u8, u32, u32) {
    (kind, u32::from_be_bytes([a, b, c, d]), u32::from_be_bytes([e, f, g, h]))
}

/// Whose tree holds a key.
fn owner(key: &Key) -> StudentId {
    let (kind, major, _) = key_parts(key);
    StudentId(if matches!(kind, HISTORY | STUDENT) { major } else { 0 })
}

pub(super) enum KeyValues {
    Sled(Shards),
    Memory(RwLock<BTreeMap<Key, Vec<u8>>>),
}

impl KeyValues {
    /// A new table in the next numbered directory under `parent`, or in memory.
    pub fn create(parent: Option<&Path>) -> Result<Self> {
        let Some(parent) = parent else { return Ok(Self::Memory(RwLock::default())) };
        // A compaction and a rebuild may both want the next number.
        static NUMBERING: Mutex<()> = Mutex::new(());
        let _numbering = NUMBERING.lock();
        create_private_directory(parent)?;
        let number = numbered_directories(parent).first().map_or(1, |(number, _)| number + 1);
        let path = parent.join(number.to_string());
        create_private_directory(&path)?;
        Ok(Self::Sled(Shards::at(path)))
    }

    pub fn open(path: &Path) -> Result<Self> {
        Shards::open(path.into()).map(Self::Sled)
    }

    /// Does something that only sled needs.
    pub fn in_sled(&self, work: impl FnOnce(&Shards) -> Result<()>) -> Result<()> {
        if let Self::Sled(shards) = self { work(shards) } else { Ok(()) }
    }

    /// See [`Shards::shorten_log`].
    pub fn shorten_log(&self, key: Key) -> Result<()> {
        self.in_sled(|shards| shards.shorten_log(owner(&key)))
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Sled(shards) => Some(&shards.path),
            Self::Memory(_) => None,
        }
    }

    /// Visits the values in `keys` until `visit` breaks. They are in order, except from one student to another.
    pub fn scan<T>(
        &self,
        keys: RangeInclusive<Key>,
        mut visit: impl FnMut(&Key, &[u8]) -> ControlFlow<T>,
    ) -> Result<Option<T>> {
        match self {
            Self::Memory(map) => {
                Ok(map.read().range(keys).try_for_each(|(key, value)| visit(key, value)).break_value())
            }
            Self::Sled(shards) => {
                for sled in shards.holding(owner(keys.start())..=owner(keys.end())) {
                    let sled = sled.read();
                    let mut pairs = sled.read(|tree| Ok(tree.range(keys.clone())))?;
                    while let Some((key, stored)) = sled.read(|_| pairs.next().transpose())? {
                        let key =
                            Key::try_from(&*key).map_err(|_| Error::Damaged("a key has the wrong length".into()))?;
                        if let ControlFlow::Break(found) = visit(&key, checked(&key, &stored)?) {
                            return Ok(Some(found));
                        }
                    }
                }
                Ok(None)
            }
        }
    }

    /// Appends the value of a key that must exist.
    pub fn read(&self, key: Key, into: &mut Vec<u8>) -> Result<()> {
        let missing = || Error::Damaged("a record is missing".into());
        match self {
            Self::Memory(map) => into.extend_from_slice(map.read().get(&key).ok_or_else(missing)?),
            Self::Sled(shards) => {
                let stored = shards.of(owner(&key)).read().read(|tree| tree.get(key))?;
                into.extend_from_slice(checked(&key, &stored.ok_or_else(missing)?)?);
            }
        }
        Ok(())
    }

    /// Returns by how many bytes the table's contents grew.
    pub fn insert(&self, key: Key, value: &[u8]) -> Result<i64> {
        let (added, replaced) = match self {
            Self::Memory(map) => (value.len(), map.write().insert(key, value.to_vec()).map(|old| old.len())),
            Self::Sled(shards) => {
                let (sled, stored) = (shards.of(owner(&key)).read(), [value, &checksum(&key, value)].concat());
                let (added, replaced) =
                    (stored.len(), sled.write(|tree| tree.insert(key, stored))?.map(|old| old.len()));
                let was_reserved = replaced == Some(CHECKSUM_BYTES);
                sled.log_bytes.fetch_add((added * if was_reserved { 1 } else { LOG_BYTES_PER_BYTE }) as u64, Relaxed);
                (added, replaced)
            }
        };
        Ok(added as i64 - replaced.unwrap_or(0) as i64)
    }

    /// Returns by how many bytes the table's contents grew, which is at most zero.
    pub fn remove(&self, key: Key) -> Result<i64> {
        let removed = match self {
            Self::Memory(map) => map.write().remove(&key).map(|old| old.len()),
            Self::Sled(shards) => shards.of(owner(&key)).read().write(|tree| tree.remove(key))?.map(|old| old.len()),
        };
        Ok(-(removed.unwrap_or(0) as i64))
    }

    pub fn bytes_on_disk(&self) -> u64 {
        let entries = self.path().into_iter().flat_map(walkdir::WalkDir::new).flatten();
        entries.filter_map(|entry| fs::metadata(entry.path()).ok()).map(|file| file.len()).sum()
    }
}

/// The numbered directories under `parent`, newest first.
pub(super) fn numbered_directories(parent: &Path) -> Vec<(u64, PathBuf)> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let mut numbered: Vec<_> =
        entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.path()))).collect();
    numbered.sort_by(|a, b| b.cmp(a));
    numbered
}

fn checksum(key: &Key, value: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(key);
    hasher.update(value);
    hasher.finalize().to_le_bytes()
}

/// rkyv's validation passes nearly every flipped bit, so each value carries a checksum.
fn checked<'a>(key: &Key, stored: &'a [u8]) -> Result<&'a [u8]> {
    match stored.split_last_chunk() {
        Some((value, check)) if *check == checksum(key, value) => Ok(value),
        _ => Err(Error::Damaged("a record fails its checksum".into())),
    }
}
