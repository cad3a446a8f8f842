//! The settings and skills table that a state remembers, and what changing them takes.

use std::{collections::BTreeSet, ops::Range};

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::{
    config::{InputSettings, MasterySettings, ModelSettings, Preset, StoreSettings},
    curriculum::{Annotations, check_table, choose_levels},
    input::Reader,
    store::{from_bytes, to_bytes, undecodable},
    types::{Invalid, Result, SkillsRow, SkillsTable, Time},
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
    /// Options under which a state keeps its own settings.
    pub(crate) fn with_store(store: &StoreSettings) -> Self {
        Self { store: store.clone(), ..Self::default() }
    }

    /// Without what is for this process alone.
    pub(crate) fn remembered(&self) -> Box<Self> {
        Box::new(Self { store: StoreSettings::default(), ..self.clone() })
    }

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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredSettings {
    pub settings: Settings,
    /// Coarsest first, without `overall`.
    pub levels: Vec<String>,
    /// The levels were asked for by name, so a table's other columns do not become levels.
    pub picked: bool,
    pub table: SkillsTable,
}

#[derive(Serialize, Deserialize)]
enum Rows {
    Kept(Range<usize>),
    New(SkillsRow),
}

impl StoredSettings {
    /// Settings are stored as JSON, so that one added later takes its default.
    pub fn to_bytes(&self) -> Vec<u8> {
        to_bytes(&(to_json(&self.settings).to_string(), &self.levels, self.picked, &self.table))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (settings, levels, picked, table) = from_bytes(bytes)?;
        Ok(Self { settings: stored_settings(settings).map_err(undecodable)?, levels, picked, table })
    }

    /// `next` in few bytes, for a reader who has these.
    pub fn edit_to(&self, next: &Self) -> Vec<u8> {
        let old = &self.table.rows;
        let places: HashMap<&SkillsRow, usize> = old.iter().zip(0..).collect();
        let mut runs = Vec::new();
        for row in &next.table.rows {
            match (runs.last_mut(), places.get(row)) {
                (Some(Rows::Kept(kept)), _) if old.get(kept.end) == Some(row) => kept.end += 1,
                (_, Some(&place)) => runs.push(Rows::Kept(place..place + 1)),
                (_, None) => runs.push(Rows::New(row.clone())),
            }
        }
        let table = SkillsTable { levels: next.table.levels.clone(), rows: Vec::new() };
        let bare = Self { settings: next.settings.clone(), levels: next.levels.clone(), picked: next.picked, table };
        to_bytes(&(bare.to_bytes(), runs))
    }

    pub fn edited(&self, edit: &[u8]) -> Result<Self> {
        let (bare, runs): (&[u8], Vec<Rows>) = from_bytes(edit)?;
        let mut next = Self::from_bytes(bare)?;
        for run in runs {
            match run {
                // After a repair, the table that it was told against may be missing.
                Rows::Kept(kept) => next.table.rows.extend_from_slice(self.table.rows.get(kept).unwrap_or_default()),
                Rows::New(row) => next.table.rows.push(row),
            }
        }
        Ok(next)
    }

    /// The levels that were asked for by name, which are also the columns that carry a response's own tags.
    pub fn picked_levels(&self) -> &[String] {
        if self.picked { &self.levels } else { &[] }
    }

    pub fn reader(&self) -> Reader {
        Reader::new(&self.settings.input, self.picked_levels(), Time::now())
    }

    /// For those that another process has sent.
    pub fn check(&self) -> Result<()> {
        self.revised(&Options::with_skills(self.table.clone()))?;
        choose_levels(Vec::new(), &self.levels)?;
        Annotations::of(&self.table, &self.levels).map(drop)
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
            return Err(
                Invalid::SkillsTable.error("the skills table has no rows, and would untag every item; check the file")
            );
        }
        let picked = self.picked || !options.levels.is_empty();
        let levels = if !options.levels.is_empty() {
            choose_levels(table.column_sizes(), &options.levels)?
        } else if options.skills.is_none() || table.levels.is_empty() {
            self.levels.clone()
        } else if picked {
            choose_levels(table.column_sizes(), &self.levels)?
        } else {
            // The order is settled once: a level that outgrows another keeps its place.
            let offered = choose_levels(table.level_sizes(), &[])?;
            let same = offered.iter().collect::<BTreeSet<_>>() == self.levels.iter().collect();
            if same { self.levels.clone() } else { offered }
        };
        if options.skills.is_some() || levels != self.levels {
            Annotations::of(&table, &levels)?;
        }
        Ok(Self { settings, levels, picked, table })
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

pub(super) fn to_json(settings: &impl Serialize) -> serde_json::Value {
    // By way of text, so that an f32 reads as it was written.
    serde_json::to_string(settings).and_then(|text| serde_json::from_str(&text)).expect("settings are plain data")
}
