//! What was learned about the population, by name, for another deployment to start from.

use serde::{Deserialize, Serialize};

use super::{
    Model,
    ceilings::Tried,
    population::{HISTORIES, Population, REPEATS, grown},
};
use crate::{
    Error, MAX_NAME_BYTES, Result,
    curriculum::{Curriculum, Node},
    response::check_name,
};

const ITEM_TERMS: [&str; 8] = [
    "item",
    "item_previous",
    "item_last",
    "item_practice",
    "item_repeat",
    "item_new_skill",
    "typical_conditions",
    "item_gain",
];
const NODE_TERMS: [&str; 14] = [
    "intercept",
    "months",
    "typical_item",
    "typical_context",
    "typical_finer",
    "typical_spacing",
    "practice",
    "distance",
    "hours",
    "minutes",
    "first",
    "last",
    "tagged",
    "gain",
];
const COMMON_TERMS: [&str; 14] = [
    "mastery_intercept",
    "mastery_slope",
    "root_practice",
    "root_distance",
    "root_hours",
    "root_minutes",
    "skill_practice",
    "skill_distance",
    "skill_hours",
    "skill_minutes",
    "skill_first",
    "skill_last",
    "skill_tagged",
    "skill_gain",
];
const GAIN_TERMS: [&str; 5] = ["ability_gain", "form_gain", "lasting_gain", "passing_gain", "coarser_gain"];
const HISTORY_TERMS: [&str; 2] = ["root_history", "skill_history"];
const REPEAT_TERM: &str = "repeat";
/// No mean that the model learns comes near this.
const LARGEST: f32 = 100.0;

/// The learned parameters of items, nodes and levels. They hold nothing about any student.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parameters {
    /// One row for each estimate that responses have moved.
    pub rows: Vec<ParameterRow>,
}

/// One estimate, in logits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParameterRow {
    /// What is estimated, such as `item` for an item's easiness.
    pub term: String,
    /// A node's level; otherwise empty.
    pub level: String,
    /// The item or node, or the number of a history or a kind of repeat; otherwise empty.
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

/// Where an estimate is kept. `term` counts within the list of names for its kind.
#[derive(Clone, Copy)]
enum Address {
    Item { item: u32, term: usize },
    Node { node: Node, term: usize },
    Common { term: usize },
    Gain { lane: u8, term: usize },
    History { lane: u8, bits: usize, term: usize },
    Repeat(usize),
}

impl Population {
    /// An estimate's mean and variance, if there is such an estimate.
    fn at(&mut self, address: Address) -> Option<[&mut f32; 2]> {
        let (pair, first, skill, term) = match address {
            Address::Node { node, term } => {
                let weights = grown(&mut self.nodes, node.number, &self.new_node);
                (&mut weights.trend, &mut weights.typical, &mut weights.skill, term)
            }
            Address::Common { term } => (&mut self.calibration, &mut self.root_spacing, &mut self.every_skill, term),
            Address::Item { item, term } => {
                let weights = grown(&mut self.items, item, &self.new_item);
                return Some(if term < 4 { weights.main.at(term) } else { weights.context.at(term - 4) });
            }
            Address::Repeat(kind) => return Some(self.repeats.get_mut(kind)?.at(0)),
            Address::Gain { lane, term } => return Some(self.gains[term].at(lane.into())),
            Address::History { lane, bits, term } => return Some(self.histories[term].get_mut(bits)?.at(lane.into())),
        };
        Some(match term {
            0..2 => pair.at(term),
            2..6 => first.at(term - 2),
            6..10 => skill.amounts.at(term - 6),
            _ => skill.flags.at(term - 10),
        })
    }
}

impl Address {
    /// Every address, in an order that depends on names alone.
    fn all(curriculum: &Curriculum) -> impl Iterator<Item = Self> {
        let depths = || 0..=curriculum.finest();
        let of_lane = |lane| {
            let histories = move |term| (0..HISTORIES).map(move |bits| Self::History { lane, bits, term });
            (0..GAIN_TERMS.len())
                .map(move |term| Self::Gain { lane, term })
                .chain((0..HISTORY_TERMS.len()).flat_map(histories))
        };
        let common = (0..COMMON_TERMS.len()).map(|term| Self::Common { term }).chain((0..REPEATS).map(Self::Repeat));
        let mut nodes: Vec<Node> = depths().flat_map(|depth| curriculum.nodes_at(depth)).copied().collect();
        nodes.sort_unstable_by_key(|&node| (node.depth, curriculum.node_name(node)));
        let of_node = |node| (0..NODE_TERMS.len()).map(move |term| Self::Node { node, term });
        let mut items: Vec<u32> = (0..curriculum.item_count() as u32).collect();
        items.sort_unstable_by_key(|&item| curriculum.item_name(item));
        let of_item = |item| (0..ITEM_TERMS.len()).map(move |term| Self::Item { item, term });
        common
            .chain(depths().flat_map(of_lane))
            .chain(nodes.into_iter().flat_map(of_node))
            .chain(items.into_iter().flat_map(of_item))
    }

    fn row(self, curriculum: &Curriculum, [mean, variance]: [f32; 2]) -> ParameterRow {
        let (term, depth, name, lane) = match self {
            Self::Item { item, term } => (ITEM_TERMS[term], None, curriculum.item_name(item).into(), None),
            Self::Node { node, term } => (NODE_TERMS[term], Some(node.depth), curriculum.node_name(node).into(), None),
            Self::Common { term } => (COMMON_TERMS[term], None, String::new(), None),
            Self::Gain { lane, term } => (GAIN_TERMS[term], None, String::new(), Some(lane)),
            Self::History { lane, bits, term } => (HISTORY_TERMS[term], None, bits.to_string(), Some(lane)),
            Self::Repeat(kind) => (REPEAT_TERM, None, kind.to_string(), None),
        };
        let [level, lane] = [depth, lane].map(|depth| depth.map_or("", |depth| curriculum.level_name(depth)).into());
        ParameterRow { term: term.into(), level, name, lane, mean, variance }
    }

    /// Numbers the row's item or node, adding it to the curriculum if it is new.
    fn of(row: &ParameterRow, curriculum: &mut Curriculum) -> Result<Self> {
        let among = |terms: &[&str]| terms.iter().position(|&term| term == row.term);
        let name = || check_name("name", &row.name, MAX_NAME_BYTES).map(|()| row.name.as_str()).map_err(Error::Input);
        let number = || row.name.parse().map_err(|_| Error::Input(format!("{:?} is not a number", row.name)));
        let (depth, lane) = (|| curriculum.require_level(&row.level), || curriculum.require_level(&row.lane));
        Ok(if let Some(term) = among(&ITEM_TERMS) {
            Self::Item { item: curriculum.intern_item(name()?), term }
        } else if let Some(term) = among(&NODE_TERMS) {
            let depth = depth()?;
            Self::Node { node: if depth == 0 { Node::ROOT } else { curriculum.intern_node(depth, name()?) }, term }
        } else if let Some(term) = among(&COMMON_TERMS) {
            Self::Common { term }
        } else if let Some(term) = among(&GAIN_TERMS) {
            Self::Gain { lane: lane()?, term }
        } else if let Some(term) = among(&HISTORY_TERMS) {
            Self::History { lane: lane()?, bits: number()?, term }
        } else if row.term == REPEAT_TERM {
            Self::Repeat(number()?)
        } else {
            return Err(Error::Input("there is no such term".into()));
        })
    }
}

impl Model {
    pub fn export_parameters(&self, curriculum: &Curriculum) -> Parameters {
        let (mut learned, mut prior) = (self.population.clone(), Population::new(&self.priors, self.level_count));
        let row = |address| {
            let values = learned.at(address)?.map(|value| *value);
            (values != prior.at(address)?.map(|value| *value)).then(|| address.row(curriculum, values))
        };
        Parameters { rows: Address::all(curriculum).filter_map(row).collect() }
    }

    /// Refuses parameters that do not fit these levels and this preset.
    pub fn check_parameters(&self, curriculum: &Curriculum, parameters: &Parameters) -> Result<()> {
        self.imported(curriculum, parameters).map(drop)
    }

    /// On an error nothing has changed.
    pub fn import_parameters(&mut self, curriculum: &mut Curriculum, parameters: &Parameters) -> Result<()> {
        (*curriculum, self.population) = self.imported(curriculum, parameters)?;
        Ok(())
    }

    fn imported(&self, curriculum: &Curriculum, parameters: &Parameters) -> Result<(Curriculum, Population)> {
        let (mut curriculum, mut population) = (curriculum.clone(), self.population.clone());
        let mut prior = Population::new(&self.priors, self.level_count);
        for (row, number) in parameters.rows.iter().zip(1..) {
            set(&mut population, &mut prior, &mut curriculum, row).map_err(|cause| {
                Error::Input(format!(
                    "row {number} of the parameters ({:?}): {cause}; export them from a state with the same levels \
                     and preset, and leave them as they are",
                    row.term
                ))
            })?;
        }
        Ok((curriculum, population))
    }
}

fn set(
    population: &mut Population,
    prior: &mut Population,
    curriculum: &mut Curriculum,
    row: &ParameterRow,
) -> Result<()> {
    if !(row.mean.abs() <= LARGEST && row.variance > 0.0) {
        return Err(Error::Input(format!("mean {} with variance {} is out of range", row.mean, row.variance)));
    }
    let address = Address::of(row, curriculum)?;
    let widest = prior.at(address).map_or(0.0, |[_, variance]| *variance);
    let estimate = population.at(address).filter(|_| widest > 0.0);
    let [mean, variance] = estimate.ok_or_else(|| Error::Input("this model has no such estimate".into()))?;
    // Learning is stable only from the prior's variance down.
    (*mean, *variance) = (row.mean, row.variance.min(widest));
    if let Address::Node { node, .. } = address {
        population.nodes[node.number as usize].tried = Tried::Solved;
    }
    Ok(())
}
