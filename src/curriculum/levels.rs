//! Choosing the levels to run, and checking the table that offers them.

use std::collections::{BTreeMap, HashSet};

use super::{
    annotations::Annotations,
    nodes::{MAX_LEVELS, OVERALL},
};
use crate::types::{Invalid, MAX_NAME_BYTES, MAX_SKILLS_PER_ITEM, Result, SkillsTable, TaskName, check_name};

/// The levels that tasks' own tags speak of, with their numbers of nodes.
pub(crate) fn tag_level_sizes<'a>(task_keys: impl Iterator<Item = &'a str>) -> Vec<(String, usize)> {
    let mut levels = BTreeMap::<&str, HashSet<&str>>::new();
    for (level, node) in task_keys.flat_map(|key| TaskName::from_key(key).tags) {
        levels.entry(level).or_default().insert(node);
    }
    levels.into_iter().map(|(level, nodes)| (level.to_owned(), nodes.len())).collect()
}

/// The levels to run, coarsest first and without `overall`: `wanted` as given, or else all that are offered, by size.
pub(crate) fn choose_levels(mut offered: Vec<(String, usize)>, wanted: &[String]) -> Result<Vec<String>> {
    offered.retain(|(name, _)| !name.eq_ignore_ascii_case(OVERALL));
    offered.sort_by_key(|&(_, size)| size);
    let listing =
        || offered.iter().map(|(name, size)| format!("{name:?} ({size} nodes)")).collect::<Vec<_>>().join(", ");
    let mut levels = Vec::new();
    for name in wanted.iter().filter(|name| !name.eq_ignore_ascii_case(OVERALL)) {
        let level = match offered.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some((known, _)) => known,
            None if offered.is_empty() => name,
            None => {
                return Err(Invalid::UnknownLevel(name.clone())
                    .error(format!("there is no level {name:?}; choose among {}", listing())));
            }
        };
        if levels.contains(level) {
            return Err(Invalid::setting("levels").error(format!("the level {name:?} is named twice; name each once")));
        }
        levels.push(level.clone());
    }
    if wanted.is_empty() {
        levels = offered.iter().filter(|&&(_, size)| size > 0).map(|(name, _)| name.clone()).collect();
    }
    if levels.len() >= MAX_LEVELS {
        let (most, found) = (MAX_LEVELS - 1, listing());
        return Err(Invalid::setting("levels")
            .error(format!("at most {most} levels can run; choose with --levels among {found}")));
    }
    Ok(levels)
}

/// Refuses a table with a name that cannot be stored, or an item with more skills than the limit.
pub(crate) fn check_table(table: &SkillsTable) -> Result<()> {
    let mut row_counts = hashbrown::HashMap::<_, usize>::with_capacity(table.rows.len());
    for row in &table.rows {
        *row_counts.entry(&row.item).or_default() += 1;
    }
    let (mut nodes, mut counts) = (hashbrown::HashSet::new(), hashbrown::HashMap::<_, usize>::new());
    for row in &table.rows {
        let may_have_too_many = row_counts[&row.item] > MAX_SKILLS_PER_ITEM;
        check_name("item", &row.item, MAX_NAME_BYTES).map_err(|reason| Invalid::SkillsTable.error(reason))?;
        for (level, node) in table.levels.iter().zip(&row.nodes).filter(|(_, node)| !node.is_empty()) {
            check_name(level, node, MAX_NAME_BYTES).map_err(|reason| Invalid::SkillsTable.error(reason))?;
            if !may_have_too_many {
                continue;
            }
            let count = counts.entry((&row.item, level)).or_default();
            *count += usize::from(nodes.insert((&row.item, level, node)));
            if *count > MAX_SKILLS_PER_ITEM {
                return Err(Invalid::SkillsTable.error(format!(
                    "item {:?} has more than {MAX_SKILLS_PER_ITEM} nodes of {level:?}; tag it with fewer",
                    row.item
                )));
            }
        }
    }
    Ok(())
}

/// Refuses the annotations of a table that is read before its levels are settled. A wrong choice of those is told later.
pub(crate) fn check_annotations(table: &SkillsTable, wanted: &[String]) -> Result<()> {
    let offered = if wanted.is_empty() { table.level_sizes() } else { table.column_sizes() };
    choose_levels(offered, wanted).map_or(Ok(()), |levels| Annotations::of(table, &levels).map(drop))
}
