//! `rejected.jsonl`: the bad rows that the daemon has passed over, kept so that they can be mended.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{BufRead, BufReader, Write},
    os::unix::fs::FileExt,
};

use super::{
    core::Core,
    reject_summary::{RejectGroup, RejectSummary},
};
use crate::{
    store::{create_private, replace_file},
    types::{BadRow, Error, Result, tidy},
};

/// A name is looked for in any run of up to this many words or fields.
const LONGEST_NAME_IN_PIECES: usize = 12;

impl Core {
    /// Appends rows durably, except those of erased students.
    pub fn keep_rejects(&self, rows: &[BadRow]) -> Result<()> {
        let Some(path) = self.directory.as_ref().map(|directory| directory.rejected()).filter(|_| !rows.is_empty())
        else {
            return Ok(());
        };
        let _rejects = self.rejects.lock();
        let lines: String =
            rows.iter().filter(|row| !self.names_the_erased(row, &BTreeSet::new())).map(line_of).collect();
        let append = || {
            let mut file = create_private().append(true).open(&path)?;
            // A write cut short by a crash must not swallow the next row.
            let mut last = *b"\n";
            file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
            file.write_all(if last == *b"\n" { b"" } else { b"\n" })?;
            file.write_all(lines.as_bytes())?;
            file.sync_data()
        };
        append().map_err(Error::io("write", &path))
    }

    pub fn read_rejects<T>(&self, read: impl FnOnce(&[RejectGroup]) -> T) -> Result<T> {
        let Some(path) = self.directory.as_ref().map(|directory| directory.rejected()) else { return Ok(read(&[])) };
        self.rejects.lock().read(&path).map(read).map_err(Error::io("read", &path))
    }

    pub fn clear_rejects(&self) -> Result<()> {
        let mut summary = self.rejects.lock();
        *summary = RejectSummary::default();
        let path = self.directory.as_ref().map(|directory| directory.rejected()).filter(|path| path.exists());
        path.map_or(Ok(()), |path| replace_file(&path, &[]))
    }

    /// Drops every row that names an erased student or one of `also`, and any line that a crash cut short.
    pub fn purge_rejects(&self, also: &BTreeSet<&str>) -> Result<()> {
        let mut summary = self.rejects.lock();
        *summary = RejectSummary::default();
        let Some(path) = self.directory.as_ref().map(|directory| directory.rejected()).filter(|path| path.exists())
        else {
            return Ok(());
        };
        let mut kept = String::new();
        for line in BufReader::new(File::open(&path).map_err(Error::io("read", &path))?).split(b'\n') {
            let row = serde_json::from_slice(&line.map_err(Error::io("read", &path))?);
            kept.extend(row.ok().filter(|row| !self.names_the_erased(row, also)).as_ref().map(line_of));
        }
        replace_file(&path, kept.as_bytes())
    }

    /// Where a row's student could not be read, any field or word of it might be them, and in doubt the row goes.
    fn names_the_erased(&self, row: &BadRow, also: &BTreeSet<&str>) -> bool {
        let tombstones = &self.identity.lock().tombstones;
        let is_erased = |name: &str| also.contains(name) || tombstones.erased_at(name).is_some();
        if let Some(student) = &row.student {
            return is_erased(student);
        }
        let spells_the_erased = |text: &str| {
            let unquoted = text.contains('"').then(|| text.replace("\"\"", "\""));
            let unescaped = text.contains('\\').then(|| serde_json::from_str::<String>(&format!("\"{text}\"")).ok());
            let spellings = [Some(text), unquoted.as_deref(), unescaped.as_ref().and_then(Option::as_deref)];
            spellings.into_iter().flatten().any(|name| is_erased(name) || is_erased(&tidy(name)))
        };
        let in_field = |c: char| c.is_whitespace() || ",;|\"'{}[]:=".contains(c);
        // The refusal of a whole file has no row, and may quote one in its reason.
        let text = if row.row.is_empty() { &row.reason } else { &row.row };
        (tombstones.has_erased() || !also.is_empty())
            && (runs(text, in_field).any(spells_the_erased)
                || runs(&row.file, |c| !c.is_alphanumeric()).any(spells_the_erased))
    }
}

fn line_of(row: &BadRow) -> String {
    serde_json::json!(row).to_string() + "\n"
}

/// Every stretch of `text` that begins and ends at a separator or an end.
fn runs(text: &str, separates: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let separators = text.char_indices().filter(|&(_, c)| separates(c)).map(|(at, c)| (at, at + c.len_utf8()));
    let cuts: Vec<(usize, usize)> = [(0, 0)].into_iter().chain(separators).chain([(text.len(), text.len())]).collect();
    let pairs =
        (0..cuts.len()).flat_map(|first| (1..=LONGEST_NAME_IN_PIECES).map(move |length| (first, first + length)));
    pairs.filter_map(move |(first, last)| Some(&text[cuts[first].1..cuts.get(last)?.0])).filter(|run| !run.is_empty())
}
