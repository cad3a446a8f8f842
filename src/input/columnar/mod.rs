//! Tables that are stored column by column, as rows of cells, so that they are read as any other table is.

mod decoded;
#[cfg(feature = "python")]
mod frame;
#[cfg(feature = "python")]
mod frame_column;
mod meaning;
mod parquet;
mod parquet_column;
mod parquet_dictionary;

use std::ops::ControlFlow;

#[cfg(feature = "python")]
pub(crate) use self::frame::Frame;
pub(super) use self::{
    decoded::{Column, Decoded, Rows},
    meaning::StoredTime,
    parquet::Parquet,
};
use super::delimited::{Record, quoted};

pub(super) enum Columnar {
    Parquet(Parquet),
    #[cfg(feature = "python")]
    Frame(Frame),
}

impl Columnar {
    pub fn is_file(&self) -> bool {
        matches!(self, Self::Parquet(_))
    }

    /// What messages call the first row. A file's header is its line 1, and a frame's rows are counted as Python does.
    pub fn first_line(&self) -> u64 {
        if self.is_file() { 2 } else { 0 }
    }

    pub fn names(&self) -> &[String] {
        match self {
            Self::Parquet(file) => &file.names,
            #[cfg(feature = "python")]
            Self::Frame(frame) => &frame.names,
        }
    }

    pub fn row_count(&self) -> usize {
        match self {
            Self::Parquet(file) => file.row_count(),
            #[cfg(feature = "python")]
            Self::Frame(frame) => frame.row_count(),
        }
    }

    /// Hands over all the rows. Only the `wanted` columns are decoded; the others' cells are empty.
    pub fn read(
        &self,
        wanted: &[bool],
        take: impl FnMut(&Decoded) -> Result<ControlFlow<()>, String>,
    ) -> Result<(), String> {
        match self {
            Self::Parquet(file) => file.read(wanted, take),
            #[cfg(feature = "python")]
            Self::Frame(frame) => frame.read(wanted, take),
        }
    }

    /// A frame is in memory already, so only a file is held to a limit.
    fn make_room(&self, text: &mut Vec<u8>) -> Result<(), String> {
        match self {
            Self::Parquet(file) => file.allowance.make_room(text),
            #[cfg(feature = "python")]
            Self::Frame(_) => Ok(()),
        }
    }

    /// The header and the rows, until they come to so many bytes.
    pub fn as_csv(&self, enough: usize) -> Result<Vec<u8>, String> {
        let (mut csv, mut room) = (Vec::new(), Ok(()));
        let mut add = |cells: &mut dyn Iterator<Item = &str>| {
            csv.extend_from_slice(cells.map(quoted).collect::<Vec<_>>().join(",").as_bytes());
            csv.push(b'\n');
            room = self.make_room(&mut csv);
            if room.is_ok() && csv.len() < enough { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let _ = add(&mut self.names().iter().map(String::as_str));
        self.read(&vec![true; self.names().len()], |decoded| {
            let rows = decoded.all_rows()?;
            Ok(rows
                .records()
                .try_for_each(|Record { cells, .. }| add(&mut (0..cells.len()).map(|column| cells.exact(column)))))
        })?;
        room.map(|()| csv)
    }
}
