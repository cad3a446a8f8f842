//! The reads and writes of one look at one file.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    os::unix::fs::FileExt,
    path::Path,
    time::Duration,
};

use super::bookmark::{self, Bookmark, Bookmarks, Doubts, Span, Stamp};
use crate::{
    input::{Input, Part, Reader, Reading, unreadable},
    source::contract::Sink,
    types::{Continuation, Error, Ingested, Log, Result},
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

    /// The last byte read and the first unread, or a line end for that, unless nothing has been read.
    pub fn bytes_around(&self, file: &File, place: u64) -> io::Result<Option<[u8; 2]>> {
        let (mut bytes, count) = ([b'\n'; 2], if place < self.stamp.size { 2 } else { 1 });
        place.checked_sub(1).map(|before| file.read_exact_at(&mut bytes[..count], before).map(|()| bytes)).transpose()
    }

    /// Whether the file ends a line and is neither JSON nor compressed, which can be unfinished even so.
    pub fn is_table_with_line_end(&self) -> bool {
        let ends = || {
            let (file, mut first, mut last) = (File::open(self.path)?, [0], [0]);
            file.read_exact_at(&mut first, 0)?;
            file.read_exact_at(&mut last, self.stamp.size.saturating_sub(1))?;
            io::Result::Ok(!matches!(first[0], b'[' | b'{' | 0x1f | 0x28) && last == *b"\n")
        };
        ends().unwrap_or(true)
    }

    /// Forgets a last line that was taken as finished and has grown since. Also returns how many rows are before it.
    pub fn reopen_last_line(&mut self, file: &File, bookmark: Bookmark) -> Result<(Bookmark, usize)> {
        let (log, closed) = (self.read(file, None, bookmark.length, true)?.part.log, bookmark.with_last_row_closed());
        if bookmark.doubts.ends_in_open_row {
            self.sink.retract_last(&log, self.key, &self.position(closed))?;
            self.bookmarks.set(self.key, closed);
        }
        Ok((
            Bookmark { lines: bookmark.lines.saturating_sub(1), ..closed },
            log.len() - usize::from(log.ends_in_open_row),
        ))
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
            doubts: Doubts {
                ends_in_open_row: part.log.ends_in_open_row,
                has_future_rows: reading.has_future_rows() || before.doubts.has_future_rows,
            },
            checksum: span.checksum(),
            edges: bookmark::edges(file, end).map_err(self.unreadable())?,
            listing: None,
        };
        Ok(Taken { part, reading, bookmark, header })
    }

    fn position(&self, bookmark: Bookmark) -> Vec<u8> {
        bookmark.to_bytes(self.bookmarks.headers.get(&self.key).map_or(&[][..], Vec::as_slice))
    }

    /// Applies a log, and with it moves the bookmark, unless there are conflicts to report first.
    pub fn store(&mut self, log: &Log, from: Continuation, next: Bookmark) -> Result<Ingested> {
        let from = Continuation { position: Some(self.position(next)), syncs_later: self.syncs_later, ..from };
        let ingested = self.sink.ingest(log, from)?;
        if let Ingested::Done { summary, listing, .. } = &ingested
            && summary.conflicts.is_empty()
        {
            self.bookmarks.set(self.key, next.with(*listing));
        }
        Ok(ingested)
    }

    pub fn move_bookmark(&mut self, bookmark: Bookmark) -> Result<()> {
        let from = Continuation { listing: bookmark.listing, ..Continuation::whole(self.key) };
        self.store(&Log::default(), from, bookmark).map(drop)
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
