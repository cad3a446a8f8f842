//! Rows and cells of separated text. A line whose quotes, if any, just wrap its cells is only split; the rest go to
//! `csv_core`.

use std::borrow::Cow;

use csv_core::ReadRecordResult;
use wide::u8x16;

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
    /// A cell that begins with a quote is wrapped in a pair of them.
    wrapped: bool,
}

impl<'a> Cells<'a> {
    /// Cells that stand end to end in `text`.
    pub fn joined(text: &'a str, ends: &'a [usize]) -> Self {
        Self { text, ends, gap: 0, wrapped: false }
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
        let quote = usize::from(self.wrapped && self.text.as_bytes().get(start) == Some(&b'"'));
        &self.text[start + quote..end - quote]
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
        let (end, quotes) = self.split_line(text.as_bytes());
        let length = with_line_end(text.as_bytes(), end, is_last)?;
        let line = &text[..end];
        let wrapped = quotes > 0 && self.only_wraps(line, quotes);
        if quotes > 0 && !wrapped && end <= self.max_bytes && !(self.dialect.stray_quotes && self.has_stray_quote(line))
        {
            return self.first_quoted(text, line, length, is_last);
        }
        let cells = Cells { text: line, ends: &self.ends, gap: 1, wrapped };
        Some(Record { cells, text: line, length, lines: 1, unclosed: false })
    }

    /// The first line's cells and its length, if it is whole, needs no unquoting and has a cell for each column.
    #[inline(always)]
    pub fn plain_line<'a>(&'a mut self, text: &'a str) -> Option<(Cells<'a>, usize)> {
        let (end, quotes) = self.split_line(text.as_bytes());
        let length = with_line_end(text.as_bytes(), end, false)?;
        let is_plain = end <= self.max_bytes
            && Some(self.ends.len()) == self.dialect.width
            && (quotes == 0 || self.only_wraps(text, quotes));
        is_plain.then_some((Cells { text, ends: &self.ends, gap: 1, wrapped: quotes > 0 }, length))
    }

    /// Notes where the first line's cells end. Returns where the line does, and its number of quotes.
    #[inline(always)]
    fn split_line(&mut self, bytes: &[u8]) -> (usize, usize) {
        self.ends.clear();
        let (mut start, mut quotes) = (0, 0);
        loop {
            let rest = &bytes[start..];
            let chunk = u8x16::from(rest.first_chunk().copied().unwrap_or_else(|| padded_with_newlines(rest)));
            let places = |byte: u8| chunk.simd_eq(u8x16::splat(byte)).to_bitmask();
            let line_ends = places(b'\n') | places(b'\r');
            let in_line = line_ends.wrapping_sub(1) & !line_ends;
            if let found @ 1.. = places(b'"') & in_line {
                quotes += found.count_ones() as usize;
            }
            // A line past the limit is refused, so its cells need no room.
            let mut separators = if start > self.max_bytes { 0 } else { places(self.dialect.separator) & in_line };
            while separators != 0 {
                self.ends.push(start + separators.trailing_zeros() as usize);
                separators &= separators - 1;
            }
            if line_ends != 0 {
                let end = start + line_ends.trailing_zeros() as usize;
                self.ends.push(end);
                return (end, quotes);
            }
            start += 16;
        }
    }

    /// Whether all of a split line's quotes stand in pairs at the two ends of a cell.
    fn only_wraps(&self, line: &str, quotes: usize) -> bool {
        let mut start = 0;
        let is_wrapped =
            |&&end: &&usize| matches!(line.as_bytes()[std::mem::replace(&mut start, end + 1)..end], [b'"', .., b'"']);
        2 * self.ends.iter().filter(is_wrapped).count() == quotes
    }

    fn has_stray_quote(&self, line: &str) -> bool {
        let is_wrapped = |cell: &str| {
            let inner = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            inner.is_some_and(|inner| inner.split("\"\"").all(|part| !part.contains('"')))
        };
        Cells { text: line, ends: &self.ends, gap: 1, wrapped: false }
            .iter()
            .any(|cell| cell.contains('"') && !is_wrapped(cell))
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
            self.ends.resize(cells + input.bytes().filter(|&byte| byte == separator).count() + 2, 0);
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

#[cold]
fn padded_with_newlines(bytes: &[u8]) -> [u8; 16] {
    std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(b'\n'))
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
pub(super) fn first_line(text: &str, is_last: bool) -> Option<(&str, usize)> {
    let end = memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
    Some((&text[..end], with_line_end(text.as_bytes(), end, is_last)?))
}
