//! A Parquet file, decoded some rows at a time.

use std::{ops::ControlFlow, panic::AssertUnwindSafe};

use bytes::Bytes;
use parquet::{
    basic::Compression,
    file::reader::{FileReader, SerializedFileReader},
};

use super::{
    decoded::{Column, Decoded, ROWS_AT_ONCE},
    parquet_column::{ParquetColumn, name},
};
use crate::{
    config::InputSettings,
    input::limits::{Allowance, MAX_COLUMNS, too_wide},
};

/// What a value is taken to expand to, at least.
const VALUE_BYTES: u64 = 2;

pub(crate) struct Parquet {
    file: SerializedFileReader<Bytes>,
    pub(super) names: Vec<String>,
    pub(super) allowance: Allowance,
}

impl Parquet {
    pub fn open(bytes: Vec<u8>, settings: &InputSettings) -> Result<Self, String> {
        let allowance = Allowance::new(settings, bytes.len() as u64);
        let file = guarded(|| SerializedFileReader::new(Bytes::from(bytes)).map_err(damaged))?;
        let names: Vec<String> =
            file.metadata().file_metadata().schema_descr().columns().iter().map(|column| name(column)).collect();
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

    pub fn read(
        &self,
        wanted: &[bool],
        mut take: impl FnMut(&Decoded) -> Result<ControlFlow<()>, String>,
    ) -> Result<(), String> {
        guarded(|| {
            for number in 0..self.file.num_row_groups() {
                let group = self.file.get_row_group(number).map_err(damaged)?;
                let open = |place: usize| wanted[place].then(|| ParquetColumn::open(&*group, place)).transpose();
                let columns = (0..self.names.len()).map(open).collect::<parquet::errors::Result<Vec<_>>>();
                let (mut columns, all) = (columns.map_err(damaged)?, group.metadata().num_rows() as usize);
                for done in (0..all).step_by(ROWS_AT_ONCE) {
                    let count = ROWS_AT_ONCE.min(all - done);
                    for column in columns.iter_mut().flatten() {
                        if column.decode(count).map_err(damaged)? != count {
                            return Err(damaged("a column is shorter than the others"));
                        }
                    }
                    let columns = columns.iter().map(|column| column.as_ref().map(Column::Parquet)).collect();
                    if take(&Decoded { columns, count, group: number })?.is_break() {
                        return Ok(());
                    }
                }
            }
            Ok(())
        })
    }
}

/// The library panics on some damaged files.
fn guarded<T>(read: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    std::panic::catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(damaged("its pages do not fit together")))
}

fn damaged(error: impl std::fmt::Display) -> String {
    format!("the Parquet file cannot be read: {error}; check that it is a whole, undamaged file")
}
