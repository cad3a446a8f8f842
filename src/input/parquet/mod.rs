//! A Parquet file as rows of cells, so that it is read as any other table is.

mod column;
mod dictionary;

use std::{
    ops::{ControlFlow, Range},
    panic::AssertUnwindSafe,
};

use bytes::Bytes;
use parquet::{
    basic::Compression,
    file::reader::{FileReader, SerializedFileReader},
};

use self::column::MOST_BYTES_AT_ONCE;
pub(super) use self::column::{Column, StoredTime};
use super::{
    delimited::{Cells, quoted},
    limits::{Allowance, MAX_COLUMNS, too_wide},
};
use crate::config::InputSettings;

/// Few enough to stay in the processor's cache.
const ROWS_AT_ONCE: usize = 2048;
/// What a value is taken to expand to, at least.
const VALUE_BYTES: u64 = 2;

pub(super) struct Parquet {
    file: SerializedFileReader<Bytes>,
    names: Vec<String>,
    allowance: Allowance,
}

/// Some rows of one row group, column by column.
pub(super) struct Decoded {
    pub columns: Vec<Option<Column>>,
    pub count: usize,
    pub group: usize,
}

/// Some rows, each with commas between its cells.
#[derive(Default)]
pub(super) struct Rows {
    text: String,
    /// Where each cell ends, from the start of its row.
    ends: Vec<usize>,
    width: usize,
    /// Some text was not valid.
    pub damaged: bool,
}

impl Rows {
    pub fn iter(&self) -> impl Iterator<Item = (&str, Cells<'_>)> {
        self.ends.chunks_exact(self.width).scan(&*self.text, |rest, ends| {
            let text;
            (text, *rest) = rest.split_at(ends[ends.len() - 1]);
            Some((text, Cells::separated(text, ends)))
        })
    }
}

impl Parquet {
    pub fn open(bytes: Vec<u8>, settings: &InputSettings) -> Result<Self, String> {
        let allowance = Allowance::new(settings, bytes.len() as u64);
        let file = guarded(|| SerializedFileReader::new(Bytes::from(bytes)).map_err(damaged))?;
        let names: Vec<String> = file
            .metadata()
            .file_metadata()
            .schema_descr()
            .columns()
            .iter()
            .map(|column| column::name(column))
            .collect();
        match names.len() {
            0 => return Err("the Parquet file has no columns; save it with some".into()),
            1..=MAX_COLUMNS => {}
            _ => return Err(too_wide()),
        }
        let chunks = file.metadata().row_groups().iter().flat_map(|group| group.columns());
        if chunks.clone().any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO)) {
            return Err("the Parquet file is compressed with Brotli or LZO; save it with snappy or zstd".into());
        }
        let sizes = chunks.map(|chunk| {
            (chunk.uncompressed_size() as u64).max((chunk.num_values() as u64).saturating_mul(VALUE_BYTES))
        });
        allowance.check(sizes.fold(0, u64::saturating_add))?;
        Ok(Self { file, names, allowance })
    }

    pub fn row_count(&self) -> usize {
        self.file.metadata().file_metadata().num_rows() as usize
    }

    /// The header and the rows, until they come to so many bytes.
    pub fn as_csv(&self, enough: usize) -> Result<Vec<u8>, String> {
        let (mut csv, mut room) = (Vec::new(), Ok(()));
        let mut add = |cells: &mut dyn Iterator<Item = &str>| {
            csv.extend_from_slice(cells.map(quoted).collect::<Vec<_>>().join(",").as_bytes());
            csv.push(b'\n');
            room = self.allowance.make_room(&mut csv);
            if room.is_ok() && csv.len() < enough { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let _ = add(&mut self.names.iter().map(String::as_str));
        self.read(&vec![true; self.names.len()], |decoded| {
            let rows = decoded.all_rows()?;
            Ok(rows.iter().try_for_each(|(_, cells)| add(&mut (0..cells.len()).map(|column| cells.exact(column)))))
        })?;
        room.map(|()| csv)
    }

    /// Hands over all the rows. Only the `wanted` columns are decoded; the others' cells are empty.
    pub fn read(
        &self,
        wanted: &[bool],
        mut take: impl FnMut(&Decoded) -> Result<ControlFlow<()>, String>,
    ) -> Result<(), String> {
        guarded(|| {
            for number in 0..self.file.num_row_groups() {
                let group = self.file.get_row_group(number).map_err(damaged)?;
                let columns =
                    (0..self.names.len()).map(|place| wanted[place].then(|| Column::open(&*group, place)).transpose());
                let columns = columns.collect::<parquet::errors::Result<_>>().map_err(damaged)?;
                let (mut decoded, all) =
                    (Decoded { columns, count: 0, group: number }, group.metadata().num_rows() as usize);
                for done in (0..all).step_by(ROWS_AT_ONCE) {
                    decoded.count = ROWS_AT_ONCE.min(all - done);
                    for column in decoded.columns.iter_mut().flatten() {
                        if column.decode(decoded.count).map_err(damaged)? != decoded.count {
                            return Err(damaged("a column is shorter than the others"));
                        }
                    }
                    if take(&decoded)?.is_break() {
                        return Ok(());
                    }
                }
            }
            Ok(())
        })
    }
}

impl Decoded {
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
                rows.damaged |= column.as_ref().is_some_and(|column| !column.write(row, &mut rows.text));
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

/// The library panics on some damaged files.
fn guarded<T>(read: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    std::panic::catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(damaged("its pages do not fit together")))
}

fn damaged(error: impl std::fmt::Display) -> String {
    format!("the Parquet file cannot be read: {error}; check that it is a whole, undamaged file")
}
