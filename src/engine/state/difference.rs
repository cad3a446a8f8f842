//! What a change of settings or of the skills table takes.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::settings::{StoredSettings, to_json};
use crate::{curriculum::Annotations, types::Annotation};

/// How new options differ from what a state remembers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Difference {
    /// The estimates have to be made again from the journal.
    pub needs_rebuild: bool,
    /// Each changed setting, as `name: old -> new`.
    pub settings: Vec<String>,
    /// Items new to the table, with no responses yet.
    pub added_items: Vec<String>,
    /// Items whose tags change.
    pub retagged_items: Vec<String>,
    /// Items gone from the table. Their responses stay, and count at `overall` or by their own tags.
    pub removed_items: Vec<String>,
    /// What differs in `requires`, `difficulty`, `guess` and `confidence`, as `column: item or skill`.
    #[serde(default)]
    pub annotations: Vec<String>,
    /// Nodes new to the table, as `level: node`.
    pub added_nodes: Vec<String>,
    /// Nodes gone from the table, as `level: node`.
    pub removed_nodes: Vec<String>,
}

impl Difference {
    /// Whether nothing differs.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 5;
        let lists = [
            ("items added", &self.added_items),
            ("items retagged", &self.retagged_items),
            ("items removed", &self.removed_items),
            ("annotations changed", &self.annotations),
            ("nodes added", &self.added_nodes),
            ("nodes removed", &self.removed_nodes),
        ];
        let mut parts = self.settings.clone();
        for (what, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
            let shown: Vec<_> = names.iter().take(SHOWN).map(|name| format!("{name:?}")).collect();
            let more = if names.len() > SHOWN { ", ..." } else { "" };
            parts.push(format!("{} {what} ({}{more})", names.len(), shown.join(", ")));
        }
        out.write_str(&if parts.is_empty() { "nothing differs".into() } else { parts.join("; ") })
    }
}

/// Each item's (level, node) pairs, and its original if it is a scaffold.
type Tagging<'a> = BTreeMap<&'a str, (BTreeSet<(&'a str, &'a str)>, Option<&'a str>)>;

fn changed_values(name: &str, old: &serde_json::Value, new: &serde_json::Value, changes: &mut Vec<String>) {
    match (old.as_object(), new.as_object()) {
        (Some(old_fields), Some(new_fields)) => {
            for field in old_fields.keys().chain(new_fields.keys()).collect::<BTreeSet<_>>() {
                changed_values(&format!("{name}.{field}"), &old[field], &new[field], changes);
            }
        }
        _ if old != new => changes.push(format!("{name}: {old} -> {new}")),
        _ => {}
    }
}

impl StoredSettings {
    /// `answered` holds the items that have responses.
    pub fn difference(&self, next: &Self, answered: &HashSet<&str>) -> Difference {
        let (old, new) = (self.tagging(), next.tagging());
        let mut difference = Difference::default();
        for (&item, tags) in &new {
            let touches_history = answered.contains(item) || tags.1.is_some_and(|original| answered.contains(original));
            match old.get(item) {
                None if !touches_history => difference.added_items.push(item.into()),
                before if before != Some(tags) => difference.retagged_items.push(item.into()),
                _ => {}
            }
        }
        difference.removed_items =
            old.keys().filter(|item| !new.contains_key(*item)).map(|&item| item.into()).collect();
        let nodes = |tagging: &Tagging| -> BTreeSet<String> {
            tagging.values().flat_map(|tags| &tags.0).map(|(level, node)| format!("{level}: {node}")).collect()
        };
        let (old_nodes, new_nodes) = (nodes(&old), nodes(&new));
        difference.added_nodes = new_nodes.difference(&old_nodes).cloned().collect();
        difference.removed_nodes = old_nodes.difference(&new_nodes).cloned().collect();
        let annotations = [self, next].map(|one| Annotations::of(&one.table, &one.levels).unwrap_or_default());
        let practised: HashSet<&str> =
            answered.iter().filter_map(|item| new.get(item)).flat_map(|tags| &tags.0).map(|&(_, node)| node).collect();
        let mut changes_learning = false;
        for (annotation, name) in annotations[0].differences(&annotations[1]) {
            difference.annotations.push(format!("{}: {name}", annotation.name()));
            changes_learning |= match annotation {
                Annotation::Requires => false,
                Annotation::Confidence => practised.contains(name),
                Annotation::Difficulty | Annotation::Guess => answered.contains(name),
            };
        }
        if self.levels != next.levels {
            difference.settings.push(format!("levels: {:?} -> {:?}", self.levels, next.levels));
        }
        changed_values(
            "model",
            &to_json(&self.settings.model),
            &to_json(&next.settings.model),
            &mut difference.settings,
        );
        changed_values(
            "mastery",
            &to_json(&self.settings.mastery),
            &to_json(&next.settings.mastery),
            &mut difference.settings,
        );
        difference.needs_rebuild = changes_learning
            || !(difference.settings.is_empty()
                && difference.retagged_items.is_empty()
                && difference.removed_items.is_empty());
        changed_values(
            "input",
            &to_json(&self.settings.input),
            &to_json(&next.settings.input),
            &mut difference.settings,
        );
        difference
    }

    fn tagging(&self) -> Tagging<'_> {
        let mut tagging = Tagging::new();
        for row in &self.table.rows {
            let (tags, original) = tagging.entry(&row.item).or_default();
            let cells = self.table.levels.iter().zip(&row.nodes);
            let used = cells.filter(|(level, node)| !node.is_empty() && self.levels.contains(level));
            tags.extend(used.map(|(level, node)| (level.as_str(), node.as_str())));
            *original = original.or(row.scaffold_of.as_deref());
        }
        tagging
    }
}
