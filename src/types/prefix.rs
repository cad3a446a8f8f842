//! What the rows already read from a file say about the identity of the next.

use hashbrown::HashMap;

use super::{
    batch::{Batch, When},
    fingerprint::{Hashes, mix},
    log::Log,
};

/// The identity state of one file or request. The default is its start.
#[derive(Default)]
pub(crate) struct PrefixState {
    chain: u64,
    head: u64,
    marked: usize,
    last_mark: Option<Mark>,
    /// How often each id-less timed row has occurred.
    copies: HashMap<u64, u32>,
    /// No later part will follow, so only what this one needs is worked out.
    once: bool,
    run_time: Option<When>,
}

impl PrefixState {
    /// For a file that is read whole, with no later part.
    pub fn once() -> Self {
        Self { once: true, ..Self::default() }
    }

    /// The state at the end of a part that was ingested earlier.
    pub fn after(log: &Log) -> Self {
        let (mut trail, batch) = (Self::default(), &log.batch);
        let hashes = Hashes::of(batch);
        trail.mark(batch, &hashes);
        for (index, &row) in batch.rows.iter().enumerate() {
            if is_known_by_time(batch, index) {
                trail.ordinal(hashes.row(row), row.when(), false);
            }
        }
        trail
    }

    /// Moves the chain over a part, and returns the marks of its anonymous rows.
    pub fn mark(&mut self, batch: &Batch, hashes: &Hashes) -> Marks {
        let mut marks = Vec::new();
        if !self.once || (0..batch.rows.len()).any(|index| is_anonymous(batch, index)) {
            for (index, &row) in batch.rows.iter().enumerate() {
                self.chain = mix([self.chain, hashes.row(row)]);
                if is_anonymous(batch, index) {
                    if self.marked + marks.len() == 0 {
                        self.head = self.chain;
                    }
                    marks.push((self.chain as u32).to_le_bytes());
                }
            }
        }
        let part = Marks { head: self.head, earlier: self.marked, last_earlier: self.last_mark, marks };
        self.marked += part.marks.len();
        self.last_mark = part.marks.last().copied().or(self.last_mark);
        part
    }

    /// How many identical rows came before this one.
    #[inline]
    pub fn ordinal(&mut self, row_hash: u64, when: When, in_time_order: bool) -> u32 {
        if self.once && in_time_order && self.run_time.replace(when) != Some(when) {
            self.copies.clear();
            self.copies.shrink_to(64);
        }
        let copies = self.copies.entry(row_hash).or_default();
        std::mem::replace(copies, *copies + 1)
    }
}

#[inline]
pub(crate) fn is_known_by_time(batch: &Batch, index: usize) -> bool {
    matches!(batch.rows[index].when(), When::Exact(_)) && batch.id(index).is_none()
}

#[inline]
pub(crate) fn is_anonymous(batch: &Batch, index: usize) -> bool {
    !matches!(batch.rows[index].when(), When::Exact(_)) && batch.id(index).is_none()
}

/// Part of the hash of a file up to and including one row.
pub(crate) type Mark = [u8; 4];

/// The marked rows of one part of a file, and how many came before it.
#[derive(Default)]
pub(crate) struct Marks {
    pub head: u64,
    pub earlier: usize,
    pub last_earlier: Option<Mark>,
    pub marks: Vec<Mark>,
}
