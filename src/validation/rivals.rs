//! Rival models of the skills, each of which sees nothing of the others.

use std::convert::Infallible;

use crate::{
    curriculum::{OVERALL, tag_level_sizes},
    types::{Batch, Invalid, Log, NODE_SEPARATOR, Result, SkillsRow, SkillsTable, TaskName, shown},
};

pub(crate) struct Rival {
    pub name: String,
    pub(super) table: Option<SkillsTable>,
    /// None for all of the table's.
    pub(super) levels: Vec<String>,
}

impl Rival {
    /// A table of its own, with all its levels.
    pub fn of_table(name: String, table: SkillsTable) -> Self {
        Self { name, table: Some(table), levels: Vec::new() }
    }

    /// What any model should beat: students and items, with no skills.
    pub(super) fn without_skills() -> Self {
        Self { name: OVERALL.into(), table: None, levels: vec![OVERALL.into()] }
    }

    /// One for each of the `wanted` columns of a table and of the logs' own tags, or else for all of them.
    pub fn of_columns(table: Option<&SkillsTable>, logs: &[Log], wanted: &[String]) -> Result<Vec<Self>> {
        let of_table = table.map(if wanted.is_empty() { SkillsTable::level_sizes } else { SkillsTable::column_sizes });
        let is_offered = |offered: &[String], name: &str| {
            offered.iter().map(String::as_str).chain([OVERALL]).any(|known| known.eq_ignore_ascii_case(name))
        };
        let mut offered = Vec::new();
        for (name, size) in of_table.into_iter().flatten().chain(tag_level_sizes(Log::task_keys(logs))) {
            if size > 0 && !is_offered(&offered, &name) {
                offered.push(name);
            }
        }
        let is_wanted =
            |name: &&String| wanted.is_empty() || wanted.iter().any(|level| level.eq_ignore_ascii_case(name));
        if let Some(unknown) = wanted.iter().find(|name| !is_offered(&offered, name)) {
            let listing = offered.iter().map(|name| shown(name)).collect::<Vec<_>>().join(", ");
            let remedy = if offered.is_empty() { "give --skills".into() } else { format!("choose among {listing}") };
            return Err(Invalid::UnknownLevel(unknown.clone())
                .error(format!("there is no column of skills {}; {remedy}", shown(unknown))));
        }
        let rival = |name: &String| Self {
            name: name.clone(),
            table: table.map(|table| only_column(table, name)),
            levels: vec![name.clone()],
        };
        Ok(offered.iter().filter(is_wanted).map(rival).collect())
    }

    /// Leaves a log only the tags of this model's column.
    pub(super) fn retag(&self, log: &Log, batch: &mut Batch) {
        let is_listed = self
            .table
            .as_ref()
            .is_some_and(|table| table.rows.iter().any(|row| row.nodes.iter().any(|node| !node.is_empty())));
        let Ok(()) = batch.rename_tasks(|mut task| {
            task.tags.retain(|(level, _)| self.levels.iter().any(|own| own.eq_ignore_ascii_case(level)));
            if !log.items_are_skills || is_listed {
                return Ok::<_, Infallible>(task.key());
            }
            // Items that are named for one model's skills would hand that model to all.
            let item = task.tags.iter().map(|&(_, node)| node).collect::<Vec<_>>().join(NODE_SEPARATOR);
            Ok(TaskName { item: if item.is_empty() { OVERALL } else { &item }, ..task }.key())
        });
    }
}

/// What authors say of skills goes too, since it is about one model's.
fn only_column(table: &SkillsTable, name: &str) -> SkillsTable {
    let column = table.levels.iter().position(|level| level == name);
    let row = |(place, row): (usize, &SkillsRow)| SkillsRow {
        item: row.item.clone(),
        nodes: vec![column.map_or("", |column| table.cell(place, column)).into()],
        scaffold_of: row.scaffold_of.clone(),
    };
    SkillsTable { levels: vec![name.into()], rows: table.rows.iter().enumerate().map(row).collect() }
}
