//! Writing a long table as its rows are found.

use crate::types::{Result, Table, TableWriter, progress};

pub(super) struct Parts<'a, R, F> {
    rows: Vec<R>,
    table: F,
    out: &'a mut dyn TableWriter,
}

impl<'a, R, F: Fn(&[R], &mut dyn TableWriter) -> Result<()>> Parts<'a, R, F> {
    /// `table` describes some rows, and writes them.
    pub fn new(out: &'a mut dyn TableWriter, table: F) -> Self {
        Self { rows: Vec::new(), table, out }
    }

    /// The caller holds no lock, since the reader may be slow.
    pub fn add(&mut self, rows: impl IntoIterator<Item = R>) -> Result<()> {
        self.rows.extend(rows);
        if self.rows.len() >= Table::PART {
            progress::check()?;
            (self.table)(&self.rows, self.out)?;
            self.rows.clear();
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        (self.table)(&self.rows, self.out).and_then(|()| self.out.finish())
    }
}
