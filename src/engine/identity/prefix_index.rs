//! Rows with neither id nor time of day, which are known by the rows before them in their file.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::{
    store::Fact,
    types::{Mark, Marks},
};

/// After this many rows in common, two files are not alike by chance.
pub(super) const LONG_BEGINNING: usize = 20;

/// The marks of every file read so far.
#[derive(Default)]
pub(crate) struct PrefixIndex {
    files: Vec<Vec<Mark>>,
    /// Files by the whole hash up to their first marked row.
    by_head: HashMap<u64, SmallVec<[u32; 1]>>,
}

/// How a part stands to the known files.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum PrefixMatch {
    /// Its first `known` marked rows have been read before; the rest go on `file`, which may be a new one.
    Continues { file: u32, known: usize },
    /// Its beginning was taken for another file's, by chance.
    Mistaken,
    /// It departs from a known file after this many marked rows.
    Edited(usize),
}

impl PrefixIndex {
    pub fn place(&self, part: &Marks) -> PrefixMatch {
        let mut continued: Option<(usize, u32)> = None;
        let mut departure = 0;
        for &file in self.by_head.get(&part.head).into_iter().flatten() {
            let Some((before, after)) = self.files[file as usize].split_at_checked(part.earlier) else { continue };
            if before.last() != part.last_earlier.as_ref() {
                continue;
            }
            let common = after.iter().zip(&part.marks).take_while(|(known, new)| known == new).count();
            if common == after.len() || common == part.marks.len() {
                continued = continued.max(Some((common, file)));
            } else {
                departure = departure.max(part.earlier + common);
            }
        }
        match continued {
            Some((known, file)) if departure < LONG_BEGINNING || departure <= part.earlier + known => {
                PrefixMatch::Continues { file, known }
            }
            _ if departure >= LONG_BEGINNING => PrefixMatch::Edited(departure),
            _ if part.earlier > 0 => PrefixMatch::Mistaken,
            _ => PrefixMatch::Continues { file: self.files.len() as u32, known: 0 },
        }
    }

    /// The known file that is exactly `whole`.
    pub fn find(&self, whole: &Marks) -> Option<u32> {
        self.by_head.get(&whole.head)?.iter().copied().find(|&file| self.files[file as usize] == whole.marks)
    }

    pub fn write(&mut self, file: u32, head: u64, from: u64, marks: &[u8]) {
        // After a repair, a file's first marks may be missing.
        if file as usize >= self.files.len() {
            self.files.resize(file as usize + 1, Vec::new());
            self.by_head.entry(head).or_default().push(file);
        }
        let known = &mut self.files[file as usize];
        known.truncate(from as usize);
        known.extend_from_slice(marks.as_chunks().0);
    }
}

impl Marks {
    /// The fact that records this part's marks in `range` as belonging to `file`.
    pub fn fact(&self, file: u32, range: std::ops::Range<usize>) -> Fact<'_> {
        let from = (self.earlier + range.start) as u64;
        Fact::Marks { file, head: self.head, from, marks: self.marks[range].as_flattened() }
    }
}
