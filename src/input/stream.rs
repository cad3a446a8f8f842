//! From a file's bytes to blocks of text.

use std::{
    borrow::Cow,
    cell::Cell,
    io::{self, Cursor, Read},
    rc::Rc,
};

use encoding_rs::{Encoding, UTF_8};

use super::{
    columnar::{Columnar, Parquet},
    limits::{Allowance, WHOLE_HEAD, too_long},
    reader::Reader,
    workbook,
};
use crate::{
    config::InputSettings,
    types::{Error, Result, progress, refusal},
};

/// Enough to hold any title rows and header, and small enough to stay in the processor's cache.
const BLOCK_BYTES: usize = 256 << 10;
/// A record is searched for its end over this many times the line limit, so that the rows after it can go on.
const SEARCHED_LINE_LIMITS: usize = 2;

/// Reports the bytes that pass through a reader.
pub(crate) struct Counted<R, F> {
    pub inner: R,
    pub advance: F,
}

impl<R: Read, F: FnMut(u64)> Read for Counted<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|&bytes| (self.advance)(bytes as u64))
    }
}

/// Decompressed bytes, the first of which can be looked at before all are read.
pub(crate) struct Input<'a> {
    pub name: &'a str,
    /// The size of a plain file, or 0.
    pub size: u64,
    pub compressed: bool,
    /// The encoding that a byte-order mark or the settings give.
    pub encoding: Option<&'static Encoding>,
    /// The table as it is stored, whose first rows are the text in hand.
    pub(super) columnar: Option<Columnar>,
    pub is_workbook: bool,
    block: Vec<u8>,
    rest: Box<dyn Read + 'a>,
}

/// Some text that begins where a record does.
pub(crate) struct Block<'a> {
    pub text: &'a str,
    /// Nothing follows, so a last record needs no line end.
    pub is_last: bool,
    /// Some bytes so far were not valid in the encoding, and stand as U+FFFD.
    pub damaged: bool,
}

impl<'a> Input<'a> {
    /// Opens a file from its start.
    pub fn open(reader: &Reader, name: &'a str, mut bytes: impl Read + 'a, size: u64) -> Result<Self> {
        let mut magic = Vec::new();
        bytes.by_ref().take(4).read_to_end(&mut magic).map_err(|error| failure(name, &error))?;
        let taken = Rc::new(Cell::new(0));
        let counter = taken.clone();
        let advance = move |bytes| counter.set(counter.get() + bytes);
        let mut bytes = Counted { inner: Cursor::new(magic.clone()).chain(bytes), advance };
        let unpacked: Box<dyn Read> = match magic[..] {
            [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
            [0x28, 0xb5, 0x2f, 0xfd] => Box::new(zstd::Decoder::new(bytes).map_err(|error| failure(name, &error))?),
            [b'P', b'K', 3, 4] | [b'P', b'A', b'R', b'1'] => {
                let mut whole = Vec::new();
                bytes.read_to_end(&mut whole).map_err(|error| failure(name, &error))?;
                return Self::converted(reader, name, whole);
            }
            [0xd0, 0xcf, 0x11, 0xe0] => {
                return Err(refusal(name, None, "this is an old or an encrypted workbook; save it as xlsx or CSV"));
            }
            _ => return Self::plain(reader, name, bytes, size),
        };
        let bounded = Bounded { unpacked, taken, given: 0, settings: InputSettings::clone(&reader.settings) };
        Ok(Self { compressed: true, ..Self::plain(reader, name, bounded, 0)? })
    }

    /// Opens a workbook or a Parquet file as comma-separated text.
    fn converted(reader: &Reader, name: &'a str, whole: Vec<u8>) -> Result<Self> {
        let refuse = |reason| refusal(name, None, reason);
        if !whole.starts_with(b"PK") {
            return Self::of_columns(
                reader,
                name,
                Columnar::Parquet(Parquet::open(whole, &reader.settings).map_err(refuse)?),
            );
        }
        let csv = workbook::as_csv(&whole, &reader.settings).map_err(refuse)?;
        Ok(Self { is_workbook: true, ..Self::of_csv(reader, name, csv)? })
    }

    pub(super) fn of_columns(reader: &Reader, name: &'a str, table: Columnar) -> Result<Self> {
        let head = table.as_csv(WHOLE_HEAD).map_err(|reason| refusal(name, None, reason))?;
        Ok(Self { columnar: Some(table), ..Self::of_csv(reader, name, head)? })
    }

    fn of_csv(reader: &Reader, name: &'a str, csv: Vec<u8>) -> Result<Self> {
        Ok(Self { compressed: true, encoding: Some(UTF_8), ..Self::plain(reader, name, Cursor::new(csv), 0)? })
    }

    pub(super) fn is_frame(&self) -> bool {
        self.columnar.as_ref().is_some_and(|table| !table.is_file())
    }

    /// Refuses it for what a line that should be the header lacks. A frame's header is on no line.
    pub(super) fn bad_header(&self, (line, reason): (u64, String)) -> Error {
        refusal(self.name, (!self.is_frame()).then_some(line), reason)
    }

    /// The stored columns, if the table's header is their names. A frame's must be.
    pub(super) fn columns_under(&self, header_line: u64) -> Result<Option<&Columnar>> {
        if self.is_frame() && header_line != 1 {
            return Err(refusal(
                self.name,
                None,
                "its columns' names are no header; name each column for what it holds",
            ));
        }
        Ok(self.columnar.as_ref().filter(|_| header_line == 1))
    }

    /// Opens bytes that are not compressed.
    pub fn plain(reader: &Reader, name: &'a str, bytes: impl Read + 'a, size: u64) -> Result<Self> {
        let mut input = Self {
            name,
            size,
            compressed: false,
            encoding: None,
            columnar: None,
            is_workbook: false,
            block: Vec::new(),
            rest: Box::new(bytes),
        };
        input.fill(BLOCK_BYTES)?;
        input.encoding = Encoding::for_bom(&input.block).map(|(found, _)| found).or(reader.settings.text_encoding()?);
        Ok(input)
    }

    /// The beginning of the text.
    pub fn head(&self) -> Cow<'_, str> {
        self.encoding.unwrap_or(UTF_8).decode(&self.block).0
    }

    /// Hands the text to `take`, which counts lines and returns how much of a block it used; the rest begins the next.
    /// Returns what is left over, which is nothing if the file `is_complete`.
    pub fn feed(
        mut self,
        encoding: &'static Encoding,
        settings: &InputSettings,
        is_complete: bool,
        line: &mut u64,
        mut take: impl FnMut(Block, &mut u64) -> Result<usize>,
    ) -> Result<String> {
        if let Some(file) = self.columnar.take() {
            self.rest =
                Box::new(Cursor::new(file.as_csv(usize::MAX).map_err(|reason| refusal(self.name, None, reason))?));
            self.fill(BLOCK_BYTES)?;
        }
        let mut decoder = encoding.new_decoder();
        let (mut text, mut damaged) = (String::new(), false);
        loop {
            progress::check()?;
            let ended = self.block.is_empty();
            let is_last = ended && is_complete;
            text.reserve(decoder.max_utf8_buffer_length(self.block.len()).unwrap_or_default());
            damaged |= decoder.decode_to_string(&self.block, &mut text, is_last).2;
            let used = take(Block { text: &text, is_last, damaged }, line)?;
            text.drain(..used);
            if ended {
                return Ok(text);
            }
            if text.len() / SEARCHED_LINE_LIMITS > settings.max_line_bytes {
                return Err(refusal(self.name, Some(*line), too_long(settings)));
            }
            // Reading as much again as was left over keeps the cost of a long record linear.
            self.fill(BLOCK_BYTES.max(text.len()))?;
        }
    }

    fn fill(&mut self, bytes: usize) -> Result<()> {
        self.block.clear();
        self.block.reserve(if self.size == 0 { 0 } else { bytes.min(self.size as usize + 1) });
        let read = self.rest.by_ref().take(bytes as u64).read_to_end(&mut self.block);
        read.map(drop).map_err(|error| failure(self.name, &error))
    }
}

fn failure(name: &str, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::FileTooLarge => refusal(name, None, error),
        _ => refusal(name, None, format!("cannot be read: {error}; check that it is a whole, undamaged file")),
    }
}

/// Stops a compressed file that expands past the limits.
struct Bounded<'a> {
    unpacked: Box<dyn Read + 'a>,
    taken: Rc<Cell<u64>>,
    given: u64,
    settings: InputSettings,
}

impl Read for Bounded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.unpacked.read(buffer)?;
        self.given += bytes as u64;
        let checked = Allowance::new(&self.settings, self.taken.get()).check(self.given);
        checked.map(|()| bytes).map_err(|reason| io::Error::new(io::ErrorKind::FileTooLarge, reason))
    }
}
