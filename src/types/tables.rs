//! The tables that describe items, students and exams, as plain data.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{annotation::Annotation, response::Tag, table::Table};

/// Which nodes each item belongs to. An item with several skills has several rows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SkillsTable {
    /// The names of the level columns, without `overall`; and of any of `requires`, `difficulty`, `guess` and
    /// `confidence`, which are no levels unless [`Options::levels`](crate::Options::levels) names them.
    pub levels: Vec<String>,
    /// The rows.
    pub rows: Vec<SkillsRow>,
}

/// One item with one node on each level.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SkillsRow {
    /// The item.
    pub item: String,
    /// A cell for each of those columns; empty where the item has none.
    pub nodes: Vec<String>,
    /// The original question, if the item is one of its scaffolds.
    pub scaffold_of: Option<String>,
}

impl SkillsTable {
    /// Each level's name with its number of nodes, in the table's order.
    pub fn level_sizes(&self) -> Vec<(String, usize)> {
        self.column_sizes().into_iter().filter(|(name, _)| Annotation::named(name).is_none()).collect()
    }

    pub(crate) fn table(&self) -> Table<'_> {
        Table::of(&self.rows)
            .with("item", |row| &row.item)
            .with_each(&self.levels, |row, column| row.nodes.get(column))
            .with("scaffold_of", |row| row.scaffold_of.as_ref())
            .build()
    }

    /// A row may stop short.
    pub(crate) fn cell(&self, row: usize, column: usize) -> &str {
        self.rows[row].nodes.get(column).map_or("", String::as_str)
    }

    /// The same for every column that could be asked for as a level.
    pub(crate) fn column_sizes(&self) -> Vec<(String, usize)> {
        let size = |column: usize| {
            let nodes = self.rows.iter().filter_map(|row| row.nodes.get(column));
            nodes.filter(|node| !node.is_empty()).collect::<HashSet<_>>().len()
        };
        self.levels.iter().enumerate().map(|(column, level)| (level.clone(), size(column))).collect()
    }
}

/// One question of an exam.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExamItem {
    /// The item, seen in practice or not.
    pub item: String,
    /// Its nodes; optional for a known item.
    #[serde(default)]
    pub tags: Vec<Tag>,
    /// What a right answer is worth; 1 by default.
    #[serde(default = "one_point")]
    pub points: f64,
}

fn one_point() -> f64 {
    1.0
}

/// Students with their exam scores and attributes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StudentsTable {
    /// The names of the columns other than `student` and `score`.
    pub attributes: Vec<String>,
    /// One row for each student.
    pub rows: Vec<StudentsRow>,
}

/// One student of a [`StudentsTable`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StudentsRow {
    /// The student.
    pub student: String,
    /// Their real exam score, if known.
    pub score: Option<f64>,
    /// A value for each attribute; `None` where it is missing.
    pub values: Vec<Option<String>>,
}

/// A class and its students.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Class {
    /// The class.
    pub name: String,
    /// Its students, in the order given.
    pub students: Vec<String>,
}
