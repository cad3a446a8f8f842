//! The reads and writes of one look at one file.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    os::unix::fs::FileExt,
    path::Path,
    time::Duration,
};

use super::bookmark::{self, Bookmark, Bookmarks, Span, Stamp};
use crate::{
    input::{Input, Part, Reader, Reading, unreadable},
    source::contract::Sink,
    types::{Continuation, Error, Ingested, Log, PrefixState, Result, SourcePosition},
};

/// A header is journaled with each bookmark, so a longer one is not kept.
const LONGEST_HEADER: usize = 1024;

pub(super) struct Visit<'a> {
    pub path: &'a Path,
    /// Its path within the inbox, and the key of that.
    pub within: &'a Path,
    pub key: u64,
    pub stamp: Stamp,
    pub reader: &'a Reader,
    pub quiet: Duration,
    pub sink: &'a mut dyn Sink,
    /// The file is one of several that share a sync.
    pub syncs_later: bool,
    pub bookmarks: &'a mut Bookmarks,
}

/// Rows that are ready to be applied.
pub(super) struct Taken {
    pub part: Part,
    pub reading: Reading,
    pub bookmark: Bookmark,
    /// The header, if the reading began with it.
    pub header: Option<String>,
}

impl Visit<'_> {
    pub fn name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }

    pub fn unreadable(&self) -> impl Fn(io::Error) -> Error {
        |error| unreadable(self.path, error)
    }

    /// The bookmark that still holds for the file, or else one at its start.
    pub fn bookmark_for(&self, file: &File, is_thorough: bool) -> io::Result<Bookmark> {
        for bookmark in self.bookmarks.candidates(self.key, self.stamp) {
            if bookmark.holds_for(file, self.stamp, is_thorough)? {
                return Ok(bookmark);
            }
        }
        Ok(Bookmark::default())
    }

    /// The last byte read and the first unread, unless nothing has been read.
    pub fn bytes_around(&self, file: &File, place: u64) -> io::Result<Option<[u8; 2]>> {
        let mut bytes = [0; 2];
        place.checked_sub(1).map(|before| file.read_exact_at(&mut bytes, before).map(|()| bytes)).transpose()
    }

    /// Whether the file ends a line and is neither JSON nor compressed, which can be unfinished even so.
    pub fn is_table_with_line_end(&self) -> bool {
        let ends = || {
            let (file, mut first, mut last) = (File::open(self.path)?, [0], [0]);
            file.read_exact_at(&mut first, 0)?;
            file.read_exact_at(&mut last, self.stamp.size.saturating_sub(1))?;
            io::Result::Ok(!matches!(first[0], b'[' | b'{' | 0x1f | 0x28) && last == [b'\n'])
        };
        ends().unwrap_or(true)
    }

    /// Forgets a last line that was taken as finished and has grown since.
    pub fn reopen_last_line(&mut self, file: &File, bookmark: Bookmark) -> Result<Bookmark> {
        if bookmark.ends_in_open_row {
            let log = self.read(file, None, bookmark.length, true)?.part.log;
            self.sink.retract_last(&log)?;
            self.move_bookmark(Bookmark { ends_in_open_row: false, ..bookmark })?;
        }
        Ok(Bookmark { ends_in_open_row: false, lines: bookmark.lines.saturating_sub(1), ..bookmark })
    }

    pub fn begin(&self, file: &File, end: u64) -> Result<Reading> {
        Ok(self.open(&self.name(), Span::new(file, 0..end, 0), end)?.1)
    }

    /// Recognises a file from its start, allowing for what `copytruncate` leaves: no header, and perhaps a hole.
    fn open<'b>(&self, name: &'b str, bytes: impl Read + 'b, size: u64) -> Result<(Input<'b>, Reading)> {
        let mut bytes = BufReader::new(bytes);
        let hole = skip_hole(&mut bytes).map_err(self.unreadable())?;
        let input = Input::open(self.reader, name, bytes, size - hole)?;
        let reading = Reading::begin(self.reader, &input).or_else(|refusal| {
            // A rotated copy is named as its log is, with more endings.
            let names = std::iter::successors(Some(self.within.to_owned()), |name| {
                name.extension().map(|_| name.with_extension(""))
            });
            let mut headers = names.filter_map(|name| self.bookmarks.headers.get(&bookmark::key(&name)));
            headers.find_map(|header| Reading::under_header(self.reader, &input, header)).ok_or(refusal)
        })?;
        Ok((input, reading))
    }

    /// Reads up to `end`, after a bookmark or from the start.
    pub fn read(&self, file: &File, from: Option<(&Reading, Bookmark)>, end: u64, is_complete: bool) -> Result<Taken> {
        let (name, before) = (self.name(), from.map(|(_, bookmark)| bookmark).unwrap_or_default());
        let mut span = Span::new(file, before.length..end, before.checksum);
        let (input, mut reading) = match from {
            Some((reading, _)) => (Input::plain(self.reader, &name, &mut span, end - before.length)?, reading.clone()),
            None => self.open(&name, &mut span, end)?,
        };
        let header = (from.is_none() && reading.begins_with_header())
            .then(|| input.head().lines().next().map(|line| format!("{line}\n")));
        let header = header.flatten().filter(|header| header.len() <= LONGEST_HEADER);
        let part = reading.read(self.reader, input, is_complete)?;
        let bookmark = Bookmark {
            stamp: self.stamp,
            length: end,
            lines: reading.lines_read(),
            ends_in_open_row: part.ends_in_open_row,
            checksum: span.checksum(),
            edges: bookmark::edges(file, end).map_err(self.unreadable())?,
        };
        Ok(Taken { part, reading, bookmark, header })
    }

    /// Applies a log, and with it moves the bookmark if one is given.
    pub fn store(&mut self, log: &Log, prefix: &mut PrefixState, bookmark: Option<Bookmark>) -> Result<Ingested> {
        let header = self.bookmarks.headers.get(&self.key).map_or(&[][..], Vec::as_slice);
        let position = bookmark.map(|bookmark| SourcePosition { key: self.key, bytes: bookmark.to_bytes(header) });
        let ingested = self.sink.ingest(log, Continuation { prefix, position, syncs_later: self.syncs_later })?;
        if let (Ingested::Done { .. }, Some(bookmark)) = (&ingested, bookmark) {
            self.bookmarks.set(self.key, bookmark);
        }
        Ok(ingested)
    }

    pub fn move_bookmark(&mut self, bookmark: Bookmark) -> Result<()> {
        self.store(&Log::default(), &mut PrefixState::once(), Some(bookmark)).map(drop)
    }
}

/// A writer that keeps its place while its file is truncated leaves zeros up to there. Returns how many were passed.
fn skip_hole(bytes: &mut impl BufRead) -> io::Result<u64> {
    let mut skipped = 0;
    // UTF-16 may begin with one.
    while bytes.fill_buf()?.starts_with(if skipped == 0 { &[0, 0] } else { &[0] }) {
        let zeros = bytes.fill_buf()?.iter().take_while(|&&byte| byte == 0).count();
        bytes.consume(zeros);
        skipped += zeros as u64;
    }
    Ok(skipped)
}
