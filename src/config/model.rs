//! Settings of the live model.

use serde::{Deserialize, Deserializer, Serialize, de::Error as _};

use crate::types::{Invalid, Result, Time};

/// A named set of priors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Preset {
    /// Item difficulties, practice, forgetting, and each student's own effects on nodes.
    #[default]
    Default,
    /// Feng and Beck's model: an intercept and a monthly slope for each node and each student.
    Paper,
}

/// The `[model]` table of the configuration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// Which priors to run.
    pub preset: Preset,
    /// Whether a right answer to an original question also counts for its scaffolds. On under the paper preset.
    pub scaffold_compensation: Option<bool>,
    /// Whether a wrong answer counts against the student's weakest skill alone. On under the paper preset.
    pub credit_blame: Option<bool>,
    /// Where the paper preset counts months from; by default the 1 September before a student's first response.
    #[serde(deserialize_with = "text_or_toml_date")]
    pub year_start: Option<Time>,
    /// How many times as probable as a student's level another must be for a switch.
    pub switch_odds: f64,
    /// The chance, at each response, that the level which fits a student has changed.
    pub hazard: f64,
}

impl Default for ModelSettings {
    fn default() -> Self {
        Self {
            preset: Preset::Default,
            scaffold_compensation: None,
            credit_blame: None,
            year_start: None,
            switch_odds: 8.0,
            hazard: 0.0003,
        }
    }
}

impl ModelSettings {
    /// Whether scaffolding compensation is on, by its own setting or by the preset.
    pub fn compensates_scaffolds(&self) -> bool {
        self.scaffold_compensation.unwrap_or(self.preset == Preset::Paper)
    }

    /// Whether credit-blame is on, by its own setting or by the preset.
    pub fn blames_weakest_skill(&self) -> bool {
        self.credit_blame.unwrap_or(self.preset == Preset::Paper)
    }

    /// Refuses values that the model cannot run with.
    pub fn check(&self) -> Result<()> {
        let Self { switch_odds, hazard, .. } = *self;
        if !(1.0..=1e6).contains(&switch_odds) {
            return Err(Invalid::setting("model.switch_odds")
                .error(format!("model.switch_odds is {switch_odds}; set it from 1 to 1000000")));
        }
        if !(1e-9..=0.5).contains(&hazard) {
            return Err(
                Invalid::setting("model.hazard").error(format!("model.hazard is {hazard}; set it from 1e-9 to 0.5"))
            );
        }
        Ok(())
    }
}

fn text_or_toml_date<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Time>, D::Error> {
    if !deserializer.is_human_readable() {
        return Option::deserialize(deserializer);
    }
    let text = Option::<toml::Value>::deserialize(deserializer)?.map(|value| match value {
        toml::Value::String(text) => text,
        toml::Value::Datetime(date) => date.to_string(),
        other => other.to_string(),
    });
    text.map(|text| text.parse().map_err(D::Error::custom)).transpose()
}
