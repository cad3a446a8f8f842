//! The rows of a Parquet file or a frame into a log.

use std::{ops::ControlFlow, thread};

use hashbrown::HashMap;

use super::{
    collector::Collector,
    columnar::{Column, Columnar, Decoded, Rows, StoredTime},
    delimited::Place,
    fast_path::Plain,
    formats::Layout,
    table_rows::read_record,
    table_shape::TableShape,
};
use crate::types::{Error, Origin, Result, Row, StudentId, TaskId, When, progress, refusal};

pub(super) struct ColumnarRows<'a, 'b> {
    pub table: &'a TableShape,
    pub layout: &'a mut Layout,
    /// The next row's number.
    pub line: &'a mut u64,
    pub out: &'a mut Collector<'b>,
}

impl ColumnarRows<'_, '_> {
    /// Only the `wanted` columns are decoded.
    pub fn read(mut self, file: &Columnar, wanted: &[bool]) -> Result<()> {
        let name = self.out.log.name.clone();
        let refuse = |reason| refusal(&name, None, reason);
        let room = self.out.log.batch.rows.try_reserve_exact(file.row_count());
        room.map_err(|_| refuse("there is no memory for its rows; split the file".to_owned()))?;
        (*self.line, self.out.verbatim) = (file.first_line(), self.layout.is_verbatim());
        let passed = |rows: usize| {
            // A file has been counted by its bytes.
            progress::advance(if file.is_file() { 0 } else { rows as u64 });
            progress::check()
        };
        if let Some(plain) = self.layout.plain() {
            let (mut known, mut outcome) = (KnownCodes::default(), Ok(()));
            let read = file.read(wanted, |decoded| {
                outcome = self.take_plain(plain, decoded, &mut known).and_then(|()| passed(decoded.count));
                Ok(go_on(&outcome))
            });
            return outcome.and(read.map_err(refuse));
        }
        let (sender, received) = crossbeam_channel::bounded(4);
        thread::scope(|scope| {
            let decode = move || file.read(wanted, |decoded| Ok(go_on(&sender.send(decoded.all_rows()?))));
            let decoder =
                thread::Builder::new().spawn_scoped(scope, decode).map_err(Error::cannot("start a thread"))?;
            received.into_iter().try_for_each(|rows| self.take(&rows).and_then(|()| passed(rows.len())))?;
            decoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(refuse)
        })
    }

    fn take(&mut self, rows: &Rows) -> Result<()> {
        self.out.damaged |= rows.damaged;
        for record in rows.records() {
            read_record(self.table, self.layout, &record, Place { line: *self.line, text: record.text }, self.out)?;
            *self.line += 1;
        }
        Ok(())
    }

    fn take_plain(&mut self, plain: Plain, decoded: &Decoded, known: &mut KnownCodes) -> Result<()> {
        if known.group != decoded.group {
            *known = KnownCodes { group: decoded.group, ..KnownCodes::default() };
        }
        let mut unfamiliar = Rows::default();
        for index in 0..decoded.count {
            if let Some(row) = known.row(plain, &decoded.columns, index, self.out) {
                self.out.log.records += 1;
                self.out.log.batch.push(row, None, Origin { line: *self.line, record: self.out.log.records });
                *self.line += 1;
            } else {
                let written = decoded.write_rows(index..index + 1, &mut unfamiliar);
                written.map_err(|reason| refusal(&self.out.log.name, None, reason))?;
                self.take(&unfamiliar)?;
            }
        }
        Ok(())
    }
}

fn go_on<E>(outcome: &Result<(), E>) -> ControlFlow<()> {
    if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}

/// What the codes of a plain log's row group have been found to mean.
#[derive(Default)]
struct KnownCodes {
    group: usize,
    students: HashMap<i64, StudentId>,
    tasks: HashMap<i64, TaskId>,
    outcomes: HashMap<i64, bool>,
    cell: String,
}

impl KnownCodes {
    /// As [`Plain::row`], with no text for what has come before.
    #[inline(always)]
    fn row(&mut self, plain: Plain, columns: &[Option<Column>], index: usize, out: &mut Collector) -> Option<Row> {
        let (batch, reader, cell) = (&out.log.batch, out.reader, &mut self.cell);
        let at = |column: usize| Some((columns[column]?, index));
        let student = meaning(&mut self.students, at(plain.student)?, cell, |name| batch.students.find(name))?;
        let task = meaning(&mut self.tasks, at(plain.item)?, cell, |name| batch.tasks.find(name))?;
        let correct = meaning(&mut self.outcomes, at(plain.correct)?, cell, |cell| {
            plain.scale.outcome(cell, None, &reader.settings).ok()
        })?;
        let Some((column, _)) = plain.time.and_then(at) else {
            return Some(Row::new(student, task, When::Unknown, correct));
        };
        let when = match column.time(index) {
            Some(StoredTime::Number(number)) => out.times.unix(number),
            Some(StoredTime::Moment { milliseconds, is_utc }) => out.times.moment(milliseconds, is_utc),
            None => None,
        };
        let when = match when {
            Some(when) => out.times.checked(when, reader.now),
            None => out.times.read(column.text(index, cell)?.trim(), "", reader.now),
        };
        Some(Row::new(student, task, when.ok()?, correct))
    }
}

#[inline(always)]
fn meaning<T: Copy>(
    known: &mut HashMap<i64, T>,
    (column, row): (Column, usize),
    cell: &mut String,
    find: impl Fn(&str) -> Option<T>,
) -> Option<T> {
    let code = column.code(row);
    if let Some(&meaning) = code.and_then(|code| known.get(&code)) {
        return Some(meaning);
    }
    let meaning = find(column.text(row, cell)?)?;
    code.into_iter().for_each(|code| _ = known.insert(code, meaning));
    Some(meaning)
}
