//! A table's rows into a log, from separated text.

use super::{
    collector::{Collector, Miss},
    delimited::{Place, Record, Splitter, first_line},
    fast_path::FastPath,
    formats::Layout,
    stream::Block,
    table_shape::TableShape,
};
use crate::types::{Origin, Result};

/// What lasts from one block of a table to the next.
#[derive(Default)]
pub(super) struct TableProgress {
    familiar: FastPath,
    pub ends_in_open_row: bool,
    /// How many responses came before the last quote that did not close.
    pub open_quote_after: Option<usize>,
}

impl TableProgress {
    /// Reads a block's whole rows, and returns their length.
    pub fn read(
        &mut self,
        table: &TableShape,
        layout: &mut Layout,
        block: &Block,
        line: &mut u64,
        out: &mut Collector,
    ) -> Result<usize> {
        let (settings, plain) = (&*out.reader.settings, layout.plain());
        let mut used = skip_header(table, block, line);
        let mut splitter = Splitter::new(table.dialect, settings.max_line_bytes);
        out.verbatim = layout.is_verbatim();
        if let Some(plain) = plain {
            self.familiar.look_ahead(plain, &splitter, block.text, out);
        }
        loop {
            if let Some(plain) = plain {
                let before = out.log.len();
                out.log.batch.set_next_origin(Origin { line: *line, record: out.log.records + 1 });
                used = self.familiar.read(plain, &mut splitter, block.text, used, out);
                let read = (out.log.len() - before) as u64;
                (*line, out.log.records) = (*line + read, out.log.records + read);
            }
            let Some(record) = splitter.first(&block.text[used..], block.is_last) else { return Ok(used) };
            let place = Place { line: *line, text: record.text };
            if read_record(table, layout, &record, place, out)? {
                self.ends_in_open_row = record.length == record.text.len();
            }
            if record.unclosed {
                self.open_quote_after = Some(out.log.len());
            }
            used += record.length;
            *line += record.lines;
        }
    }
}

/// Passes over whatever of the title rows and the header is in this block, and returns its length.
pub(super) fn skip_header(table: &TableShape, block: &Block, line: &mut u64) -> usize {
    let mut used = 0;
    while *line <= table.header_line
        && let Some((_, length)) = first_line(&block.text[used..], block.is_last)
    {
        used += length;
        *line += 1;
    }
    used
}

/// Returns whether the row was taken.
#[inline(always)]
pub(super) fn read_record(
    table: &TableShape,
    layout: &mut Layout,
    record: &Record,
    place: Place,
    out: &mut Collector,
) -> Result<bool> {
    out.log.records += u64::from(record.cells.len() > 1 || !record.cells.get(0).is_empty());
    match table
        .check(record, &out.reader.settings)
        .map_err(Miss::Bad)
        .and_then(|()| layout.read(record.cells, place, out))
    {
        Ok(()) => return Ok(true),
        Err(_) if table.is_filler(record) => out.missed_student = None,
        Err(miss) => out.miss(miss, place)?,
    }
    Ok(false)
}
