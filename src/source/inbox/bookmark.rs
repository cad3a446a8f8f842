//! How far each file has been read. Bookmarks are journaled with the rows that they pass, and hold no names.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs::{File, Metadata},
    io::{self, Read},
    ops::Range,
    os::unix::fs::{FileExt, MetadataExt},
    path::Path,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::types::Listing;

/// How much of each end of the part already read is compared when a file has only grown.
const EDGE_BYTES: u64 = 4096;
/// Up to this length, all of it is compared.
const SMALL_BYTES: u64 = 256 << 10;

/// The bookmarks of so many files that are gone are kept.
const GONE_KEPT: usize = 256;

pub(super) fn key(within_folder: &Path) -> u64 {
    xxh3_64(within_folder.as_os_str().as_encoded_bytes())
}

/// Tells a file or folder from any other that has had its name.
pub(super) fn identity(facts: &Metadata) -> u64 {
    let born = facts.created().ok().and_then(|born| born.duration_since(SystemTime::UNIX_EPOCH).ok());
    xxh3_64([facts.ino(), born.map_or(0, |born| born.as_nanos() as u64)].map(u64::to_le_bytes).as_flattened())
}

/// What the file system says of a file; any write changes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub identity: u64,
    pub size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    /// `None` unless there is a regular file at `path`.
    pub fn of(path: &Path) -> Option<Self> {
        let facts = path.metadata().ok().filter(|facts| facts.is_file())?;
        let (modified, changed) = ((facts.mtime(), facts.mtime_nsec()), (facts.ctime(), facts.ctime_nsec()));
        Some(Self { identity: identity(&facts), size: facts.len(), modified, changed })
    }

    /// The time since the last write, by the file's own account.
    pub fn age(self) -> Duration {
        let written = Duration::new(self.modified.0.max(0) as u64, self.modified.1 as u32);
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(written)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Bookmark {
    /// The file when it was last read.
    pub stamp: Stamp,
    /// The bytes that have been read.
    pub length: u64,
    /// The lines that have been read, so that no bad row is reported twice.
    pub lines: u64,
    pub doubts: Doubts,
    pub checksum: u32,
    pub edges: u32,
    /// It is journaled beside the bookmark.
    #[serde(skip)]
    pub listing: Option<Listing>,
}

/// What may yet change about the rows that have been read. It is stored as one byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "u8", into = "u8")]
pub(super) struct Doubts {
    /// The last response came from a line without an end, and is to be taken back if that line grows.
    pub ends_in_open_row: bool,
    /// Some were refused for being ahead of our clock, which may be the one at fault.
    pub has_future_rows: bool,
}

impl From<u8> for Doubts {
    fn from(bits: u8) -> Self {
        Self { ends_in_open_row: bits & 1 != 0, has_future_rows: bits & 2 != 0 }
    }
}

impl From<Doubts> for u8 {
    fn from(doubts: Doubts) -> Self {
        Self::from(doubts.ends_in_open_row) | Self::from(doubts.has_future_rows) << 1
    }
}

impl Bookmark {
    pub fn with_last_row_closed(self) -> Self {
        Self { doubts: Doubts { ends_in_open_row: false, ..self.doubts }, ..self }
    }

    /// Whether the file still begins with what was read. Reading all of that again after each append would take ever
    /// longer, so unless the check `is_thorough`, a large file that has only grown is judged by that part's two ends.
    pub fn holds_for(&self, file: &File, stamp: Stamp, is_thorough: bool) -> io::Result<bool> {
        if stamp.size < self.length || edges(file, self.length)? != self.edges {
            return Ok(false);
        }
        if !is_thorough && (stamp == self.stamp || self.is_judged_by_ends(stamp)) {
            return Ok(true);
        }
        let mut span = Span::new(file, 0..self.length, 0);
        io::copy(&mut io::BufReader::with_capacity(1 << 16, &mut span), &mut io::sink())?;
        Ok(span.checksum() == self.checksum)
    }

    pub fn with(self, listing: Listing) -> Self {
        Self { listing: Some(listing).filter(|listing| listing.rows > 0), ..self }
    }

    pub fn is_judged_by_ends(&self, stamp: Stamp) -> bool {
        stamp.identity == self.stamp.identity && stamp.size > self.stamp.size && self.length > SMALL_BYTES
    }

    /// The file's header follows, if it has one.
    pub fn to_bytes(self, header: &[u8]) -> Vec<u8> {
        [&postcard::to_vec(&self).expect("a bookmark is plain numbers"), header].concat()
    }
}

/// A checksum of the first and last bytes of a file's first `length`.
pub(super) fn edges(file: &File, length: u64) -> io::Result<u32> {
    let (mut bytes, edge) = (Vec::with_capacity(2 * EDGE_BYTES as usize), length.min(EDGE_BYTES));
    Span::new(file, 0..edge, 0).chain(Span::new(file, length - edge..length, 0)).read_to_end(&mut bytes)?;
    Ok(crc32fast::hash(&bytes))
}

pub(super) struct Bookmarks {
    by_key: HashMap<u64, Bookmark>,
    /// The same, to know a file again under a new name.
    by_identity: HashMap<u64, Bookmark>,
    /// By key: the last header seen under that name, for rows that come without one after a rotation.
    pub headers: HashMap<u64, Vec<u8>>,
}

impl Bookmarks {
    /// A bookmark that cannot be read only means that its file is read again.
    pub fn new(stored: BTreeMap<u64, (Vec<u8>, Option<Listing>)>) -> Self {
        let mut all: Vec<(u64, (Bookmark, &[u8]))> = Vec::new();
        for (&key, &(ref bytes, listing)) in &stored {
            let read = postcard::take_from_bytes::<Bookmark>(bytes).ok();
            all.extend(read.map(|(bookmark, header)| (key, (Bookmark { listing, ..bookmark }, header))));
        }
        all.sort_by_key(|(_, (bookmark, _))| (bookmark.stamp.changed, bookmark.length));
        let headers = all.iter().map(|&(key, (_, header))| (key, header.into())).collect();
        let mut bookmarks = Self { by_key: HashMap::new(), by_identity: HashMap::new(), headers };
        all.into_iter().for_each(|(key, (bookmark, _))| bookmarks.set(key, bookmark));
        bookmarks
    }

    pub fn set(&mut self, key: u64, bookmark: Bookmark) {
        self.by_key.insert(key, bookmark);
        self.by_identity.insert(bookmark.stamp.identity, bookmark);
    }

    /// Drops the bookmarks of files that are gone, once those are many, and returns their keys. The latest stay, since
    /// a file may be back in a moment, under its name or another.
    pub fn forget_gone(&mut self, count: usize, present: impl Iterator<Item = u64>) -> Vec<u64> {
        if self.by_key.len().max(self.by_identity.len()) <= count + 2 * GONE_KEPT {
            return Vec::new();
        }
        let present: HashSet<u64> = present.collect();
        let mut gone: Vec<u64> = self.by_key.keys().copied().filter(|key| !present.contains(key)).collect();
        gone.sort_by_key(|key| self.by_key[key].stamp.changed);
        gone.truncate(gone.len().saturating_sub(GONE_KEPT));
        for key in &gone {
            self.by_key.remove(key);
            self.headers.remove(key);
        }
        let named: HashSet<u64> = self.by_key.values().map(|bookmark| bookmark.stamp.identity).collect();
        self.by_identity.retain(|identity, _| named.contains(identity));
        gone
    }

    pub fn get(&self, key: u64) -> Option<Bookmark> {
        self.by_key.get(&key).copied()
    }

    /// The bookmarks that may be this file's: the last of this very file, then that of its name.
    pub fn candidates(&self, key: u64, stamp: Stamp) -> impl Iterator<Item = Bookmark> + use<> {
        let of_identity = self.by_identity.get(&stamp.identity).copied();
        of_identity.into_iter().chain(self.get(key).filter(|bookmark| Some(*bookmark) != of_identity))
    }

    pub fn unread(&self, key: u64, stamp: Stamp) -> u64 {
        self.get(key).and_then(|bookmark| stamp.size.checked_sub(bookmark.length)).unwrap_or(stamp.size)
    }
}

/// Reads a range of a file, adding it to the checksum of what came before.
pub(super) struct Span<'a> {
    file: &'a File,
    left: Range<u64>,
    hasher: crc32fast::Hasher,
}

impl<'a> Span<'a> {
    pub fn new(file: &'a File, range: Range<u64>, checksum: u32) -> Self {
        Self { file, left: range, hasher: crc32fast::Hasher::new_with_initial(checksum) }
    }

    pub fn checksum(self) -> u32 {
        self.hasher.finalize()
    }
}

impl Read for Span<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.left.end - self.left.start).min(buffer.len() as u64) as usize;
        let bytes = if wanted == 0 { 0 } else { self.file.read_at(&mut buffer[..wanted], self.left.start)? };
        if bytes == 0 && wanted > 0 {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it shrank while it was being read"));
        }
        self.hasher.update(&buffer[..bytes]);
        self.left.start += bytes as u64;
        Ok(bytes)
    }
}

/// The place after the last newline in `range` but `skipped`; the range's start if there is none.
pub(super) fn after_last_newline(file: &File, range: Range<u64>, mut skipped: usize) -> io::Result<u64> {
    let (mut end, mut buffer) = (range.end, [0; 8192]);
    while end > range.start {
        let start = end.saturating_sub(buffer.len() as u64).max(range.start);
        let bytes = &mut buffer[..(end - start) as usize];
        file.read_exact_at(bytes, start)?;
        for place in memchr::memrchr_iter(b'\n', bytes) {
            match skipped.checked_sub(1) {
                Some(left) => skipped = left,
                None => return Ok(start + place as u64 + 1),
            }
        }
        end = start;
    }
    Ok(range.start)
}
