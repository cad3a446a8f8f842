//! A short path for rows that hold only known names and good values, as nearly all of a long log do. Each would give
//! the same by the full path, at several times the cost. Reading them changes nothing, so two cores can share a block.

use std::{collections::VecDeque, ops::Range, thread};

use super::{
    collector::Collector,
    delimited::{Cells, Splitter, first_line},
    outcomes::Scale,
    reader::Reader,
    times::{Habits, Times},
};
use crate::types::{Batch, Row, Time, When};

/// A smaller block is not worth a thread.
const SHARED_BYTES: usize = 128 << 10;
/// So many blocks are read on one thread after one that did not gain by two: it was mostly unfamiliar, as in a log
/// sorted by student.
const RESTING_BLOCKS: u32 = 16;

/// The columns of a log that has only a student, an item, an outcome and perhaps a time.
#[derive(Clone, Copy)]
pub(super) struct Plain {
    pub student: usize,
    pub item: usize,
    pub correct: usize,
    pub time: Option<usize>,
    pub scale: Scale,
}

impl Plain {
    /// The row's response, if it is familiar.
    #[inline(always)]
    pub fn row(self, cells: Cells, known: &Batch, times: &mut Times, reader: &Reader, now: Time) -> Option<Row> {
        let student = known.students.find(cells.exact(self.student))?;
        let task = known.tasks.find(cells.exact(self.item))?;
        let correct = self.scale.outcome(cells.exact(self.correct), None, &reader.settings).ok()?;
        let when = self.time.map_or(Some(When::Unknown), |column| times.read(cells.get(column), "", now).ok())?;
        Some(Row::new(student, task, when, correct))
    }
}

/// Reads familiar rows against the names known so far.
struct FastScanner<'a> {
    plain: Plain,
    splitter: &'a mut Splitter,
    known: &'a Batch,
    times: &'a mut Times,
    reader: &'a Reader,
}

impl FastScanner<'_> {
    /// Adds the familiar rows at the start of `text`, one a line, and returns their length.
    #[inline(never)]
    fn leading(&mut self, text: &str, rows: &mut Vec<Row>) -> usize {
        let mut rest = text;
        while let Some((cells, length)) = self.splitter.plain_line(rest)
            && let Some(row) = self.plain.row(cells, self.known, self.times, self.reader, self.reader.now)
        {
            rows.push(row);
            rest = &rest[length..];
        }
        text.len() - rest.len()
    }

    /// Finds every run of familiar lines in part of a block.
    fn all(&mut self, text: &str, Range { mut start, end }: Range<usize>, found: &mut Found) {
        found.rows.clear();
        found.runs.clear();
        let habits = self.times.habits();
        loop {
            let first_row = found.rows.len();
            let length = self.leading(&text[start..end], &mut found.rows);
            // What a time shows of the file's habits must be learned in the file's order.
            if self.times.habits() != habits {
                return;
            }
            if length > 0 {
                found.runs.push_back(FastRun {
                    bytes: start..start + length,
                    rows: first_row..found.rows.len(),
                    habits,
                });
            }
            let Some((_, unfamiliar)) = first_line(&text[start + length..end], false) else { return };
            start += length + unfamiliar;
        }
    }
}

/// Consecutive familiar lines. They are rows only if a row begins where they do, and not inside a quoted cell.
struct FastRun {
    bytes: Range<usize>,
    rows: Range<usize>,
    habits: Habits,
}

#[derive(Default)]
struct Found {
    rows: Vec<Row>,
    runs: VecDeque<FastRun>,
}

/// What was found in each half of the block in hand.
#[derive(Default)]
pub(super) struct FastPath {
    halves: [Found; 2],
    resting: u32,
}

impl FastPath {
    /// Looks through a new block on two threads, where that pays.
    pub fn look_ahead(&mut self, plain: Plain, splitter: &Splitter, text: &str, out: &Collector) {
        self.halves.iter_mut().for_each(|half| half.runs.clear());
        self.resting = self.resting.saturating_sub(1);
        if self.resting > 0 || text.len() < SHARED_BYTES || out.log.is_empty() {
            return;
        }
        let Some(past_middle) = memchr::memchr(b'\n', &text.as_bytes()[text.len() / 2..]) else { return };
        let middle = text.len() / 2 + past_middle + 1;
        let (known, times, reader) = (&out.log.batch, &*out.times, out.reader);
        let scan = |part: Range<usize>, found: &mut Found| {
            // The other thread writes beside `found`, so the work is done on this one's stack.
            let (splitter, times, mut own) = (&mut splitter.fresh(), &mut times.clone(), std::mem::take(found));
            FastScanner { plain, splitter, known, times, reader }.all(text, part, &mut own);
            *found = own;
        };
        let [first, second] = &mut self.halves;
        thread::scope(|scope| {
            // If no thread can be had, that half is read as it comes.
            thread::Builder::new().spawn_scoped(scope, || scan(middle..text.len(), second)).ok();
            scan(0..middle, first);
        });
        let covered: usize = self.halves.iter().flat_map(|half| &half.runs).map(|run| run.bytes.len()).sum();
        if covered < text.len() / 3 {
            self.resting = RESTING_BLOCKS;
        }
    }

    /// Adds the familiar rows of a block from `start`, where a row begins, and returns where they end.
    pub fn read(
        &mut self,
        plain: Plain,
        splitter: &mut Splitter,
        text: &str,
        mut start: usize,
        out: &mut Collector,
    ) -> usize {
        let mut rows = std::mem::take(&mut out.log.batch.rows);
        loop {
            let next = self.next_run(start);
            let end = next.as_ref().map_or(text.len(), |(run, _)| run.bytes.start);
            let (known, times, reader) = (&out.log.batch, &mut *out.times, out.reader);
            start += FastScanner { plain, splitter, known, times, reader }.leading(&text[start..end], &mut rows);
            let Some((run, found)) = next.filter(|(run, _)| start == end && run.habits == out.times.habits()) else {
                break;
            };
            rows.extend_from_slice(&found[run.rows.clone()]);
            start = run.bytes.end;
        }
        out.log.batch.rows = rows;
        start
    }

    /// The first run that does not begin before `start`, with the rows that it counts in.
    fn next_run(&mut self, start: usize) -> Option<(&FastRun, &[Row])> {
        self.halves.iter_mut().find_map(|Found { rows, runs }| {
            while runs.pop_front_if(|run| run.bytes.start < start).is_some() {}
            Some((runs.front()?, &rows[..]))
        })
    }
}
