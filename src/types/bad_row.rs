//! Rows that cannot be used.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::text::on_one_line;

/// One row that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BadRow {
    /// The file that holds the row.
    pub file: String,
    /// The line on which the row starts, from 1.
    pub line: u64,
    /// The cause and the remedy.
    pub reason: String,
    /// The row as it was read, so that it can be mended and sent again.
    pub row: String,
    /// Whose it is, if that much could be read. An erasure goes by this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub student: Option<String>,
}

impl fmt::Display for BadRow {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}: {}", on_one_line(&self.file), self.line, self.reason)
    }
}

pub(super) fn list_bad_rows(rows: &[BadRow]) -> String {
    const SHOWN: usize = 20;
    let mut lines: Vec<String> = rows.iter().take(SHOWN).map(BadRow::to_string).collect();
    if rows.len() > SHOWN {
        lines.push(format!("and {} more bad rows", rows.len() - SHOWN));
    }
    lines.join("\n")
}
