//! The settings and skills table that a state remembers, and what changing them takes.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::entry::{from_bytes, to_bytes, undecodable};
use crate::{
    Error, InputSettings, MasterySettings, ModelSettings, Preset, Result, SkillsTable, StoreSettings, Time,
    curriculum::{check_table, choose_levels},
    source::Reader,
};

/// How to open an engine. A state keeps what it was last given for each part left at its default here.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    /// Which nodes each item belongs to.
    pub skills: Option<SkillsTable>,
    /// The levels to run, coarsest first. By default, all of the table's, ordered by size.
    pub levels: Vec<String>,
    /// The model's settings.
    pub model: Option<ModelSettings>,
    /// The model's priors, in place of those in `model` or remembered.
    pub preset: Option<Preset>,
    /// When a node counts as mastered.
    pub mastery: Option<MasterySettings>,
    /// How responses are read.
    pub input: Option<InputSettings>,
    /// Memory and checkpoints. These are not remembered.
    pub store: StoreSettings,
}

impl Options {
    /// Default options with a skills table.
    pub fn with_skills(skills: SkillsTable) -> Self {
        Self { skills: Some(skills), ..Self::default() }
    }
}

/// The settings that a state remembers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The model's settings.
    pub model: ModelSettings,
    /// When a node counts as mastered.
    pub mastery: MasterySettings,
    /// How responses are read.
    pub input: InputSettings,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct StoredSettings {
    pub settings: Settings,
    /// Coarsest first, without `overall`.
    pub levels: Vec<String>,
    /// The levels were asked for by name, so a table's other columns do not become levels.
    pub picked: bool,
    pub table: SkillsTable,
}

impl StoredSettings {
    /// Settings are stored as JSON, so that one added later takes its default.
    pub fn to_bytes(&self) -> Vec<u8> {
        to_bytes(&(json(&self.settings).to_string(), &self.levels, self.picked, &self.table))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (settings, levels, picked, table) = from_bytes(bytes)?;
        Ok(Self { settings: stored_settings(settings).map_err(undecodable)?, levels, picked, table })
    }

    /// The levels that were asked for by name, which are also the columns that carry a response's own tags.
    pub fn picked_levels(&self) -> &[String] {
        if self.picked { &self.levels } else { &[] }
    }

    pub fn reader(&self) -> Reader {
        Reader::new(&self.settings.input, self.picked_levels(), Time::now())
    }

    /// This plan with whatever `options` give.
    pub fn revised(&self, options: &Options) -> Result<Self> {
        let model = options.model.as_ref().unwrap_or(&self.settings.model).clone();
        let settings = Settings {
            model: ModelSettings { preset: options.preset.unwrap_or(model.preset), ..model },
            mastery: options.mastery.as_ref().unwrap_or(&self.settings.mastery).clone(),
            input: options.input.as_ref().unwrap_or(&self.settings.input).clone(),
        };
        settings.model.check()?;
        settings.mastery.check()?;
        settings.input.check()?;
        options.skills.iter().try_for_each(check_table)?;
        let table = options.skills.as_ref().unwrap_or(&self.table).clone();
        if table.rows.is_empty() && !self.table.rows.is_empty() {
            return Err(Error::Input(
                "the skills table has no rows, and would untag every item; check the file".into(),
            ));
        }
        let picked = self.picked || !options.levels.is_empty();
        let levels = if !options.levels.is_empty() {
            choose_levels(table.level_sizes(), &options.levels)?
        } else if options.skills.is_none() || table.levels.is_empty() {
            self.levels.clone()
        } else if picked {
            choose_levels(table.level_sizes(), &self.levels)?
        } else {
            // The order is settled once: a level that outgrows another keeps its place.
            let offered = choose_levels(table.level_sizes(), &[])?;
            let same = offered.iter().collect::<BTreeSet<_>>() == self.levels.iter().collect();
            if same { self.levels.clone() } else { offered }
        };
        Ok(Self { settings, levels, picked, table })
    }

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
        if self.levels != next.levels {
            difference.settings.push(format!("levels: {:?} -> {:?}", self.levels, next.levels));
        }
        changed_values("model", &json(&self.settings.model), &json(&next.settings.model), &mut difference.settings);
        changed_values(
            "mastery",
            &json(&self.settings.mastery),
            &json(&next.settings.mastery),
            &mut difference.settings,
        );
        difference.needs_rebuild = !(difference.settings.is_empty()
            && difference.retagged_items.is_empty()
            && difference.removed_items.is_empty());
        changed_values("input", &json(&self.settings.input), &json(&next.settings.input), &mut difference.settings);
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

/// Settings from before `confidence` hold the defaults of their time as if they had been chosen.
fn stored_settings(json: &str) -> serde_json::Result<Settings> {
    let (mut settings, now) = (serde_json::from_str::<serde_json::Value>(json)?, ModelSettings::default());
    if settings["mastery"].get("confidence").is_none() {
        for (name, then, now) in [("hazard", 0.001, now.hazard), ("switch_odds", 3.0, now.switch_odds)] {
            if settings["model"][name] == then {
                settings["model"][name] = now.into();
            }
        }
    }
    serde_json::from_value(settings)
}

/// Each item's (level, node) pairs, and its original if it is a scaffold.
type Tagging<'a> = BTreeMap<&'a str, (BTreeSet<(&'a str, &'a str)>, Option<&'a str>)>;

fn json(settings: &impl Serialize) -> serde_json::Value {
    // By way of text, so that an f32 reads as it was written.
    serde_json::to_string(settings).and_then(|text| serde_json::from_str(&text)).expect("settings are plain data")
}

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

/// How new options differ from what a state remembers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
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
