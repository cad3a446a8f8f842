//! One ordered table of checksummed values: a sled tree, or a map for an engine in memory.

use std::{
    collections::BTreeMap,
    fs,
    ops::{ControlFlow, RangeInclusive},
    path::{Path, PathBuf},
    time::Duration,
};

use parking_lot::{Mutex, RwLock};

use super::sled_tree::{Sled, free_retired_buffers};
use crate::{
    store::directory::create_private_directory,
    types::{Error, Result},
};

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

pub(super) enum KeyValues {
    Sled(Sled),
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
        Ok(Self::Sled(Sled::at(path)))
    }

    pub fn open(path: &Path) -> Result<Self> {
        let sled = Sled::at(path.into());
        sled.read(|_| Ok(()))?;
        Ok(Self::Sled(sled))
    }

    /// If it fails, the table is left empty, and any read of it is damage.
    pub fn reopen(&mut self) -> Result<()> {
        let Some(path) = self.path().map(Path::to_owned) else { return Ok(()) };
        self.flush()?;
        *self = Self::Memory(RwLock::default());
        *self = Self::open(&path)?;
        Ok(())
    }

    pub fn is_open_and_idle(&self, time: Duration) -> bool {
        matches!(self, Self::Sled(sled) if sled.idle_time() > Some(time))
    }

    /// Its next use opens it again.
    pub fn close(&mut self) -> Result<()> {
        self.flush()?;
        if let Self::Sled(sled) = self {
            *sled = Sled::at(sled.path.clone());
        }
        Ok(())
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Sled(sled) => Some(&sled.path),
            Self::Memory(_) => None,
        }
    }

    /// Visits the values in `keys` in order until `visit` breaks.
    pub fn scan<T>(
        &self,
        keys: RangeInclusive<Key>,
        mut visit: impl FnMut(&Key, &[u8]) -> ControlFlow<T>,
    ) -> Result<Option<T>> {
        match self {
            Self::Memory(map) => {
                Ok(map.read().range(keys).try_for_each(|(key, value)| visit(key, value)).break_value())
            }
            Self::Sled(sled) => {
                let mut pairs = sled.read(|tree| Ok(tree.range(keys)))?;
                while let Some((key, stored)) = sled.read(|_| pairs.next().transpose())? {
                    let key = Key::try_from(&*key).map_err(|_| Error::Damaged("a key has the wrong length".into()))?;
                    if let ControlFlow::Break(found) = visit(&key, checked(&key, &stored)?) {
                        return Ok(Some(found));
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
            Self::Sled(sled) => {
                into.extend_from_slice(checked(&key, &sled.read(|tree| tree.get(key))?.ok_or_else(missing)?)?);
            }
        }
        Ok(())
    }

    /// Returns by how many bytes the table's contents grew.
    pub fn insert(&self, key: Key, value: &[u8]) -> Result<i64> {
        let (added, replaced) = match self {
            Self::Memory(map) => (value.len(), map.write().insert(key, value.to_vec()).map(|old| old.len())),
            Self::Sled(sled) => {
                let stored = [value, &checksum(&key, value)].concat();
                (stored.len(), sled.write(|tree| tree.insert(key, stored))?.map(|old| old.len()))
            }
        };
        Ok(added as i64 - replaced.unwrap_or(0) as i64)
    }

    /// Returns by how many bytes the table's contents grew, which is at most zero.
    pub fn remove(&self, key: Key) -> Result<i64> {
        let removed = match self {
            Self::Memory(map) => map.write().remove(&key).map(|old| old.len()),
            Self::Sled(sled) => sled.write(|tree| tree.remove(key))?.map(|old| old.len()),
        };
        Ok(-(removed.unwrap_or(0) as i64))
    }

    pub fn flush(&self) -> Result<()> {
        if let Self::Sled(sled) = self {
            sled.write(|tree| tree.flush())?;
            free_retired_buffers();
        }
        Ok(())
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

fn checksum(key: &Key, value: &[u8]) -> [u8; 4] {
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
