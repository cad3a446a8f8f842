//! What can go wrong, in words that name the cause.

use std::{fmt, io, path::Path};

use serde::{Deserialize, Serialize};

use super::text::printable;

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument, setting or file cannot be used as it is. Nothing was changed.
    #[error("{0}")]
    Input(String),
    /// A file was refused whole because of these rows. Nothing was changed.
    #[error("{}", list_bad_rows(.0))]
    BadRows(Vec<BadRow>),
    /// The student, response or item asked for does not exist.
    #[error("{0}")]
    NotFound(String),
    /// History was rewritten after this cursor of the change feed was issued.
    #[error("the cursor is from another epoch of the change feed; read the students again, then follow a new cursor")]
    StaleCursor,
    /// Another process has the state directory open.
    #[error("{0} is in use by another grainwise process; stop that one, or choose another state directory")]
    Locked(String),
    /// Stored data is damaged, or in a format that this release does not know.
    #[error("{0}")]
    Storage(String),
    /// The stored estimates cannot be trusted. The engine rebuilds them from the journal when it meets this.
    #[error("the stored estimates are damaged: {0}")]
    Damaged(String),
    /// A write failed earlier, or the daemon has stopped. Reads still work, and the next start recovers.
    #[error("not accepting responses: {0}")]
    Halted(String),
    /// The daemon's queue is full. Nothing was changed; try again shortly.
    #[error("the queue of responses is full; try again shortly")]
    Busy,
    /// The operating system refused something.
    #[error("{action}: {source}")]
    Io {
        /// What was being done.
        action: String,
        /// The system's answer.
        source: io::Error,
    },
}

impl Error {
    /// Whether the caller's input, rather than the machine or the stored data, is at fault.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Input(_) | Self::BadRows(_) | Self::NotFound(_) | Self::StaleCursor)
    }

    /// For `map_err`: `Error::io("write", path)` reads "cannot write PATH: cause".
    pub(crate) fn io(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action: format!("cannot {verb} {}", path.display()), source }
    }
}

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
}

impl fmt::Display for BadRow {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}: {}", self.file.escape_debug(), self.line, self.reason)
    }
}

fn list_bad_rows(rows: &[BadRow]) -> String {
    const SHOWN: usize = 20;
    let mut lines: Vec<String> = rows.iter().take(SHOWN).map(BadRow::to_string).collect();
    if rows.len() > SHOWN {
        lines.push(format!("and {} more bad rows", rows.len() - SHOWN));
    }
    lines.join("\n")
}

/// Refuses a whole file, at a line if one is at fault.
pub(crate) fn refusal(name: &str, line: Option<u64>, reason: impl std::fmt::Display) -> Error {
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    Error::Input(format!("{}{line}: {reason}", printable(name)))
}
