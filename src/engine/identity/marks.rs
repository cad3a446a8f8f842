//! The files without ids or times that format 1 knew. It kept a mark for each row: a hash of the file up to there.

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::types::{Batch, Precision, Time, item_hash, mix};

#[derive(Default)]
pub(crate) struct Marks {
    /// By number, each with the whole hash up to its first marked row.
    files: HashMap<u32, (u64, Vec<[u8; 4]>)>,
}

impl Marks {
    pub(super) fn write(&mut self, file: u32, head: u64, from: u64, marks: &[u8]) {
        let (_, known) = self.files.entry(file).or_insert((head, Vec::new()));
        known.truncate(from as usize);
        known.extend_from_slice(marks.as_chunks().0);
    }

    /// How many of a batch's first rows were read, as the beginning of one of those files or as all of it.
    pub fn known_rows(&self, batch: &Batch) -> usize {
        let (mut chain, mut marked) = (0, Vec::new());
        for (index, row) in batch.rows.iter().enumerate().take_while(|_| !self.files.is_empty()) {
            let (student, item) =
                (xxh3_64(batch.students.get(row.student).as_bytes()), item_hash(batch.tasks.get(row.task)));
            let time = row.when().time().unwrap_or(Time(i64::MAX)).0 as u64;
            chain = mix([chain, mix([student, item, time << 1 | u64::from(row.correct())])]);
            if batch.id(index).is_none() && row.when().precision().is_none_or(|unit| unit == Precision::Day) {
                marked.push((index, chain));
            }
        }
        let common = |(head, marks): &(u64, Vec<[u8; 4]>)| {
            let (last, count) =
                (marked.get(marks.len().min(marked.len()).checked_sub(1)?)?, marks.len().min(marked.len()));
            (marked[0].1 == *head && (last.1 as u32).to_le_bytes() == marks[count - 1]).then_some(last.0 + 1)
        };
        self.files.values().filter_map(common).max().unwrap_or(0)
    }
}
