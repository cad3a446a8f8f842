//! One ordered table of checksummed values: a sled tree, or a map for an engine in memory.

use std::{
    collections::BTreeMap,
    fs, io,
    ops::{ControlFlow, RangeInclusive},
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    time::Duration,
};

use parking_lot::{Mutex, RwLock};

use super::{
    Damage,
    home::{create_private_directory, make_private},
};
use crate::{Error, Result};

/// sled's own cache. Students are cached above it, and its accounting runs well under its real use.
const SLED_CACHE_BYTES: u64 = 16 << 20;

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

pub(super) enum Table {
    Sled { tree: sled::Db, path: PathBuf },
    Memory(RwLock<BTreeMap<Key, Vec<u8>>>),
}

impl Table {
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
        Self::open(&path).map_err(|damage| Error::io("create", &path)(io::Error::other(damage)))
    }

    pub fn open(path: &Path) -> Result<Self, Damage> {
        let config = sled::Config::new().path(path).cache_capacity(SLED_CACHE_BYTES).flush_every_ms(None);
        let mut opened = guarded(|| config.open());
        // sled's threads let go of its lock a moment after the last handle is dropped.
        for _ in 0..200 {
            if !opened.as_ref().is_err_and(|damage| damage.0.contains("could not acquire lock")) {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
            opened = guarded(|| config.open());
        }
        make_private(path);
        Ok(Self::Sled { tree: opened?, path: path.into() })
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Sled { path, .. } => Some(path),
            Self::Memory(_) => None,
        }
    }

    /// Visits the values in `keys` in order until `visit` breaks.
    pub fn scan<T>(
        &self,
        keys: RangeInclusive<Key>,
        mut visit: impl FnMut(&Key, &[u8]) -> ControlFlow<T>,
    ) -> Result<Option<T>, Damage> {
        match self {
            Self::Memory(map) => {
                Ok(map.read().range(keys).try_for_each(|(key, value)| visit(key, value)).break_value())
            }
            Self::Sled { tree, .. } => {
                let mut pairs = tree.range(keys);
                while let Some((key, stored)) = guarded(|| pairs.next().transpose())? {
                    let key = Key::try_from(&*key).map_err(|_| Damage("a key has the wrong length".into()))?;
                    if let ControlFlow::Break(found) = visit(&key, checked(&key, &stored)?) {
                        return Ok(Some(found));
                    }
                }
                Ok(None)
            }
        }
    }

    /// Appends the value of a key that must exist.
    pub fn read(&self, key: Key, into: &mut Vec<u8>) -> Result<(), Damage> {
        let missing = || Damage("a record is missing".into());
        match self {
            Self::Memory(map) => into.extend_from_slice(map.read().get(&key).ok_or_else(missing)?),
            Self::Sled { tree, .. } => {
                into.extend_from_slice(checked(&key, &guarded(|| tree.get(key))?.ok_or_else(missing)?)?);
            }
        }
        Ok(())
    }

    /// Returns by how many bytes the table's contents grew.
    pub fn insert(&self, key: Key, value: &[u8]) -> Result<i64> {
        let (added, replaced) = match self {
            Self::Memory(map) => (value.len(), map.write().insert(key, value.to_vec()).map(|old| old.len())),
            Self::Sled { tree, path } => {
                let stored = [value, &checksum(&key, value)].concat();
                (stored.len(), written(path, || tree.insert(key, stored))?.map(|old| old.len()))
            }
        };
        Ok(added as i64 - replaced.unwrap_or(0) as i64)
    }

    /// Returns by how many bytes the table's contents grew, which is at most zero.
    pub fn remove(&self, key: Key) -> Result<i64> {
        let removed = match self {
            Self::Memory(map) => map.write().remove(&key).map(|old| old.len()),
            Self::Sled { tree, path } => written(path, || tree.remove(key))?.map(|old| old.len()),
        };
        Ok(-(removed.unwrap_or(0) as i64))
    }

    pub fn flush(&self) -> Result<()> {
        if let Self::Sled { tree, path } = self {
            written(path, || tree.flush())?;
            make_private(path);
        }
        Ok(())
    }

    pub fn bytes_on_disk(&self) -> u64 {
        match self {
            Self::Sled { tree, .. } => tree.size_on_disk().unwrap_or(0),
            Self::Memory(_) => 0,
        }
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
fn checked<'a>(key: &Key, stored: &'a [u8]) -> Result<&'a [u8], Damage> {
    match stored.split_last_chunk() {
        Some((value, check)) if *check == checksum(key, value) => Ok(value),
        _ => Err(Damage("a record fails its checksum".into())),
    }
}

/// sled panics on some kinds of damage, which must lead to a rebuild like any other.
fn guarded<T>(call: impl FnOnce() -> sled::Result<T>) -> Result<T, Damage> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(result) => result.map_err(|cause| Damage(cause.to_string())),
        Err(_) => Err(Damage("sled cannot make sense of its files".into())),
    }
}

fn written<T>(path: &Path, call: impl FnOnce() -> sled::Result<T>) -> Result<T> {
    use io::ErrorKind::{InvalidData, InvalidInput, NotFound, UnexpectedEof};
    // A write reads the leaf first, so it can meet damage as well as a full disk.
    let outcome = guarded(|| match call() {
        Err(sled::Error::Io(cause))
            if ![InvalidData, InvalidInput, NotFound, UnexpectedEof].contains(&cause.kind()) =>
        {
            Ok(Err(cause))
        }
        other => other.map(Ok),
    });
    outcome?.map_err(Error::io("write", path))
}
