//! An append-only file of checksummed frames. A frame counts whole or not at all.

use std::{
    fs::File,
    io::{self, BufReader, Read},
    os::unix::fs::FileExt,
    path::PathBuf,
    sync::atomic::{
        AtomicU64,
        Ordering::{Acquire, Release},
    },
};

use bytemuck::Zeroable;
use parking_lot::{Mutex, RwLock};

use super::frames::{FRAME_HEADER, FileHeader, FrameHeader, Position};
use crate::types::{Error, Result, Unreadable, progress};

pub(crate) const REMEDY: &str = "restore a backup, or save what is left with `grainwise repair`";

pub(crate) enum Medium {
    Disk(File),
    Memory(RwLock<Vec<u8>>),
}

/// The journal's bytes, to read and sync from any thread.
pub(crate) struct JournalFile {
    pub medium: Medium,
    pub path: PathBuf,
    /// The same, whatever the working directory becomes.
    pub absolute_path: PathBuf,
    pub start: Position,
    pub synced: AtomicU64,
    /// The system reports a failed sync once, to whoever asks first; it must stay failed for all.
    pub sync_failure: Mutex<Option<String>>,
}

impl JournalFile {
    /// The place before the first frame.
    pub fn start(&self) -> Position {
        self.start
    }

    /// Makes everything before `written` durable.
    pub fn sync_through(&self, written: Position) -> Result<()> {
        let Medium::Disk(file) = &self.medium else { return Ok(()) };
        let mut failure = self.sync_failure.lock();
        if failure.is_none() && self.synced.load(Acquire) < written.offset {
            match file.sync_data() {
                Ok(()) => self.synced.store(written.offset, Release),
                Err(cause) => *failure = Some(cause.to_string()),
            }
        }
        failure.as_ref().map_or(Ok(()), |cause| Err(Error::io("sync", &self.path)(io::Error::other(cause.clone()))))
    }

    /// Refuses unless `position` is a place in this journal, with the frame before it whole.
    pub fn check_holds(&self, position: Position) -> Result<()> {
        let (path, unreadable) = (self.path.display(), || Error::io("read", &self.path));
        if position.lineage != self.start.lineage {
            return Err(Unreadable::NoJournal.error(format!(
                "{path} is not the journal that the estimates beside it were made from; put that one back, or {REMEDY}. \
                 If this one is meant, delete the folder `estimates`"
            )));
        }
        let (Some((offset, _)), length) = (position.previous, self.len().map_err(unreadable())?) else { return Ok(()) };
        if length < position.offset {
            return Err(self.shortened(length, position.offset));
        }
        let mut frames = self.frames(Position { offset, ..self.start }, position.offset);
        if frames.read().map_err(unreadable())? && frames.position == position {
            Ok(())
        } else {
            Err(self.damaged_at(offset))
        }
    }

    /// Checks the frames from `from`, up to `to` or for about `most_bytes`, and returns how far it came.
    pub fn verify(&self, from: Position, to: Position, most_bytes: u64) -> Result<Position> {
        let from = if from.lineage == self.start.lineage { from } else { self.start };
        let mut frames = self.frames(from, to.offset);
        while frames.position.offset < to.offset.min(from.offset.saturating_add(most_bytes)) {
            if !frames.read().map_err(Error::io("read", &self.path))? {
                return Err(self.damaged_at(frames.position.offset));
            }
        }
        Ok(frames.position)
    }

    pub(super) fn shortened(&self, length: u64, expected: u64) -> Error {
        let path = self.path.display();
        Unreadable::Frame(length)
            .error(format!("{path} has {length} bytes, but {expected} were acknowledged; {REMEDY}"))
    }

    /// Visits each frame from `from` up to `to`, with the position after it. All of them must be whole.
    pub fn scan(
        &self,
        from: Position,
        to: Position,
        mut visit: impl FnMut(&[u8], Position) -> Result<()>,
    ) -> Result<()> {
        let mut frames = self.frames(from, to.offset);
        while frames.position.offset < to.offset {
            if !frames.read().map_err(Error::io("read", &self.path))? {
                return Err(self.damaged_at(frames.position.offset));
            }
            progress::check()?;
            visit(&frames.payload, frames.position)?;
        }
        Ok(())
    }

    pub(super) fn frames(&self, position: Position, end: u64) -> Frames<'_> {
        let reader = BufReader::with_capacity(1 << 16, Tap { file: self, offset: position.offset });
        Frames { reader, position, end, payload: Vec::new(), is_provisional: false }
    }

    /// Whether a later frame says that the bytes at `offset` were durable: then they are damaged, not torn.
    pub(super) fn was_synced_past(&self, offset: u64, length: u64) -> io::Result<bool> {
        let mut rest = Vec::new();
        Tap { file: self, offset }.take(length - offset).read_to_end(&mut rest)?;
        Ok(rest.windows(FRAME_HEADER).zip(offset..).any(|(bytes, at)| {
            let header: &FrameHeader = bytemuck::from_bytes(bytes);
            (offset + 1..=at).contains(&header.synced()) && header.check(at) == header.header_check
        }))
    }

    pub(super) fn damaged_at(&self, offset: u64) -> Error {
        let path = self.path.display();
        Unreadable::Frame(offset).error(format!("{path} is damaged at byte {offset}, in acknowledged data; {REMEDY}"))
    }

    pub(super) fn len(&self) -> io::Result<u64> {
        match &self.medium {
            Medium::Disk(file) => Ok(file.metadata()?.len()),
            Medium::Memory(bytes) => Ok(bytes.read().len() as u64),
        }
    }

    pub(super) fn write_version(&self, version: u32) -> Result<()> {
        let Medium::Disk(file) = &self.medium else { return Ok(()) };
        let written = file.write_all_at(&version.to_le_bytes(), std::mem::offset_of!(FileHeader, version) as u64);
        written.and_then(|()| file.sync_data()).map_err(Error::io("write", &self.path))
    }

    pub(super) fn write_at_end(&self, bytes: &[u8], end: u64) -> Result<()> {
        match &self.medium {
            Medium::Disk(file) => file.write_all_at(bytes, end).map_err(Error::io("write", &self.path))?,
            Medium::Memory(all) => all.write().extend_from_slice(bytes),
        }
        Ok(())
    }
}

/// Reads from an offset of its own, so that readers do not disturb each other.
pub(super) struct Tap<'a> {
    pub file: &'a JournalFile,
    pub offset: u64,
}

impl Read for Tap<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = match &self.file.medium {
            Medium::Disk(file) => file.read_at(into, self.offset)?,
            Medium::Memory(bytes) => bytes.read().get(self.offset as usize..).unwrap_or_default().read(into)?,
        };
        self.offset += count as u64;
        Ok(count)
    }
}

pub(super) struct Frames<'a> {
    reader: BufReader<Tap<'a>>,
    pub position: Position,
    end: u64,
    pub payload: Vec<u8>,
    pub is_provisional: bool,
}

impl Frames<'_> {
    /// Reads the next frame into `payload`; false if no whole frame follows.
    pub(super) fn read(&mut self) -> io::Result<bool> {
        let mut header = FrameHeader::zeroed();
        if !filled(self.reader.read_exact(bytemuck::bytes_of_mut(&mut header)))?
            || header.check(self.position.offset) != header.header_check
            || self.position.after(&header).offset > self.end
        {
            return Ok(false);
        }
        self.payload.resize(u32::from_le_bytes(header.length) as usize, 0);
        let whole = filled(self.reader.read_exact(&mut self.payload))?
            && crc32fast::hash(&self.payload).to_le_bytes() == header.payload_check;
        if whole {
            (self.position, self.is_provisional) = (self.position.after(&header), header.is_provisional());
        }
        Ok(whole)
    }
}

pub(super) fn filled(read: io::Result<()>) -> io::Result<bool> {
    match read {
        Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Ok(false),
        other => other.map(|()| true),
    }
}
