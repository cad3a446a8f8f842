//! An append-only file of checksummed frames. A frame counts whole or not at all.

use std::{
    fs::{self, File},
    io::{self, BufReader, Read},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{
            AtomicU64,
            Ordering::{Acquire, Release},
        },
    },
};

use bytemuck::{Pod, Zeroable};
use parking_lot::{Mutex, RwLock};

use crate::{
    store::{
        directory::{create_private, sync_parent},
        random::random_bytes,
    },
    types::{Error, Invalid, Result, Unreadable},
};

const MAGIC: [u8; 12] = *b"grainwise-j\n";

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct FileHeader {
    magic: [u8; 12],
    version: [u8; 4],
    /// New at each rewrite, so that estimates are never paired with another journal.
    lineage: [u8; 8],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct FrameHeader {
    length: [u8; 4],
    /// How much of the file was known durable when this frame was written.
    synced: [u8; 8],
    payload_check: [u8; 4],
    header_check: [u8; 4],
}

const FRAME_HEADER: usize = size_of::<FrameHeader>();

impl FrameHeader {
    /// Covers the offset too, so that a frame's bytes quoted inside a payload are no frame.
    fn check(&self, offset: u64) -> [u8; 4] {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&offset.to_le_bytes());
        hasher.update(&bytemuck::bytes_of(self)[..FRAME_HEADER - 4]);
        hasher.finalize().to_le_bytes()
    }
}

/// A place between two frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Position {
    lineage: [u8; 8],
    pub offset: u64,
    /// The offset and header checksum of the frame before, by which the place is recognised.
    previous: Option<(u64, [u8; 4])>,
}

impl Position {
    fn after(self, header: &FrameHeader) -> Self {
        let offset = self.offset + FRAME_HEADER as u64 + u64::from(u32::from_le_bytes(header.length));
        Self { offset, previous: Some((self.offset, header.header_check)), ..self }
    }
}

enum Medium {
    Disk(File),
    Memory(RwLock<Vec<u8>>),
}

/// The journal's bytes, to read and sync from any thread.
pub(crate) struct JournalFile {
    medium: Medium,
    path: PathBuf,
    start: Position,
    synced: AtomicU64,
    /// The system reports a failed sync once, to whoever asks first; it must stay failed for all.
    sync_failure: Mutex<Option<String>>,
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

    /// Whether `position` is a place in this journal, with the frame before it whole.
    pub fn holds(&self, position: Position) -> bool {
        let Some((offset, _)) = position.previous else { return position == self.start };
        let mut frames = self.frames(Position { offset, ..self.start }, position.offset);
        matches!(frames.read(), Ok(true)) && frames.position == position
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
            visit(&frames.payload, frames.position)?;
        }
        Ok(())
    }

    fn frames(&self, position: Position, end: u64) -> Frames<'_> {
        let reader = BufReader::with_capacity(1 << 16, Tap { file: self, offset: position.offset });
        Frames { reader, position, end, payload: Vec::new() }
    }

    /// Whether a later frame says that the bytes at `offset` were durable: then they are damaged, not torn.
    fn was_synced_past(&self, offset: u64) -> io::Result<bool> {
        let mut rest = Vec::new();
        Tap { file: self, offset }.read_to_end(&mut rest)?;
        Ok(rest.windows(FRAME_HEADER).zip(offset..).any(|(bytes, at)| {
            let header: &FrameHeader = bytemuck::from_bytes(bytes);
            (offset + 1..=at).contains(&u64::from_le_bytes(header.synced)) && header.check(at) == header.header_check
        }))
    }

    fn damaged_at(&self, offset: u64) -> Error {
        let path = self.path.display();
        Unreadable::Frame(offset)
            .error(format!("{path} is damaged at byte {offset}, in acknowledged data; restore a backup"))
    }

    fn len(&self) -> io::Result<u64> {
        match &self.medium {
            Medium::Disk(file) => Ok(file.metadata()?.len()),
            Medium::Memory(bytes) => Ok(bytes.read().len() as u64),
        }
    }

    fn write_at_end(&self, bytes: &[u8], end: u64) -> Result<()> {
        match &self.medium {
            Medium::Disk(file) => file.write_all_at(bytes, end).map_err(Error::io("write", &self.path))?,
            Medium::Memory(all) => all.write().extend_from_slice(bytes),
        }
        Ok(())
    }
}

/// Reads from an offset of its own, so that readers do not disturb each other.
struct Tap<'a> {
    file: &'a JournalFile,
    offset: u64,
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

struct Frames<'a> {
    reader: BufReader<Tap<'a>>,
    position: Position,
    end: u64,
    payload: Vec<u8>,
}

impl Frames<'_> {
    /// Reads the next frame into `payload`; false if no whole frame follows.
    fn read(&mut self) -> io::Result<bool> {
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
            self.position = self.position.after(&header);
        }
        Ok(whole)
    }
}

fn filled(read: io::Result<()>) -> io::Result<bool> {
    match read {
        Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Ok(false),
        other => other.map(|()| true),
    }
}

/// The writing end of the journal.
pub(crate) struct Journal {
    file: Arc<JournalFile>,
    end: Position,
    /// The last frame holds data, and no later frame vouches that it was durable.
    unsealed: bool,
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
        let mut file = create_private().create(false).open(path).map_err(Error::io("open", path))?;
        let mut header = FileHeader::zeroed();
        let whole = filled(file.read_exact(bytemuck::bytes_of_mut(&mut header))).map_err(Error::io("read", path))?;
        let (name, version) = (path.display(), u32::from_le_bytes(header.version));
        if !whole || header.magic != MAGIC {
            return Err(Unreadable::NoJournal
                .error(format!("{name} is not a grainwise journal; check the path, or restore a backup")));
        }
        if version != FORMAT_VERSION {
            return Err(Unreadable::Version(version).error(format!(
                "{name} has format version {version}, and this release reads version {FORMAT_VERSION}; \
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
            start,
            synced: 0.into(),
            sync_failure: Mutex::default(),
        });
        Self { file, end: start, unsealed: false, frame: Vec::new() }
    }

    /// Finds the last whole frame after `known`, cuts off a torn write, and makes what is left durable.
    pub fn find_end(&mut self, known: Position) -> Result<()> {
        let file = Arc::clone(&self.file);
        let unreadable = || Error::io("read", &file.path);
        let length = file.len().map_err(unreadable())?;
        let mut frames = file.frames(known, length);
        while frames.read().map_err(unreadable())? {
            self.unsealed = !frames.payload.is_empty();
        }
        self.end = frames.position;
        if self.end.offset < length {
            if file.was_synced_past(self.end.offset).map_err(unreadable())? {
                return Err(file.damaged_at(self.end.offset));
            }
            if let Medium::Disk(disk) = &file.medium {
                log::warn!("dropped {} bytes of an unfinished write at the journal's end", length - self.end.offset);
                disk.set_len(self.end.offset).map_err(Error::io("shorten", &file.path))?;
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

    /// Writes one frame, which is durable after the next [`Self::sync`].
    pub fn append(&mut self, payload: &[u8]) -> Result<Position> {
        let length = u32::try_from(payload.len()).map_err(|_| {
            Invalid::OverLimit { count: payload.len(), limit: u32::MAX as usize }
                .error("one write would take over 4 GiB of journal; split the input")
        })?;
        let mut header = FrameHeader {
            length: length.to_le_bytes(),
            synced: self.file.synced.load(Acquire).to_le_bytes(),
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
        self.unsealed = !payload.is_empty();
        Ok(self.end)
    }

    pub fn sync(&self) -> Result<()> {
        self.file.sync_through(self.end)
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
        file.scan(file.start, end, |_, _| Ok(()))?;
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
        Ok(journal)
    }
}

/// The version of the journal's format. A state directory of another version is refused on open.
pub const FORMAT_VERSION: u32 = 1;
