//! Some rows in hand, column by column or as text.

use std::ops::Range;

#[cfg(feature = "python")]
use super::frame_column::FrameColumn;
use super::{
    meaning::{MOST_BYTES_AT_ONCE, StoredTime},
    parquet_column::ParquetColumn,
};
use crate::input::delimited::{Cells, Record};

/// Few enough to stay in the processor's cache.
pub(super) const ROWS_AT_ONCE: usize = 2048;

#[derive(Clone, Copy)]
pub(in crate::input) enum Column<'a> {
    Parquet(&'a ParquetColumn),
    /// With the index there of the first row in hand.
    #[cfg(feature = "python")]
    Frame(&'a FrameColumn, usize),
}

impl<'a> Column<'a> {
    /// A number that stands for a row's cell throughout its group, where there is one.
    #[inline(always)]
    pub fn code(self, row: usize) -> Option<i64> {
        match self {
            Self::Parquet(column) => column.code(row),
            #[cfg(feature = "python")]
            Self::Frame(column, first) => column.code(first + row),
        }
    }

    /// A row's cell as a time, where that needs no text.
    #[inline(always)]
    pub fn time(self, row: usize) -> Option<StoredTime> {
        match self {
            Self::Parquet(column) => column.time(row),
            #[cfg(feature = "python")]
            Self::Frame(column, first) => column.time(first + row),
        }
    }

    /// A row's cell, if it is valid text. It is written in `spare` unless it is held as it reads.
    #[inline(always)]
    pub fn text<'s>(self, row: usize, spare: &'s mut String) -> Option<&'s str>
    where
        'a: 's,
    {
        #[cfg(feature = "python")]
        if let Self::Frame(column, first) = self
            && let Some(text) = column.text(first + row)
        {
            return Some(text);
        }
        spare.clear();
        self.write(row, spare).then_some(spare)
    }

    /// Writes a row's cell, with a list as several nodes. False if it is not valid text.
    #[inline]
    fn write(self, row: usize, cell: &mut String) -> bool {
        match self {
            Self::Parquet(column) => column.write(row, cell),
            #[cfg(feature = "python")]
            Self::Frame(column, first) => column.write(first + row, cell),
        }
    }
}

/// Some rows of one row group, or one chunk of a frame.
pub(in crate::input) struct Decoded<'a> {
    pub columns: Vec<Option<Column<'a>>>,
    pub count: usize,
    pub group: usize,
}

/// Some rows, each with commas between its cells.
#[derive(Default)]
pub(in crate::input) struct Rows {
    text: String,
    /// Where each cell ends, from the start of its row.
    ends: Vec<usize>,
    width: usize,
    /// Some text was not valid.
    pub damaged: bool,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.ends.len() / self.width
    }

    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.ends.chunks_exact(self.width).scan(&*self.text, |rest, ends| {
            let text;
            (text, *rest) = rest.split_at(ends[ends.len() - 1]);
            Some(Record { cells: Cells::separated(text, ends), text, length: text.len(), lines: 1, unclosed: false })
        })
    }
}

impl Decoded<'_> {
    pub fn all_rows(&self) -> Result<Rows, String> {
        let mut rows = Rows::default();
        self.write_rows(0..self.count, &mut rows).map(|()| rows)
    }

    /// Puts these rows in place of any that `rows` holds.
    pub fn write_rows(&self, range: Range<usize>, rows: &mut Rows) -> Result<(), String> {
        let count = range.len();
        rows.width = self.columns.len();
        rows.text.clear();
        rows.ends.clear();
        rows.ends.reserve(count * rows.width);
        for row in range {
            let start = rows.text.len();
            for column in &self.columns {
                rows.damaged |= column.is_some_and(|column| !column.write(row, &mut rows.text));
                if rows.text.len() > MOST_BYTES_AT_ONCE {
                    return Err(format!(
                        "{count} rows are over the limit of {MOST_BYTES_AT_ONCE} bytes; leave out the columns of long text"
                    ));
                }
                rows.ends.push(rows.text.len() - start);
                rows.text.push(',');
            }
            rows.text.pop();
        }
        Ok(())
    }
}
