//! Whether to take in what the skills file holds, when nobody has asked for it.

use std::{collections::HashSet, path::Path};

use crate::{
    engine::Engine,
    store::to_bytes,
    types::{Invalid, OwnKey, Result, SkillsTable},
};

fn fingerprint(table: &SkillsTable) -> Vec<u8> {
    xxhash_rust::xxh3::xxh3_128(&to_bytes(table)).to_le_bytes().into()
}

fn is_noted(engine: &Engine, table: &SkillsTable) -> bool {
    engine.own_position(OwnKey::Skills) == Some(fingerprint(table))
}

/// False if the file is as it was when it was last taken in, so that a table sent since by other means stands.
/// A table that looks cut short is refused.
pub(crate) fn is_to_be_taken(engine: &Engine, table: &SkillsTable, path: &Path) -> Result<bool> {
    let current = engine.skills();
    // A new replica may have found that its topic began without one.
    if is_noted(engine, table) && !current.rows.is_empty() {
        return Ok(false);
    }
    let [old, new] = [&current, table].map(|table| table.rows.iter().map(|row| &row.item).collect::<HashSet<_>>());
    // The last row may itself be cut.
    let whole_rows = &table.rows[..table.rows.len().saturating_sub(1)];
    let is_a_beginning = table.rows.len() < current.rows.len()
        && current.rows.starts_with(whole_rows)
        && table.rows.last() != current.rows.last();
    let dropped = old.difference(&new).count();
    if is_a_beginning || 2 * dropped > old.len() {
        return Err(Invalid::SkillsTable.error(format!(
            "{path} drops {dropped} of {} items, and may be cut short; if that is meant, run `grainwise rebuild --skills {path}`",
            old.len(),
            path = path.display(),
        )));
    }
    Ok(true)
}

pub(crate) fn note_as_taken(engine: &Engine, table: &SkillsTable) -> Result<()> {
    if is_noted(engine, table) {
        return Ok(());
    }
    engine.set_own_position(OwnKey::Skills, &fingerprint(table))
}
