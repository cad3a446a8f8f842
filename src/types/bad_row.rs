//! Rows that cannot be used.

use std::{collections::HashMap, fmt};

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

/// The first few rows of each kind of problem, in their order.
pub(crate) fn list_bad_rows(rows: &[BadRow]) -> String {
    const SHOWN: usize = 20;
    const MOST_KINDS: usize = 100;
    let mut counts = HashMap::<String, usize>::new();
    let rank = |(place, row): (usize, &BadRow)| {
        let count = counts.entry(kind_of(&row.reason)).or_default();
        (std::mem::replace(count, *count + 1), place)
    };
    let mut ranked: Vec<(usize, usize)> = rows.iter().enumerate().map(rank).collect();
    ranked.sort_unstable();
    ranked.truncate(counts.len().clamp(SHOWN, MOST_KINDS));
    ranked.sort_unstable_by_key(|&(_, place)| place);
    let mut lines: Vec<String> = ranked.iter().map(|&(_, place)| rows[place].to_string()).collect();
    if rows.len() > lines.len() {
        lines.push(format!("and {} more bad rows", rows.len() - lines.len()));
    }
    lines.join("\n")
}

/// A reason without the values that it quotes, so that it tells of nobody.
pub(crate) fn without_values(reason: &str) -> String {
    let unescaped = reason.replace("\\\\", "").replace("\\\"", "");
    unescaped.split('"').step_by(2).collect::<Vec<_>>().join("\"…\"")
}

/// The same for all reasons of one kind.
pub(crate) fn kind_of(reason: &str) -> String {
    without_values(reason).chars().filter(|letter| letter.is_alphabetic()).collect()
}
