//! What was learned about the population, by name, for another deployment to start from.

use serde::{Deserialize, Serialize};

use super::{
    live::Model,
    math::{ByLane, Estimate, Pair},
    weights::{
        Amounts, BANDS, Flags, Forgetting, HISTORIES, Population, REPEATS, Shape, SkillKnowledge, SkillWeights, Term,
        Transitions, Tried, terms,
    },
};
use crate::{
    curriculum::{Curriculum, Node},
    types::{Id, Invalid, ItemId, MAX_NAME_BYTES, MOST_GUESS, Result, check_name, grown},
};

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
    /// The item or node, or the number of a history, a kind of repeat or a band of ability, or the hash of a set of skills; otherwise empty.
    pub name: String,
    /// The level whose lane holds the estimate; empty where all lanes share it. A transition has the hash of what came before.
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

/// What a set of estimates belongs to.
#[derive(Clone, Copy)]
enum Owner {
    Everybody,
    Repeat(usize),
    Lane(u8),
    History { lane: u8, bits: usize },
    Band { lane: u8, band: usize },
    Node(Node),
    Item(ItemId),
    AfterItem { item: ItemId, before: u32 },
    AfterSkills { skills: u32, before: u32 },
}

/// Estimates by the names of their terms.
#[derive(Default)]
struct Listing<'a>(Vec<(&'static str, Estimate<'a>)>);

impl<'a> Listing<'a> {
    fn with(
        mut self,
        terms: impl IntoIterator<Item = Term>,
        estimates: impl IntoIterator<Item = Estimate<'a>>,
    ) -> Self {
        self.0.extend(terms.into_iter().map(|term| term.name).zip(estimates));
        self
    }

    fn with_skill(self, (amounts, flags): (Amounts<Term>, Flags<Term>), weights: &'a mut SkillWeights) -> Self {
        self.with(amounts.slots(), weights.amounts.estimates()).with(flags.slots(), weights.flags.estimates())
    }

    fn with_knowledge(self, (shape, curve): (Shape<Term>, Forgetting<Term>), weights: &'a mut SkillKnowledge) -> Self {
        self.with(shape.slots(), weights.shape.estimates()).with(curve.slots(), weights.forgetting.estimates())
    }

    fn with_transition<const N: usize>(
        self,
        terms: [Term; 2],
        all: &'a mut Transitions<N>,
        before: u32,
        prior: Pair,
    ) -> Self {
        self.with(terms, all.set(before, all.get(before, &prior)).estimates())
    }

    fn find(self, name: &str) -> Option<Estimate<'a>> {
        self.0.into_iter().find_map(|(term, estimate)| (term == name).then_some(estimate))
    }
}

impl Population {
    fn listing(&mut self, owner: Owner) -> Listing<'_> {
        fn in_lane(weights: &mut ByLane, lane: u8) -> Option<Estimate<'_>> {
            weights.estimates().nth(lane.into())
        }
        let listing = Listing::default();
        match owner {
            Owner::Everybody => listing
                .with(terms::CALIBRATION, self.calibration.estimates())
                .with(terms::ROOT_AMOUNTS.slots(), self.root_amounts.estimates())
                .with_skill(terms::EVERY_SKILL, &mut self.every_skill)
                .with(terms::SEQUENCE.slots(), self.sequence.estimates())
                .with(terms::STARTS.slots(), self.knowledge.starts.estimates())
                .with(terms::UPS.slots(), self.knowledge.ups.estimates())
                .with(terms::DOWNS.slots(), self.knowledge.downs.estimates())
                .with_knowledge(terms::EVERY_SKILL_KNOWLEDGE, &mut self.knowledge.every_skill)
                .with(terms::BARS, self.bars.0.estimates())
                .with([terms::STAGES_LEAD], [[&mut self.mix.lead.mean, &mut self.mix.lead.var]])
                .with([terms::BLEND_LEAD], [[&mut self.mix.blend_lead.mean, &mut self.mix.blend_lead.var]]),
            Owner::Band { lane, band } => {
                listing.with([terms::LEVEL_SHARE], self.mix.bands.get_mut(band).and_then(|all| in_lane(all, lane)))
            }
            Owner::Repeat(kind) => {
                listing.with(terms::REPEAT.slots(), self.repeats.get_mut(kind).and_then(|one| one.estimates().next()))
            }
            Owner::Lane(lane) => {
                let gains = self.gains.slots_mut().into_iter().filter_map(|gain| in_lane(gain, lane));
                listing.with(terms::GAINS.map(|gain| gain.term).slots(), gains)
            }
            Owner::History { lane, bits } => listing
                .with([terms::ROOT_HISTORY], self.root_histories.get_mut(bits).and_then(|all| in_lane(all, lane)))
                .with([terms::SKILL_HISTORY], self.skill_histories.get_mut(bits).and_then(|all| in_lane(all, lane))),
            Owner::Node(node) => {
                let weights = grown(&mut self.nodes, node.id, &self.new_node);
                let typical = weights.typical.mean.slots_mut().into_iter().zip(weights.typical.rate.slots_mut());
                listing
                    .with(terms::TREND, weights.trend.estimates())
                    .with(terms::TYPICAL.slots(), typical.map(Into::into))
                    .with_skill(terms::EACH_SKILL, &mut weights.skill)
                    .with_knowledge(terms::EACH_SKILL_KNOWLEDGE, &mut weights.knowledge)
                    .with([terms::CENTRE], [[&mut weights.centre.mean, &mut weights.centre.share]])
            }
            Owner::Item(item) => {
                let weights = grown(&mut self.items, item, &self.new_item);
                listing
                    .with(terms::ITEM.slots(), weights.main.estimates())
                    .with(terms::ITEM_CONTEXT.slots(), weights.context.estimates())
                    .with([terms::ITEM_CONDITIONS], [[&mut weights.conditions.mean, &mut weights.conditions.rate]])
                    .with([terms::ITEM_EASE], [[&mut weights.ease.mean, &mut weights.ease.var]])
                    .with([terms::ITEM_GUESS], [[&mut weights.guess.mean, &mut weights.guess.var]])
            }
            Owner::AfterItem { item, before } => {
                let transitions = &mut grown(&mut self.items, item, &self.new_item).transitions;
                listing.with_transition(terms::AFTER_ITEM, transitions, before, self.new_transitions[0])
            }
            Owner::AfterSkills { skills, before } => {
                let prior = self.new_transitions[1];
                listing.with_transition(terms::AFTER_SKILLS, self.skill_transitions_mut(skills), before, prior)
            }
        }
    }
}

impl Owner {
    const ONE_OF_EACH_KIND: [Self; 9] = [
        Self::Item(ItemId(0)),
        Self::Node(Node::ROOT),
        Self::Everybody,
        Self::Repeat(0),
        Self::Lane(0),
        Self::History { lane: 0, bits: 0 },
        Self::Band { lane: 0, band: 0 },
        Self::AfterItem { item: ItemId(0), before: 0 },
        Self::AfterSkills { skills: 0, before: 0 },
    ];

    /// Every owner, in an order that depends on names and responses alone.
    fn all(curriculum: &Curriculum, population: &Population) -> impl Iterator<Item = Self> {
        let depths = || 0..=curriculum.finest();
        let of_lane = |lane| {
            [Self::Lane(lane)]
                .into_iter()
                .chain((0..HISTORIES).map(move |bits| Self::History { lane, bits }))
                .chain((0..BANDS).map(move |band| Self::Band { lane, band }))
        };
        let mut nodes: Vec<Node> = depths().flat_map(|depth| curriculum.nodes_at(depth)).copied().collect();
        nodes.sort_unstable_by_key(|&node| (node.depth, curriculum.node_name(node)));
        let mut items: Vec<ItemId> = ItemId::all(curriculum.item_count()).collect();
        items.sort_unstable_by_key(|&item| curriculum.item_name(item));
        let of_item = move |item| {
            let keys = population.item(Some(item)).transitions.keys();
            [Self::Item(item)].into_iter().chain(keys.map(move |before| Self::AfterItem { item, before }))
        };
        let mut skill_sets: Vec<u32> = population.by_skills.keys().copied().collect();
        skill_sets.sort_unstable();
        let of_skills =
            move |skills| population.by_skills[&skills].keys().map(move |before| Self::AfterSkills { skills, before });
        [Self::Everybody]
            .into_iter()
            .chain((0..REPEATS).map(Self::Repeat))
            .chain(depths().flat_map(of_lane))
            .chain(nodes.into_iter().map(Self::Node))
            .chain(skill_sets.into_iter().flat_map(of_skills))
            .chain(items.into_iter().flat_map(of_item))
    }

    fn row(self, curriculum: &Curriculum, term: &str, [mean, variance]: [f32; 2]) -> ParameterRow {
        let level = |depth| curriculum.level_name(depth).to_owned();
        // The letter keeps a spreadsheet from reading a number.
        let (hash, none) = (|key: u32| format!("h{key:08x}"), String::new);
        let [level, name, lane] = match self {
            Self::Everybody => [none(), none(), none()],
            Self::Repeat(kind) => [none(), kind.to_string(), none()],
            Self::Lane(lane) => [none(), none(), level(lane)],
            Self::History { lane, bits: number } | Self::Band { lane, band: number } => {
                [none(), number.to_string(), level(lane)]
            }
            Self::Node(node) => [level(node.depth), curriculum.node_name(node).into(), none()],
            Self::Item(item) => [none(), curriculum.item_name(item).into(), none()],
            Self::AfterItem { item, before } => [none(), curriculum.item_name(item).into(), hash(before)],
            Self::AfterSkills { skills, before } => [none(), hash(skills), hash(before)],
        };
        ParameterRow { term: term.into(), level, name, lane, mean, variance }
    }

    /// Numbers the row's item or node, adding it to the curriculum if it is new.
    fn of(row: &ParameterRow, prior: &mut Population, curriculum: &mut Curriculum) -> Result<Self> {
        let kind = Self::ONE_OF_EACH_KIND.into_iter().find(|&owner| prior.listing(owner).find(&row.term).is_some());
        let name = || {
            check_name("name", &row.name, MAX_NAME_BYTES)
                .map(|()| row.name.as_str())
                .map_err(|reason| Invalid::Parameters.error(reason))
        };
        let number =
            || row.name.parse().map_err(|_| Invalid::Parameters.error(format!("{:?} is not a number", row.name)));
        let lane = || curriculum.require_level(&row.lane);
        let key = |text: &str| {
            let key = text.strip_prefix('h').and_then(|digits| u32::from_str_radix(digits, 16).ok());
            key.filter(|&key| key != 0).ok_or_else(|| Invalid::Parameters.error(format!("{text:?} is not a hash")))
        };
        Ok(match kind.ok_or_else(|| Invalid::Parameters.error("there is no such term"))? {
            Self::Everybody => Self::Everybody,
            Self::Repeat(_) => Self::Repeat(number()?),
            Self::Lane(_) => Self::Lane(lane()?),
            Self::History { .. } => Self::History { lane: lane()?, bits: number()? },
            Self::Band { .. } => Self::Band { lane: lane()?, band: number()? },
            Self::Node(_) => match curriculum.require_level(&row.level)? {
                0 => Self::Node(Node::ROOT),
                depth => Self::Node(curriculum.intern_node(depth, name()?)),
            },
            Self::Item(_) => Self::Item(curriculum.intern_item(name()?)),
            Self::AfterItem { .. } => {
                Self::AfterItem { item: curriculum.intern_item(name()?), before: key(&row.lane)? }
            }
            Self::AfterSkills { .. } => Self::AfterSkills { skills: key(&row.name)?, before: key(&row.lane)? },
        })
    }
}

impl Model {
    pub fn export_parameters(&self, curriculum: &Curriculum) -> Parameters {
        let (mut learned, mut prior) = (self.population.clone(), Population::new(&self.priors, self.level_count));
        let mut rows = Vec::new();
        for owner in Owner::all(curriculum, &self.population) {
            let moved =
                learned.listing(owner).0.into_iter().zip(prior.listing(owner).0).filter(|(now, then)| now != then);
            rows.extend(moved.map(|((term, estimate), _)| owner.row(curriculum, term, estimate.map(|value| *value))));
        }
        Parameters { rows }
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
                Invalid::Parameters.error(format!(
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
    let range = if row.term == terms::ITEM_GUESS.name { 0.0..=MOST_GUESS } else { -LARGEST..=LARGEST };
    if !(range.contains(&row.mean) && row.variance > 0.0) {
        return Err(
            Invalid::Parameters.error(format!("mean {} with variance {} is out of range", row.mean, row.variance))
        );
    }
    let owner = Owner::of(row, prior, curriculum)?;
    let widest = prior.listing(owner).find(&row.term).map_or(0.0, |[_, variance]| *variance);
    let estimate = population.listing(owner).find(&row.term).filter(|_| widest > 0.0);
    let [mean, variance] = estimate.ok_or_else(|| Invalid::Parameters.error("this model has no such estimate"))?;
    // Learning is stable only from the prior's variance down.
    (*mean, *variance) = (row.mean, row.variance.min(widest));
    if let Owner::Node(node) = owner {
        population.nodes[node.id].tried = Tried::Solved;
    }
    Ok(())
}
