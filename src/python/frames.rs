//! Frames in and out, through Arrow's C interface.

use std::{path::PathBuf, sync::Arc};

use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, LargeStringArray, RecordBatch, StringViewArray,
    TimestampMillisecondArray,
};
use pyo3::{exceptions::PyTypeError, prelude::*, sync::PyOnceLock};
use pyo3_arrow::PyTable;
use serde::{Deserialize, Serialize};

use crate::{
    input::{Document, Frame},
    types::{Cell, Column, Kind, Result, Table, TableWriter, in_parallel, progress},
};

/// Fewer rows are not worth a second thread.
const SHARED_ROWS: usize = 20_000;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Library {
    #[default]
    Pandas,
    Polars,
    Pyarrow,
}

fn helpers(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    MODULE.get_or_try_init(py, || py.import("grainwise._frames").map(Bound::unbind)).map(|module| module.bind(py))
}

pub(super) fn library_of(value: &Bound<PyAny>) -> PyResult<Option<Library>> {
    Ok(pythonize::depythonize(&helpers(value.py())?.call_method1("library_of", (value,))?)?)
}

/// A frame or a path. Messages call a frame by the argument's `name`.
pub(super) fn document(name: &str, value: &Bound<PyAny>) -> PyResult<Document> {
    if library_of(value)?.is_some() {
        let table: PyTable = helpers(value.py())?.call_method1("to_arrow", (value,))?.extract()?;
        let (batches, schema) = table.into_inner();
        return Ok(Document::Frame(format!("<{name}>"), Frame::new(&batches, schema)));
    }
    let kind = value.get_type().name()?;
    let neither = |_| PyTypeError::new_err(format!("`{name}` is a {kind}; give a pandas or polars frame, or a path"));
    value.extract::<PathBuf>().map(Document::File).map_err(neither)
}

pub(super) fn optional_document(name: &str, value: Option<&Bound<PyAny>>) -> PyResult<Option<Document>> {
    value.map(|value| document(name, value)).transpose()
}

/// A table on its way to Python. Making it needs no GIL.
pub(super) struct Batches {
    library: Library,
    parts: Vec<RecordBatch>,
}

impl Batches {
    pub fn new(library: Library) -> Self {
        Self { library, parts: Vec::new() }
    }

    pub fn of(library: Library, table: &Table) -> Result<Self> {
        let mut batches = Self::new(library);
        table.write_to(&mut batches).map(|()| batches)
    }

    pub fn into_frame(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        self.beside(py, None)
    }

    /// With the index of the `log` that its rows are from.
    pub fn beside<'py>(self, py: Python<'py>, log: Option<&Bound<'py, PyAny>>) -> PyResult<Bound<'py, PyAny>> {
        let schema = self.parts[0].schema();
        let arguments = (PyTable::try_new(self.parts, schema)?, pythonize::pythonize(py, &self.library)?, log);
        helpers(py)?.call_method1("from_arrow", arguments)
    }
}

impl TableWriter for Batches {
    fn write(&mut self, part: &Table) -> Result<()> {
        let array = |column: &Column| progress::check().map(|()| array(column, part.length, self.library));
        let arrays = match part.length {
            ..SHARED_ROWS => part.columns.iter().map(array).collect(),
            _ => in_parallel(&part.columns, array),
        };
        let columns = part.columns.iter().zip(arrays?).map(|(column, array)| (&column.name, array, true));
        self.parts.push(RecordBatch::try_from_iter_with_nullable(columns).expect("the columns are of one length"));
        Ok(())
    }
}

fn array(column: &Column, length: usize, library: Library) -> ArrayRef {
    let cells = (0..length).map(&column.cell);
    match column.kind {
        Kind::Flag => Arc::new(
            cells.map(|cell| if let Cell::Flag(flag) = cell { Some(flag) } else { None }).collect::<BooleanArray>(),
        ),
        Kind::Count => Arc::new(
            cells
                .map(|cell| if let Cell::Count(count) = cell { Some(count as i64) } else { None })
                .collect::<Int64Array>(),
        ),
        Kind::Number => Arc::new(cells.map(number).collect::<Float64Array>()),
        Kind::Time => {
            let time = |cell| if let Cell::Time(time) | Cell::Day(time) = cell { Some(time.0) } else { None };
            Arc::new(cells.map(time).collect::<TimestampMillisecondArray>().with_timezone("UTC"))
        }
        Kind::Text => {
            let texts = cells.map(|cell| if let Cell::Text(text) = cell { Some(text) } else { None });
            // Each takes its own form without a copy.
            match library {
                Library::Polars => Arc::new(texts.collect::<StringViewArray>()),
                _ => Arc::new(texts.collect::<LargeStringArray>()),
            }
        }
    }
}

#[inline]
fn number(cell: Cell) -> Option<f64> {
    match cell {
        Cell::Chance(number) | Cell::Single(number) => Some(number.into()),
        Cell::Rounded(number) | Cell::Double(number) => Some(number),
        Cell::Count(count) => Some(count as f64),
        _ => None,
    }
}
