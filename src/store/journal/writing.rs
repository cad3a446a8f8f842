//! The writing end of the journal.

use std::{
    fs::{self, OpenOptions},
    io::{self, BufReader, Read},
    os::unix::fs::MetadataExt,
    path::Path,
    sync::{Arc, atomic::Ordering::Acquire},
};

use bytemuck::Zeroable;
use parking_lot::{Mutex, RwLock};

use super::{
    file::{JournalFile, Medium, REMEDY, Tap, filled},
    frames::{FORMAT_VERSION, FileHeader, FrameHeader, MAGIC, PROVISIONAL, Position},
};
use crate::{
    store::{
        directory::{create_private, sync_parent},
        random::random_bytes,
    },
    types::{Error, Invalid, Result, Unreadable},
};

/// A start keeps this much of a provisional end, so that even a process that is killed again and again gets on.
const KEPT_PROVISIONAL_BYTES: u64 = 1 << 20;

pub(crate) struct Journal {
    file: Arc<JournalFile>,
    end: Position,
    /// The last frame holds data, and no later frame vouches that it was durable.
    unsealed: bool,
    is_provisional: bool,
    is_of_older_format: bool,
    /// For a reader: the length when it was opened. A writer may come later.
    read_length: Option<u64>,
    frame: Vec<u8>,
}

impl Journal {
    /// An empty journal at `path`, or in memory. It does not last until [`Self::install`].
    pub fn create(path: Option<&Path>) -> Result<Self> {
        let medium = match path {
            Some(path) => Medium::Disk(create_private().truncate(true).open(path).map_err(Error::io("create", path))?),
            None => Medium::Memory(RwLock::default()),
        };
        let header = FileHeader { magic: MAGIC, version: FORMAT_VERSION.to_le_bytes(), lineage: random_bytes()? };
        // Errors name the journal by the name that it will have.
        let journal = Self::over(medium, &path.unwrap_or(Path::new("journal")).with_extension(""), header);
        journal.file.write_at_end(bytemuck::bytes_of(&header), 0)?;
        Ok(journal)
    }

    /// Opens a journal and checks its version. [`Self::find_end`] comes before any append.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(create_private().create(false), path)
    }

    /// The same for a reader, who leaves even a torn end as it is.
    pub fn open_to_read(path: &Path) -> Result<Self> {
        let journal = Self::open_with(OpenOptions::new().read(true), path)?;
        Ok(Self { read_length: Some(journal.file.len().map_err(Error::io("read", path))?), ..journal })
    }

    pub fn is_writable(&self) -> bool {
        self.read_length.is_none()
    }

    fn open_with(options: &OpenOptions, path: &Path) -> Result<Self> {
        let mut file = options.open(path).map_err(Error::io("open", path))?;
        let mut header = FileHeader::zeroed();
        let whole = filled(file.read_exact(bytemuck::bytes_of_mut(&mut header))).map_err(Error::io("read", path))?;
        let (name, version) = (path.display(), u32::from_le_bytes(header.version));
        if !whole || header.magic != MAGIC {
            return Err(
                Unreadable::NoJournal.error(format!("{name} is not a grainwise journal; check the path, or {REMEDY}"))
            );
        }
        if !(1..=FORMAT_VERSION).contains(&version) {
            return Err(Unreadable::Version(version).error(format!(
                "{name} has format version {version}, and this release reads up to version {FORMAT_VERSION}; \
                 open it with the release that wrote it"
            )));
        }
        Ok(Self::over(Medium::Disk(file), path, header))
    }

    fn over(medium: Medium, path: &Path, header: FileHeader) -> Self {
        let start = Position { lineage: header.lineage, offset: size_of::<FileHeader>() as u64, previous: None };
        let file = Arc::new(JournalFile {
            medium,
            path: path.into(),
            absolute_path: std::path::absolute(path).unwrap_or(path.into()),
            start,
            synced: 0.into(),
            sync_failure: Mutex::default(),
        });
        let is_of_older_format = u32::from_le_bytes(header.version) < FORMAT_VERSION;
        Self {
            file,
            end: start,
            unsealed: false,
            is_provisional: false,
            is_of_older_format,
            read_length: None,
            frame: Vec::new(),
        }
    }

    /// Finds the last whole frame after `known`, and makes it durable. A torn write is cut off, and so is most of a
    /// provisional end: its source will give it again, and learning it now would hold up the start.
    pub fn find_end(&mut self, known: Position) -> Result<()> {
        let file = Arc::clone(&self.file);
        let unreadable = || Error::io("read", &file.path);
        let length = self.read_length.map_or_else(|| file.len(), Ok).map_err(unreadable())?;
        let (mut frames, mut promised) = (file.frames(known, length), known.offset);
        self.end = known;
        while frames.read().map_err(unreadable())? {
            if !frames.is_provisional {
                promised = frames.position.offset;
            }
            if frames.position.offset <= promised + KEPT_PROVISIONAL_BYTES {
                (self.end, self.unsealed) = (frames.position, !frames.payload.is_empty());
            }
        }
        let whole = frames.position.offset;
        if whole < length && file.was_synced_past(whole, length).map_err(unreadable())? {
            return Err(file.damaged_at(whole));
        }
        if let Medium::Disk(disk) = &file.medium
            && self.is_writable()
        {
            self.is_provisional = self.end.offset > promised;
            if self.end.offset < length {
                log::warn!("dropped {} bytes of an unfinished write at the journal's end", length - self.end.offset);
                disk.set_len(self.end.offset)
                    .and_then(|()| disk.sync_data())
                    .map_err(Error::io("shorten", &file.path))?;
            }
        }
        self.sync()
    }

    pub fn file(&self) -> &Arc<JournalFile> {
        &self.file
    }

    pub fn end(&self) -> Position {
        self.end
    }

    /// Refuses unless the file at the journal's path is still this one, and as it was left.
    pub fn check_in_place(&self) -> Result<()> {
        let (Medium::Disk(file), path) = (&self.file.medium, &self.file.path) else { return Ok(()) };
        let own = file.metadata().map_err(Error::io("read", path))?;
        if own.len() < self.end.offset {
            return Err(self.file.shortened(own.len(), self.end.offset));
        }
        if own.len() > self.end.offset
            || !self
                .file
                .absolute_path
                .metadata()
                .is_ok_and(|named| (named.dev(), named.ino()) == (own.dev(), own.ino()))
        {
            return Err(Unreadable::NoJournal
                .error(format!("{} was deleted, replaced or added to while in use", path.display())));
        }
        Ok(())
    }

    /// Puts a copy of this journal, which is still open, back at its path. Only a beginning of it is overwritten.
    pub fn put_back(&self, by_way_of: &Path) -> Result<()> {
        let path = &self.file.path;
        if path.exists() {
            let other = Self::open_to_read(path)?.file;
            let length = other.len().map_err(Error::io("read", path))?;
            let mut frames = other.frames(other.start, length);
            while frames.read().map_err(Error::io("read", path))? {}
            self.file.check_holds(frames.position)?;
        }
        Self::copy(&self.file, self.end, by_way_of)?.install(by_way_of, path)
    }

    /// Writes one frame, which is durable after the next [`Self::sync`].
    pub fn append(&mut self, payload: &[u8]) -> Result<Position> {
        self.append_as(payload, false)
    }

    /// Until the next [`Self::sync`], a start may drop a provisional frame even if it is whole.
    pub fn append_as(&mut self, payload: &[u8], is_provisional: bool) -> Result<Position> {
        if self.is_of_older_format {
            // An older release would misread what follows, so it has to refuse the file first.
            self.file.write_version(FORMAT_VERSION)?;
            self.is_of_older_format = false;
        }
        let length = u32::try_from(payload.len()).map_err(|_| {
            Invalid::OverLimit { count: payload.len(), limit: u32::MAX as usize }
                .error("one write would take over 4 GiB of journal; split the input")
        })?;
        let mut header = FrameHeader {
            length: length.to_le_bytes(),
            synced: (self.file.synced.load(Acquire) | if is_provisional { PROVISIONAL } else { 0 }).to_le_bytes(),
            payload_check: crc32fast::hash(payload).to_le_bytes(),
            header_check: [0; 4],
        };
        header.header_check = header.check(self.end.offset);
        self.frame.clear();
        self.frame.shrink_to(1 << 20);
        self.frame.extend_from_slice(bytemuck::bytes_of(&header));
        self.frame.extend_from_slice(payload);
        self.file.write_at_end(&self.frame, self.end.offset)?;
        self.end = self.end.after(&header);
        self.unsealed = !payload.is_empty() || self.is_provisional;
        self.is_provisional = is_provisional;
        Ok(self.end)
    }

    pub fn sync(&mut self) -> Result<()> {
        if self.is_provisional {
            self.append(&[])?;
        }
        if self.is_writable() { self.file.sync_through(self.end) } else { Ok(()) }
    }

    /// Syncs, then adds an empty frame that says so. Later damage to the data is then never taken for a torn write.
    pub fn seal(&mut self) -> Result<()> {
        self.sync()?;
        if self.unsealed {
            self.append(&[])?;
        }
        Ok(())
    }

    /// Makes a journal created at `from` the one at `to`, durably and at once.
    pub fn install(&mut self, from: &Path, to: &Path) -> Result<()> {
        self.seal()?;
        fs::rename(from, to).map_err(Error::io("replace", to))?;
        sync_parent(to)
    }

    /// Copies the frames of `file` up to `end` into a new journal of the same lineage, checking each.
    pub fn copy(file: &JournalFile, end: Position, path: &Path) -> Result<Self> {
        file.verify(file.start, end, u64::MAX)?;
        let copy = || {
            let mut copy = create_private().truncate(true).open(path)?;
            let mut rest = BufReader::with_capacity(1 << 20, Tap { file, offset: 0 }.take(end.offset));
            // One long sync at the end would hold up those of the live journal.
            while io::copy(&mut rest.by_ref().take(1 << 20), &mut copy)? > 0 {
                copy.sync_data()?;
            }
            io::Result::Ok(())
        };
        copy().map_err(Error::io("write", path))?;
        let mut journal = Self::open(path)?;
        journal.find_end(end)?;
        // Even an empty frame says that none before it is provisional.
        journal.append(&[])?;
        Ok(journal)
    }
}
