//! Where neither a table nor a setting names the levels, they are those that responses' own tags speak of.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashSet;

use super::rewriter::Rewriter;
use crate::{
    curriculum::{MAX_LEVELS, OVERALL, choose_levels},
    engine::{
        state::{Catalog, StoredSettings},
        write::Core,
    },
    types::{Result, Tag, TaskName},
};

/// Makes the levels what they would be had these tasks come with the first, rebuilding if they differ.
pub(crate) fn adopt_levels<'a>(core: &Core, task_keys: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
    if revised_levels(&core.state.read().catalog, task_keys.clone())?.is_none() {
        return Ok(());
    }
    let rewriter = Rewriter::wait(core)?;
    let state = core.state.read();
    let Some(levels) = revised_levels(&state.catalog, task_keys)? else { return Ok(()) };
    let stored = StoredSettings { levels, ..state.catalog.stored.clone() };
    drop(state);
    rewriter.rebuild_under(&stored)
}

/// The tasks that would bring more levels than can run, taken in order.
pub(crate) fn with_too_many_levels<'a>(
    catalog: &Catalog,
    task_keys: impl Iterator<Item = &'a str>,
) -> HashSet<&'a str> {
    let mut levels: BTreeSet<String> = catalog.stored.levels.iter().map(|level| level.to_ascii_lowercase()).collect();
    let is_refused = |key: &&str| {
        let mut with = levels.clone();
        with.extend(
            TaskName::from_key(key)
                .tags
                .iter()
                .map(|(level, _)| level.to_ascii_lowercase())
                .filter(|level| level != OVERALL),
        );
        (with.len() < MAX_LEVELS).then(|| levels = with).is_none()
    };
    task_keys.filter(is_refused).collect()
}

/// Whether these tasks could change the levels.
pub(crate) fn brings_nodes<'a>(catalog: &Catalog, task_keys: impl Iterator<Item = &'a str>) -> bool {
    !new_nodes(catalog, task_keys).is_empty()
}

/// By the level in lower case: its name, and the nodes that it lacks. There are none where the levels are settled.
fn new_nodes<'a, 'k: 'a>(
    catalog: &'a Catalog,
    task_keys: impl Iterator<Item = &'k str>,
) -> BTreeMap<String, (&'a str, BTreeSet<&'a str>)> {
    let (Catalog { stored, curriculum, .. }, mut new_nodes) = (catalog, BTreeMap::new());
    if stored.picked || !stored.table.levels.is_empty() {
        return new_nodes;
    }
    for key in task_keys.filter(|key| key.contains('\0') && catalog.task_keys.find(key).is_none()) {
        let tags = TaskName::from_key(key).tags;
        // By itself, `skill` stands for the finest level, whatever that is called.
        let is_alone = tags.iter().all(|&(level, _)| level == Tag::SKILL);
        for (level, node) in tags {
            let depth = if is_alone { curriculum.tag_depth(level) } else { curriculum.depth_of(level) };
            if depth.is_none_or(|depth| curriculum.find_node(depth, node).is_none()) {
                let name = depth.map_or(level, |depth| curriculum.level_name(depth));
                new_nodes.entry(name.to_ascii_lowercase()).or_insert((name, BTreeSet::new())).1.insert(node);
            }
        }
    }
    new_nodes
}

pub(crate) fn revised_levels<'a>(
    catalog: &Catalog,
    task_keys: impl Iterator<Item = &'a str>,
) -> Result<Option<Vec<String>>> {
    let (Catalog { stored, curriculum, .. }, new_nodes) = (catalog, new_nodes(catalog, task_keys));
    if new_nodes.is_empty() {
        return Ok(None);
    }
    let mut sizes: BTreeMap<&str, usize> = new_nodes.into_values().map(|(name, nodes)| (name, nodes.len())).collect();
    for depth in 1..=curriculum.finest() {
        *sizes.entry(curriculum.level_name(depth)).or_default() += curriculum.nodes_at(depth).len();
    }
    let mut sizes: Vec<_> = sizes.into_iter().map(|(name, size)| (name.to_owned(), size)).collect();
    // Among levels of one size, `skill` is the finest.
    sizes.sort_by_key(|(level, _)| level == Tag::SKILL);
    let levels = choose_levels(sizes, &[])?;
    Ok((levels != stored.levels).then_some(levels))
}
