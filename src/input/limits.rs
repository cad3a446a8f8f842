//! The limits that every kind of file is held to.

use crate::config::InputSettings;

pub(super) const MAX_COLUMNS: usize = 4096;
/// A file's beginning is at least this long, so a shorter one is the whole file.
pub(super) const WHOLE_HEAD: usize = 100_000;
const ALWAYS_ALLOWED: u64 = 16 << 20;

pub(super) fn too_wide() -> String {
    format!("the line is over the limit of {MAX_COLUMNS} columns; remove unused ones")
}

pub(super) fn too_long(settings: &InputSettings) -> String {
    format!(
        "a row is over the limit of {} bytes; mend its line ends, or raise --max-line-bytes",
        settings.max_line_bytes
    )
}

/// How far some compressed bytes may expand.
pub(super) struct Allowance {
    max_bytes: u64,
    max_expansion: u64,
    size: u64,
}

impl Allowance {
    pub fn new(settings: &InputSettings, size: u64) -> Self {
        Self { max_bytes: settings.max_decompressed_bytes, max_expansion: settings.max_expansion, size }
    }

    pub fn check(&self, expanded: u64) -> Result<(), String> {
        let Self { max_bytes, max_expansion, size } = *self;
        let excess = if expanded > max_bytes {
            format!("{max_bytes} bytes; split it, or raise --max-decompressed-bytes")
        } else if expanded > ALWAYS_ALLOWED.max(size.saturating_mul(max_expansion)) {
            format!("{max_expansion} times its size; unpack it first, or raise --max-expansion")
        } else {
            return Ok(());
        };
        Err(format!("it expands past the limit of {excess}"))
    }

    /// Checks text that is being gathered whole, and keeps room for more of it.
    pub fn make_room(&self, text: &mut Vec<u8>) -> Result<(), String> {
        self.check(text.len() as u64)?;
        text.try_reserve(2 << 20).map_err(|_| "there is no memory for more rows; split the file".into())
    }
}
