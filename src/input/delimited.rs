//! Rows and cells of separated text. A line without quotes is cut at its separators; `csv_core` parses the rest.

use std::borrow::Cow;

use csv_core::ReadRecordResult;

/// How a table is written.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    pub separator: u8,
    /// A space follows each separator, even before a quote.
    pub padded: bool,
    /// The writer does not escape quotes, so one that does not wrap its cell is text.
    pub stray_quotes: bool,
    /// The number of columns, once it is known.
    pub width: Option<usize>,
}

/// Where a row stands in its file, and how it was written.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub line: u64,
    pub text: &'a str,
}

/// The cells of one row.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    text: &'a str,
    ends: &'a [usize],
    /// The bytes between one cell and the next.
    gap: usize,
}

impl<'a> Cells<'a> {
    /// Cells that stand end to end in `text`.
    pub fn joined(text: &'a str, ends: &'a [usize]) -> Self {
        Self { text, ends, gap: 0 }
    }

    /// Cells with one byte between each and the next.
    #[inline]
    pub fn separated(text: &'a str, ends: &'a [usize]) -> Self {
        Self { text, ends, gap: 1 }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// A cell as it was written; empty past the end of the row.
    #[inline(always)]
    pub fn exact(&self, column: usize) -> &'a str {
        let Some(&end) = self.ends.get(column) else { return "" };
        let start = if column == 0 { 0 } else { self.ends[column - 1] + self.gap };
        &self.text[start..end]
    }

    /// A cell without padding.
    #[inline(always)]
    pub fn get(&self, column: usize) -> &'a str {
        trim(self.exact(column))
    }

    #[inline(always)]
    pub fn optional(&self, column: Option<usize>) -> &'a str {
        column.map_or("", |column| self.get(column))
    }

    pub fn iter(self) -> impl Iterator<Item = &'a str> {
        (0..self.len()).map(move |column| self.get(column))
    }
}

#[inline(always)]
fn trim(cell: &str) -> &str {
    match (cell.as_bytes().first(), cell.as_bytes().last()) {
        (Some(first), Some(last)) if first.is_ascii_graphic() && last.is_ascii_graphic() => cell,
        _ => cell.trim_matches(|letter: char| letter.is_whitespace() || matches!(letter, '\0' | '\u{feff}')),
    }
}

/// One row of a table.
pub(super) struct Record<'a> {
    pub cells: Cells<'a>,
    /// The row as written, without its line end.
    pub text: &'a str,
    /// Its bytes, with the line end.
    pub length: usize,
    pub lines: u64,
    /// It opens a quote that does not close. The record is then its first line alone, so that no other row is lost.
    pub unclosed: bool,
}

enum Quoted {
    Whole { length: usize, lines: u64, bytes: usize },
    Unclosed,
}

/// Cuts records from text.
pub(super) struct Splitter {
    dialect: Dialect,
    max_bytes: usize,
    ends: Vec<usize>,
    unquoted: Vec<u8>,
    csv: Option<csv_core::Reader>,
}

impl Splitter {
    pub fn new(dialect: Dialect, max_bytes: usize) -> Self {
        Self { dialect, max_bytes, ends: Vec::new(), unquoted: Vec::new(), csv: None }
    }

    /// Another splitter for the same table.
    pub fn fresh(&self) -> Self {
        Self::new(self.dialect, self.max_bytes)
    }

    /// The first record of `text`, or `None` if that is not all there yet.
    #[inline(always)]
    pub fn first<'a>(&'a mut self, text: &'a str, is_last: bool) -> Option<Record<'a>> {
        let (line, length) = first_line(text, is_last)?;
        let is_quoted = self.split(line);
        if is_quoted && !(self.dialect.stray_quotes && self.has_stray_quote(line)) {
            return self.first_quoted(text, line, length, is_last);
        }
        Some(Record { cells: Cells::separated(line, &self.ends), text: line, length, lines: 1, unclosed: false })
    }

    /// The first line's cells and its length, if it is whole, has no quotes and has a cell for each column.
    #[inline(always)]
    pub fn plain_line<'a>(&'a mut self, text: &'a str) -> Option<(Cells<'a>, usize)> {
        let (line, length) = first_line(text, false)?;
        let is_plain = !self.split(line) && line.len() <= self.max_bytes && Some(self.ends.len()) == self.dialect.width;
        is_plain.then_some((Cells::separated(text, &self.ends), length))
    }

    /// Returns whether a line has a quote. Unless that settles how it is read, notes where its cells end without quoting.
    #[inline(always)]
    fn split(&mut self, line: &str) -> bool {
        self.ends.clear();
        let mut is_quoted = false;
        // A line past the limit is refused, so its cells need no room.
        let searched = if line.len() <= self.max_bytes { line.as_bytes() } else { &[] };
        for at in memchr::memchr2_iter(self.dialect.separator, b'"', searched) {
            match searched[at] {
                b'"' if self.dialect.stray_quotes => is_quoted = true,
                b'"' => return true,
                _ => self.ends.push(at),
            }
        }
        self.ends.push(line.len());
        is_quoted
    }

    fn has_stray_quote(&self, line: &str) -> bool {
        let is_wrapped = |cell: &str| {
            let inner = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            inner.is_some_and(|inner| inner.split("\"\"").all(|part| !part.contains('"')))
        };
        Cells::separated(line, &self.ends).iter().any(|cell| cell.contains('"') && !is_wrapped(cell))
    }

    fn first_quoted<'a>(
        &'a mut self,
        text: &'a str,
        line: &'a str,
        length: usize,
        is_last: bool,
    ) -> Option<Record<'a>> {
        Some(match self.unquote(text, is_last)? {
            Quoted::Whole { length, lines, bytes } => {
                // Only ASCII was taken out, so this is still UTF-8.
                let unquoted = str::from_utf8(&self.unquoted[..bytes]).unwrap_or_default();
                let cells = Cells::joined(unquoted, &self.ends);
                Record { cells, text: text[..length].trim_end_matches(['\r', '\n']), length, lines, unclosed: false }
            }
            Quoted::Unclosed => {
                Record { cells: Cells::joined(line, &[]), text: line, length, lines: 1, unclosed: true }
            }
        })
    }

    fn unquote(&mut self, text: &str, is_last: bool) -> Option<Quoted> {
        let Dialect { separator, padded, width, .. } = self.dialect;
        let csv = self.csv.get_or_insert_with(|| csv_core::ReaderBuilder::new().delimiter(separator).build());
        csv.reset();
        let (mut length, mut lines, mut bytes, mut cells) = (0, 0, 0, 0);
        while length < text.len() && length <= self.max_bytes {
            let (line, line_length) = first_line(&text[length..], is_last)?;
            let mut input = Cow::Borrowed(&text[length..length + line_length]);
            if padded {
                input = input.replace(&format!("{} \"", separator as char), &format!("{}\"", separator as char)).into();
            }
            if line.len() == line_length {
                input += "\n";
            }
            self.unquoted.resize(self.unquoted.len().max(bytes + input.len() + 1), 0);
            self.ends.resize(cells + memchr::memchr_iter(separator, input.as_bytes()).count() + 2, 0);
            let (result, _, more_bytes, more_cells) =
                csv.read_record(input.as_bytes(), &mut self.unquoted[bytes..], &mut self.ends[cells..]);
            (length, lines, bytes, cells) = (length + line_length, lines + 1, bytes + more_bytes, cells + more_cells);
            if result == ReadRecordResult::Record {
                self.ends.truncate(cells);
                let fits = lines == 1 || (width.is_none_or(|width| cells == width) && closes_a_cell(line, separator));
                return Some(if fits { Quoted::Whole { length, lines, bytes } } else { Quoted::Unclosed });
            }
            if width.is_some_and(|width| cells > width) {
                return Some(Quoted::Unclosed);
            }
        }
        (is_last || length > self.max_bytes).then_some(Quoted::Unclosed)
    }
}

/// Whether a line that begins inside quotes ends that cell properly, rather than opening one of its own.
fn closes_a_cell(line: &str, separator: u8) -> bool {
    let line = line.replace("\"\"", "");
    line.split_once('"')
        .is_some_and(|(_, rest)| rest.trim_start_matches(' ').bytes().next().is_none_or(|next| next == separator))
}

/// The length of a line that stops at `end`, with its LF, CRLF or CR; `None` if there is no line or it may go on.
#[inline(always)]
fn with_line_end(bytes: &[u8], end: usize, is_last: bool) -> Option<usize> {
    match bytes[end..] {
        [] => (is_last && end > 0).then_some(end),
        [b'\r'] => is_last.then_some(end + 1),
        [b'\r', b'\n', ..] => Some(end + 2),
        _ => Some(end + 1),
    }
}

/// The first line of `text`, and its length with its line end.
#[inline(always)]
pub(super) fn first_line(text: &str, is_last: bool) -> Option<(&str, usize)> {
    let end = memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
    Some((&text[..end], with_line_end(text.as_bytes(), end, is_last)?))
}

/// A cell as comma-separated text holds it.
pub(super) fn quoted(cell: &str) -> Cow<'_, str> {
    if cell.contains([',', '"', '\n', '\r']) {
        format!("\"{}\"", cell.replace('"', "\"\"")).into()
    } else {
        cell.into()
    }
}
