//! Dividing students into groups, by the values of a column or by bands of it.

use std::collections::BTreeMap;

use crate::{
    input::number,
    types::{Invalid, Result, StudentsRow, StudentsTable},
};

/// The column of exam scores.
const SCORE: &str = "score";
/// The name of the group of all students.
pub(super) const EVERYONE: &str = "everyone";
const MISSING: &str = "(missing)";
/// Each group is fitted at every level, so a column of names must not pass for a grouping.
const MAX_GROUPS: usize = 500;

/// A column of the students table.
#[derive(Clone, Copy)]
pub(super) enum Column {
    Score,
    Attribute(usize),
}

impl Column {
    pub fn find(table: &StudentsTable, name: &str) -> Result<Self> {
        let wanted = name.trim().to_lowercase();
        let attribute = table.attributes.iter().position(|known| known.to_lowercase() == wanted).map(Self::Attribute);
        attribute.or((wanted == SCORE).then_some(Self::Score)).ok_or_else(|| {
            let known: Vec<_> = table.attributes.iter().map(String::as_str).chain([SCORE]).collect();
            Invalid::StudentsTable.error(format!("the students table has no column {name:?}; choose among {known:?}"))
        })
    }

    pub fn name(self, table: &StudentsTable) -> &str {
        match self {
            Self::Score => SCORE,
            Self::Attribute(index) => &table.attributes[index],
        }
    }

    pub fn cell(self, row: Option<&StudentsRow>) -> Option<String> {
        match self {
            Self::Score => row?.score.map(|score| score.to_string()),
            Self::Attribute(index) => row?.values.get(index)?.clone(),
        }
    }
}

/// Some of a study's students.
pub(super) struct Members {
    /// Empty for everyone.
    pub column: String,
    pub name: String,
    /// Indices into the study's students, in order.
    pub indices: Vec<usize>,
}

/// The groups that `COLUMN` or `COLUMN=CUT,CUT...` makes of the students whose rows these are.
pub(super) fn divide(table: &StudentsTable, rows: &[Option<&StudentsRow>], request: &str) -> Result<Vec<Members>> {
    let (column, cuts) = match (Column::find(table, request), request.rsplit_once('=')) {
        (Err(_), Some((name, cuts))) => (Column::find(table, name)?, Some(cuts)),
        (column, _) => (column?, None),
    };
    let name = column.name(table);
    let cells: Vec<_> = rows.iter().map(|&row| column.cell(row)).collect();
    let labels = match (cuts, column) {
        (None, Column::Attribute(_)) => cells.into_iter().map(|cell| cell.map(|text| (rank(&text), text))).collect(),
        _ => bands(name, &cells, cuts)?,
    };
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for (index, label) in labels.into_iter().enumerate() {
        groups.entry(label.unwrap_or_else(|| (i64::MAX, MISSING.into()))).or_default().push(index);
    }
    if groups.len() > MAX_GROUPS {
        let count = groups.len();
        return Err(Invalid::StudentsTable.error(format!(
            "{name:?} makes {count} groups, and the limit is {MAX_GROUPS}; \
             group by another column, or by bands, as in {name}=10,20"
        )));
    }
    Ok(groups.into_iter().map(|((_, label), indices)| Members { column: name.into(), name: label, indices }).collect())
}

/// Whole numbers sort by value, before other labels.
fn rank(label: &str) -> i64 {
    label.parse().unwrap_or(i64::MAX - 1)
}

/// Each cell's band, with its rank. Without `cuts`, the bands are thirds.
fn bands(column: &str, cells: &[Option<String>], cuts: Option<&str>) -> Result<Vec<Option<(i64, String)>>> {
    let number = |text: &str| {
        number(text.trim()).ok_or_else(|| {
            Invalid::StudentsTable.error(format!("bands of {column:?} need numbers, and {text:?} is not one"))
        })
    };
    let values = cells.iter().map(|cell| cell.as_deref().map(number).transpose()).collect::<Result<Vec<_>>>()?;
    let mut known: Vec<f64> = values.iter().flatten().copied().collect();
    known.sort_unstable_by(f64::total_cmp);
    let mut cuts: Vec<f64> = match cuts {
        _ if known.is_empty() => {
            return Err(
                Invalid::StudentsTable.error(format!("no student has a value of {column:?}; group by another column"))
            );
        }
        Some(cuts) => cuts.split(',').map(number).collect::<Result<_>>()?,
        None => vec![known[known.len() / 3], known[2 * known.len() / 3]],
    };
    cuts.sort_unstable_by(f64::total_cmp);
    cuts.dedup();
    let band = |value: f64| {
        let band = cuts.partition_point(|&cut| cut <= value);
        let label = match (band.checked_sub(1).map(|below| cuts[below]), cuts.get(band)) {
            (Some(from), Some(to)) => format!("{from} to under {to}"),
            (Some(from), None) => format!("{from} and over"),
            (None, _) => format!("under {}", cuts[0]),
        };
        (band as i64, label)
    };
    Ok(values.into_iter().map(|value| value.map(band)).collect())
}
