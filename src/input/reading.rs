//! One pass through a log file, which can be taken up again when the file grows.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use super::{
    arrange::{Keys, arrange},
    checks::Findings,
    collector::Collector,
    columnar_rows::ColumnarRows,
    delimited::first_line,
    document::Document,
    reader::Reader,
    recognition::{FileShape, recognise},
    stream::Input,
    table_rows::TableProgress,
    times::Times,
};
use crate::types::{ColumnUse, Log, Result, refusal};

/// As in a matrix.
const SHORTEST_RESPONSE: usize = "1,".len();

/// What is known of a file from its beginning, and how far it has been read.
#[derive(Clone)]
pub(crate) struct Reading {
    shape: FileShape,
    encoding: &'static Encoding,
    compressed: bool,
    recognised: String,
    /// The next line's number.
    line: u64,
    times: Times,
    columns: Vec<ColumnUse>,
    findings: Findings,
}

/// How a file can be read while it is being written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Growth {
    /// Added lines can be read by themselves.
    ByLine,
    /// Only from its start, and only time tells whether it is finished.
    Whole,
    /// Only from its start, and reading fails until it is finished.
    SelfDelimited,
}

/// The outcome of reading some of a file.
pub(crate) struct Part {
    pub log: Log,
    /// The text of a record that has begun and not ended.
    pub unread: String,
    /// No response came after a quote that did not close, so what is added may be the rest of that cell.
    pub ends_in_open_quote: bool,
}

impl Reading {
    /// Recognises a file by its beginning.
    pub fn begin(reader: &Reader, input: &Input) -> Result<Self> {
        let (shape, recognised, columns) = recognise(reader, input)?;
        let (mut own_encoding, mut times) = (UTF_8, Times::new(&reader.settings)?);
        if let FileShape::Table(_, layout) = &shape {
            own_encoding = layout.encoding();
            times.assume_unit(layout.time_unit());
        }
        let (encoding, findings) = (input.encoding.unwrap_or(own_encoding), Findings::default());
        Ok(Self { shape, encoding, compressed: input.compressed, recognised, line: 1, times, columns, findings })
    }

    /// Reads a table that has lost its header as if it had this one, provided that its first row fits.
    pub fn under_header(reader: &Reader, input: &Input, header: &[u8]) -> Option<Self> {
        let mut reading = Self::begin(reader, &Input::plain(reader, input.name, header, 0).ok()?).ok()?;
        let FileShape::Table(table, _) = &mut reading.shape else { return None };
        (table.header_line, reading.compressed) = (0, input.compressed);
        let head = input.head();
        let first_row = Input::plain(reader, input.name, first_line(&head, false)?.0.as_bytes(), 0).ok()?;
        let first = reading.clone().read(reader, first_row, true).ok()?.log;
        reading.recognised += "; the header is the one last seen under this name";
        first.rejected.is_empty().then_some(reading)
    }

    /// Whether rows can be added below a header that is the file's first line.
    pub fn begins_with_header(&self) -> bool {
        self.growth() == Growth::ByLine && matches!(&self.shape, FileShape::Table(table, _) if table.header_line == 1)
    }

    pub fn growth(&self) -> Growth {
        match &self.shape {
            _ if self.compressed => Growth::SelfDelimited,
            FileShape::Json(framing, _) if !framing.is_by_line() => Growth::SelfDelimited,
            _ if !self.encoding.is_ascii_compatible() => Growth::Whole,
            FileShape::Json(..) => Growth::ByLine,
            FileShape::Table(_, layout) if layout.can_continue() => Growth::ByLine,
            FileShape::Table(..) | FileShape::Sequences(_) | FileShape::Empty => Growth::Whole,
        }
    }

    /// Whether added lines can be read by themselves. Until the rows have shown what their columns are, they cannot.
    pub fn can_go_on(&self) -> bool {
        !self.findings.is_undecided
    }

    /// Whether a row has been refused for a time that is ahead of our clock.
    pub fn has_future_rows(&self) -> bool {
        self.times.has_future
    }

    pub fn lines_read(&self) -> u64 {
        self.line - 1
    }

    /// Reads on from where the last call stopped. Unless the file `is_complete`, an unfinished record is left.
    pub fn read(&mut self, reader: &Reader, input: Input, is_complete: bool) -> Result<Part> {
        let Self { shape, line, times, .. } = self;
        let (name, mut size) = (input.name, input.size);
        let mut out = Collector::new(reader, name, times);
        let mut rows = TableProgress::default();
        let unread = if let FileShape::Table(table, layout) = shape
            && let Some(file) = input.columns_under(table.header_line)?
        {
            let wanted: Vec<bool> =
                self.columns.iter().map(|(_, role)| role.is_some() || layout.needs_all_columns()).collect();
            ColumnarRows { table, layout, line, out: &mut out }.read(file, &wanted).map(|()| String::new())
        } else {
            input.feed(self.encoding, &reader.settings, is_complete, line, |block, line| {
                out.damaged = block.damaged;
                let room = out.log.batch.rows.try_reserve(block.text.len() / SHORTEST_RESPONSE);
                room.map_err(|_| refusal(name, Some(*line), "there is no memory for more rows; split the file"))?;
                let used = match shape {
                    FileShape::Empty => block.text.len(),
                    FileShape::Table(table, layout) => rows.read(table, layout, &block, line, &mut out)?,
                    FileShape::Sequences(sequences) => sequences.read(&block, line, &mut out)?,
                    FileShape::Json(framing, objects) => framing.split(name, &block, line, &mut |place| {
                        out.log.records += 1;
                        objects.read(place, &mut out).or_else(|miss| out.miss(miss, place))
                    })?,
                };
                // Room for all the rows at the first block's density spares copying them as they grow.
                let blocks_left = (std::mem::take(&mut size) as f64 / block.text.len().max(1) as f64 - 1.0).max(0.0);
                let expected = (out.log.len() as f64 * blocks_left * 1.25) as usize;
                out.log.batch.rows.try_reserve_exact(expected).ok();
                Ok(used)
            })
        }?;
        out.log.recognised.clone_from(&self.recognised);
        out.log.columns.clone_from(&self.columns);
        let read = out.log.len();
        let rule = match shape {
            FileShape::Empty | FileShape::Sequences(_) => Keys::Unused,
            FileShape::Table(_, layout) => layout.finish(&mut out),
            FileShape::Json(framing, objects) => {
                out.log.recognised += objects.account();
                if framing.lacks_pages() {
                    out.log.recognised += "; its `more` says that later pages are missing from this file";
                }
                out.log.columns.clone_from(&objects.columns);
                Keys::Places
            }
        };
        let mut dropped = out.settle_times()?;
        let arranged = self.findings.check(&mut out, &mut dropped).and_then(|()| arrange(&mut out, rule, dropped));
        out.log.ends_in_open_row = arranged.map_err(|reason| refusal(name, None, reason))? && rows.ends_in_open_row;
        self.findings.note_end(&out.log);
        out.log.bad_rows = out.log.rejected.len() as u64;
        (out.log.assumes_utc, out.log.if_ambiguous) = (out.times.assumes_utc, reader.settings.if_ambiguous);
        Ok(Part { log: out.log, unread, ends_in_open_quote: rows.open_quote_after == Some(read) })
    }
}

impl Reader {
    /// Reads a log in any known format; `-` is standard input. Bad rows are listed in the result, not an error.
    pub fn read_log(&self, path: &Path) -> Result<Log> {
        self.log_in(&path.into())
    }

    /// As [`Self::read_log`], for a file's content.
    pub fn parse_log(&self, name: &str, bytes: &[u8]) -> Result<Log> {
        self.log_from(Input::open(self, name, bytes, bytes.len() as u64)?)
    }

    pub(crate) fn log_in(&self, document: &Document) -> Result<Log> {
        document.read(self, |input| self.log_from(input))
    }

    fn log_from(&self, input: Input) -> Result<Log> {
        Ok(Reading::begin(self, &input)?.read(self, input, true)?.log)
    }
}
