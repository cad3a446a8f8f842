//! What the text of a cell means. Each error gives the cause and the remedy.

use crate::types::{NODE_SEPARATOR, check_name, shown};

pub(super) const UNDECODABLE: &str =
    "is not valid text; save the file as UTF-8, or name its encoding, as in --encoding windows-1252";

/// Whether a cell is empty, or is what R, pandas, SQL, SAS or a spreadsheet writes for no value.
#[inline]
pub(super) fn is_missing(cell: &str) -> bool {
    matches!(cell, "" | "." | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "NaN" | "nan" | "NaT" | "NULL" | "null" | "\\N")
}

/// Checks a name that will be stored. In a `damaged` file U+FFFD stands for lost bytes, so two names could merge.
pub(super) fn check_text(field: &str, name: &str, max_bytes: usize, damaged: bool) -> Result<(), String> {
    if damaged && name.contains('\u{fffd}') {
        return Err(format!("`{field}` {} {UNDECODABLE}", shown(name)));
    }
    check_name(field, name, max_bytes)
}

/// The nodes named in one cell.
pub(super) fn nodes(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(NODE_SEPARATOR).map(str::trim).filter(|node| !is_missing(node))
}

/// A finite number with a decimal point or comma, and perhaps thousands in groups. `1,234` is none, since its comma
/// could be either.
pub(crate) fn number(cell: &str) -> Option<f64> {
    cell.parse().ok().or_else(|| local_number(&cell.replace('\u{2212}', "-"))).filter(|value: &f64| value.is_finite())
}

fn local_number(cell: &str) -> Option<f64> {
    let (whole, fraction) = cell.rsplit_once([',', '.']).unwrap_or((cell, "0"));
    if !whole.ends_with(|letter: char| letter.is_ascii_digit()) {
        return None;
    }
    let mark = cell[whole.len()..].chars().next();
    let groups: Vec<&str> = whole.split([',', '.', ' ', '\u{a0}', '\u{202f}']).collect();
    let leading = groups[0].trim_start_matches('-');
    let may_be_thousands =
        mark == Some(',') && fraction.len() == 3 && groups.len() == 1 && leading != "0" && leading.len() <= 3;
    if may_be_thousands
        || groups[1..].iter().any(|group| group.len() != 3)
        || mark.is_some_and(|mark| whole.contains(mark))
    {
        return None;
    }
    format!("{}.{fraction}", groups.concat()).parse().ok()
}

pub(super) fn word(cell: &str) -> Option<bool> {
    let among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    if among(&["true", "yes", "correct", "right", "t", "y"]) {
        Some(true)
    } else {
        among(&["false", "no", "incorrect", "wrong", "f", "n"]).then_some(false)
    }
}

/// Whether help came first: a truth value, or a count of hints.
pub(super) fn hinted(cell: &str) -> Result<bool, String> {
    let counted = || number(cell).filter(|&hints| hints >= 0.0).map(|hints| hints > 0.0);
    (is_missing(cell).then_some(false).or_else(|| word(cell)).or_else(counted))
        .ok_or_else(|| format!("`hinted` is {}; write 1 if help came before the answer, and else 0, or leave the column out with --column hinted=", shown(cell)))
}

/// An id or a choice without the `.0` that pandas and some releases of ASSISTments give to whole numbers.
pub(super) fn whole(cell: &str) -> &str {
    cell.strip_suffix(".0").unwrap_or(cell)
}

/// A whole number from 0, which a spreadsheet or pandas may have written as `7.0`.
pub(super) fn count(field: &str, cell: &str) -> Result<u64, String> {
    let rounded = || number(cell).filter(|value| *value >= 0.0 && value.fract() == 0.0).map(|value| value as u64);
    (cell.parse().ok().or_else(rounded))
        .ok_or_else(|| format!("`{field}` is {}; write a whole number, such as 1", shown(cell)))
}
