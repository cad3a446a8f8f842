//! A data frame, as Arrow holds it.

use std::ops::ControlFlow;

use arrow_array::{Array, ArrayRef, RecordBatch, cast::AsArray};
use arrow_schema::SchemaRef;

use super::{
    decoded::{Column, Decoded, ROWS_AT_ONCE},
    frame_column::FrameColumn,
};

/// Cheap to clone.
#[derive(Clone)]
pub(crate) struct Frame {
    pub(super) names: Vec<String>,
    chunks: Vec<Vec<ArrayRef>>,
}

impl Frame {
    pub fn new(batches: &[RecordBatch], schema: SchemaRef) -> Self {
        // The names are read as a header of one line.
        let names = flattened(&RecordBatch::new_empty(schema))
            .into_iter()
            .map(|(name, _)| name.replace(['\r', '\n'], " "))
            .collect();
        let arrays = |batch| flattened(batch).into_iter().map(|(_, array)| array).collect();
        Self { names, chunks: batches.iter().map(arrays).collect() }
    }

    pub fn row_count(&self) -> usize {
        self.chunks.iter().map(|chunk| length(chunk)).sum()
    }

    pub(super) fn read(
        &self,
        wanted: &[bool],
        mut take: impl FnMut(&Decoded) -> Result<ControlFlow<()>, String>,
    ) -> Result<(), String> {
        for (group, chunk) in self.chunks.iter().enumerate() {
            let held: Vec<_> =
                chunk.iter().zip(wanted).map(|(array, is_wanted)| is_wanted.then(|| FrameColumn::new(array))).collect();
            for first in (0..length(chunk)).step_by(ROWS_AT_ONCE) {
                let columns = held.iter().map(|column| Some(Column::Frame(column.as_ref()?, first))).collect();
                if take(&Decoded { columns, count: ROWS_AT_ONCE.min(length(chunk) - first), group })?.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

fn length(chunk: &[ArrayRef]) -> usize {
    chunk.first().map_or(0, Array::len)
}

/// A struct's fields are columns, named by their paths with dots.
fn flattened(batch: &RecordBatch) -> Vec<(String, ArrayRef)> {
    fn add(name: String, array: &ArrayRef, columns: &mut Vec<(String, ArrayRef)>) {
        let Some(nested) = array.as_struct_opt() else { return columns.push((name, array.clone())) };
        let (fields, arrays) = nested.flatten();
        fields.iter().zip(&arrays).for_each(|(field, array)| add(format!("{name}.{}", field.name()), array, columns));
    }
    let mut columns = Vec::new();
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        add(field.name().clone(), array, &mut columns);
    }
    columns
}
