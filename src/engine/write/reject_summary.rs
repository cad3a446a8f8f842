//! What `rejected.jsonl` holds, by file and kind of fault. Each line is read once, however often it is asked for.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    os::unix::fs::MetadataExt,
    path::Path,
    time::SystemTime,
};

use crate::types::{BadRow, kind_of};

/// The rows of one file that have one kind of fault.
pub(crate) struct RejectGroup {
    /// The first of them. One without text stands for its whole file.
    pub first: BadRow,
    pub rows: u64,
}

#[derive(Default)]
pub(super) struct RejectSummary {
    /// Tells the file from one that has taken its place.
    identity: Option<(u64, Option<SystemTime>)>,
    bytes_read: u64,
    places: HashMap<(String, String), usize>,
    groups: Vec<RejectGroup>,
}

impl RejectSummary {
    /// In order of first appearance.
    pub fn read(&mut self, path: &Path) -> io::Result<&[RejectGroup]> {
        let mut file = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                *self = Self::default();
                return Ok(&[]);
            }
            file => BufReader::new(file?),
        };
        let facts = file.get_ref().metadata()?;
        let identity = Some((facts.ino(), facts.created().ok()));
        if self.identity != identity || facts.len() < self.bytes_read {
            *self = Self { identity, ..Self::default() };
        }
        file.seek(SeekFrom::Start(self.bytes_read))?;
        let mut line = Vec::new();
        while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            // A crash may have cut a line short.
            serde_json::from_slice(&line).into_iter().for_each(|row| self.add(row));
            self.bytes_read += line.len() as u64;
            line.clear();
        }
        Ok(&self.groups)
    }

    fn add(&mut self, row: BadRow) {
        let place = *self.places.entry((row.file.clone(), kind_of(&row.reason))).or_insert(self.groups.len());
        match self.groups.get_mut(place) {
            Some(group) => group.rows += 1,
            None => self.groups.push(RejectGroup { first: row, rows: 1 }),
        }
    }
}
