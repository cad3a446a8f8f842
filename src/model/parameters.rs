//! What was learned about the population, by name, for another deployment to start from.

use serde::{Deserialize, Serialize};

use super::{
    Model,
    filter::{Normal, TERMS},
};
use crate::{Error, Result, curriculum::Curriculum};

/// The learned parameters of items, nodes and levels. They hold nothing about any student.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parameters {
    /// One row for each estimate.
    pub rows: Vec<ParameterRow>,
}

/// One estimate, in logits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParameterRow {
    /// What is estimated, such as `item` for an item's easiness.
    pub term: String,
    /// The level of a node's or a level's term; otherwise empty.
    pub level: String,
    /// The item or node; otherwise empty.
    pub name: String,
    /// The level whose lane holds the estimate; empty where all lanes share it.
    pub lane: String,
    /// The estimate.
    pub mean: f32,
    /// Its variance.
    pub variance: f32,
}

impl ParameterRow {
    /// The header of the parameters as CSV.
    pub const COLUMNS: [&str; 6] = ["term", "level", "name", "lane", "mean", "variance"];
}

impl Parameters {
    /// Refuses parameters that cannot be imported under these levels.
    pub(crate) fn check(&self, curriculum: &Curriculum) -> Result<()> {
        for row in &self.rows {
            curriculum.require_level(&row.lane)?;
            if !TERMS.iter().any(|(term, _)| *term == row.term) {
                return Err(Error::Input(format!("there is no term {:?}; export the parameters again", row.term)));
            }
        }
        Ok(())
    }
}

impl Model {
    pub fn export_parameters(&self, curriculum: &Curriculum) -> Parameters {
        let mut rows = Vec::new();
        for (key, weight) in self.population.weights.iter().filter(|(key, _)| *key & 7 == 0) {
            rows.extend(curriculum.level_names().enumerate().map(|(lane, name)| ParameterRow {
                term: TERMS[0].0.into(),
                level: String::new(),
                name: curriculum.item_name(key >> 3).into(),
                lane: name.into(),
                mean: weight.mean[lane],
                variance: weight.var[lane],
            }));
        }
        Parameters { rows }
    }

    pub fn import_parameters(&mut self, curriculum: &mut Curriculum, parameters: &Parameters) -> Result<()> {
        parameters.check(curriculum)?;
        for row in &parameters.rows {
            let (item, lane) = (curriculum.intern_item(&row.name), usize::from(curriculum.require_level(&row.lane)?));
            let weight = self.population.weights.entry(item << 3).or_insert(Normal { mean: [0.0; 8], var: [1.0; 8] });
            (weight.mean[lane], weight.var[lane]) = (row.mean, row.variance);
        }
        Ok(())
    }
}
