//! Finding and reading the columns in which authors say what they know.

use super::{
    delimited::Cells,
    header::Header,
    values::{self, check_text, is_missing},
};
use crate::types::{Annotation, MAX_NAME_BYTES, NODE_SEPARATOR, tidy, unguard};

pub(super) struct AnnotationColumn {
    pub annotation: Annotation,
    columns: Vec<usize>,
}

impl AnnotationColumn {
    /// One that is `wanted` as a level is none, nor is one whose cells are mostly something else.
    pub fn all_in(header: &mut Header, wanted: &[String]) -> Vec<Self> {
        let found = |annotation: Annotation| {
            let columns = header.clone().field_columns(annotation.name());
            let first = *columns.first()?;
            let cells: Vec<&str> = header.cells(first).filter(|cell| !is_missing(cell)).collect();
            let readable = cells.iter().filter(|cell| value(annotation, cell).is_ok()).count();
            let is_level = wanted.iter().any(|level| level.eq_ignore_ascii_case(&header.names[first]));
            let is_meant = annotation == Annotation::Requires
                || header.is_mapped(annotation.name())
                || 2 * readable >= cells.len();
            (is_meant && !is_level && !header.is_used(first))
                .then(|| Self { annotation, columns: header.field_columns(annotation.name()) })
        };
        Annotation::ALL.into_iter().filter_map(found).collect()
    }

    /// The cell as a skills table holds it.
    pub fn read(&self, cells: Cells) -> Result<String, String> {
        let mut filled = self.columns.iter().map(|&column| cells.get(column)).filter(|cell| !is_missing(cell));
        if self.annotation != Annotation::Requires {
            return filled.next().map_or(Ok(String::new()), |cell| value(self.annotation, cell));
        }
        let names: Vec<_> = filled.flat_map(|cell| cell.lines()).map(|line| tidy(unguard(line))).collect();
        let cell = names.join(NODE_SEPARATOR);
        if cell.is_empty() { Ok(cell) } else { check_text("requires", &cell, MAX_NAME_BYTES, false).map(|()| cell) }
    }
}

/// A number in its plain spelling, where it may be written `0,25`, `25%` or `1/4`; or a word as it is.
fn value(annotation: Annotation, cell: &str) -> Result<String, String> {
    let (cell, number) = (unguard(cell), |text: &str| values::number(text.trim()));
    let share = || Some(number(cell.strip_suffix('%')?)? / 100.0);
    let fraction = || cell.split_once('/').and_then(|(part, whole)| Some(number(part)? / number(whole)?));
    let plain =
        number(cell).or_else(share).or_else(fraction).map_or(cell.to_owned(), |value| (value as f32).to_string());
    annotation.value(&plain).map(|_| plain)
}
