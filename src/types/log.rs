//! What was read from one file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{bad_row::BadRow, batch::Batch, response::Response, text::on_one_line};

/// A column's name, and what it was read as, if anything.
pub(crate) type ColumnUse = (String, Option<&'static str>);

/// The responses of one file, with an account of every row that is not among them.
#[derive(Clone, Debug, Default)]
pub struct Log {
    /// The file's name, for messages.
    pub name: String,
    pub(crate) batch: Batch,
    /// How many rows a rule of the format left out, by reason.
    pub skipped: BTreeMap<String, u64>,
    /// The rows that could not be read.
    pub rejected: Vec<BadRow>,
    /// The format, and the columns used and ignored.
    pub recognised: String,
    pub(crate) columns: Vec<ColumnUse>,
    /// Its rows were sorted by a column, so rows that are added to the file may come first.
    pub(crate) is_sorted_by_column: bool,
    /// The ids of xAPI statements to take back.
    pub(crate) voids: Vec<String>,
    /// It is a table that `export responses` wrote.
    pub(crate) is_export: bool,
    /// Its last row came from a line without an end, which may yet grow.
    pub(crate) ends_in_open_row: bool,
    /// How many rows or objects the file has, whatever became of them.
    pub(crate) records: u64,
    /// The numbers of those that were rejected.
    pub(crate) rejected_records: Vec<u64>,
    /// It has no items, so skills stand in for them.
    pub(crate) items_are_skills: bool,
    /// How many rows were rejected, whatever has become of the list.
    pub(crate) bad_rows: u64,
    /// Some of its times named no zone, and no setting gave one.
    pub(crate) assumes_utc: bool,
    /// The setting that it was read under.
    pub(crate) if_ambiguous: Ambiguity,
}

impl Log {
    /// The number of responses.
    pub fn len(&self) -> usize {
        self.batch.rows.len()
    }

    /// Whether there is no response.
    pub fn is_empty(&self) -> bool {
        self.batch.rows.is_empty()
    }

    /// The responses in the file's order, or in the format's own where it has one.
    pub fn responses(&self) -> impl ExactSizeIterator<Item = Response> {
        (0..self.len()).map(|index| self.batch.response(index))
    }

    pub(crate) fn task_keys(logs: &[Self]) -> impl Iterator<Item = &str> + Clone {
        logs.iter().flat_map(|log| log.batch.tasks.iter())
    }

    /// Another batch, as if it had been read from this file with nothing left out.
    pub(crate) fn with_batch(&self, batch: Batch) -> Self {
        let (name, columns, voids) = (self.name.clone(), self.columns.clone(), self.voids.clone());
        let (skipped, rejected, recognised, rejected_records) = Default::default();
        Self { name, batch, skipped, rejected, recognised, columns, voids, rejected_records, ..*self }
    }

    /// The name of the column that holds a field, for a message.
    pub(crate) fn column_of(&self, field: &str) -> String {
        let name = self.columns.iter().find(|(_, role)| *role == Some(field)).map_or(field, |(name, _)| name);
        format!("`{}`", on_one_line(name))
    }

    pub(crate) fn skip(&mut self, reason: &str, rows: u64) {
        match self.skipped.get_mut(reason) {
            Some(count) => *count += rows,
            None if rows > 0 => drop(self.skipped.insert(reason.to_owned(), rows)),
            None => {}
        }
    }
}

/// What to do with a file whose rows may be new responses, or repeats of known ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ambiguity {
    /// Refuse the file, and say why.
    #[default]
    Refuse,
    /// Count the rows, as suits files that never overlap.
    New,
    /// Take them for the responses that they resemble, as suits cumulative and rolling exports.
    Repeated,
}

/// What became of a file's rows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// Rows that were new.
    pub applied: u64,
    /// Rows that were known already.
    pub duplicates: u64,
    /// Rows that do not count, by reason.
    pub skipped: BTreeMap<String, u64>,
    /// Rows whose id is known with other content, or that are known with the other outcome.
    pub conflicts: Vec<BadRow>,
    /// Applied rows whose item has no tags, and which count at `overall` alone.
    pub untagged: u64,
    /// Earlier responses that the file took back.
    pub voided: u64,
}

impl Summary {
    /// Adds another file's rows.
    pub fn add(&mut self, other: Self) {
        self.applied += other.applied;
        self.duplicates += other.duplicates;
        other.skipped.into_iter().for_each(|(reason, count)| *self.skipped.entry(reason).or_default() += count);
        self.conflicts.extend(other.conflicts);
        self.untagged += other.untagged;
        self.voided += other.voided;
    }
}
