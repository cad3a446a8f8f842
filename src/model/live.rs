//! The model itself. Each folder beside this file adds its own methods.

use std::ops::Deref;

use super::{
    math::{Pair, with_lanes},
    rule::Rule,
    student::{Ageing, Learner, Trace, even_fit},
    weights::{Population, Priors},
};
use crate::{
    config::{MasterySettings, ModelSettings},
    curriculum::{ItemPrior, MAX_LEVELS, Node},
    types::{Id, NodeId},
};

/// The settings, and all that has been learned about the population.
#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub settings: ModelSettings,
    pub mastery: MasterySettings,
    pub level_count: usize,
    pub population: Population,
    pub priors: Priors,
    pub rule: Rule,
    /// These two reach only as far as the skills table has annotations.
    pub skill_rules: Vec<Rule>,
    pub item_priors: Vec<ItemPrior>,
    /// The depth of the skills.
    pub finest: u8,
    pub new_trace: Trace,
    pub even_fit: [f32; MAX_LEVELS],
    /// Up to a response, and up to an exam.
    pub ageing: [Ageing; 2],
}

impl Model {
    /// `level_count` includes `overall`.
    pub fn new(settings: &ModelSettings, mastery: &MasterySettings, level_count: usize) -> Self {
        let priors = Priors::of(settings.preset);
        Self {
            settings: settings.clone(),
            mastery: mastery.clone(),
            level_count,
            population: Population::new(&priors, level_count),
            priors,
            rule: Rule::new(mastery),
            skill_rules: Vec::new(),
            item_priors: Vec::new(),
            finest: (level_count - 1) as u8,
            new_trace: Trace::new(NodeId(0), Pair::prior([priors.node.lasting, priors.node.passing])),
            even_fit: even_fit(level_count),
            ageing: [priors.node.kept_per_response, 0.0].map(|kept| Ageing::new(&priors.node, kept)),
        }
    }

    pub fn population(&self) -> &Population {
        &self.population
    }

    pub fn with_population(self, population: Population) -> Self {
        Self { population, ..self }
    }

    /// Stops or resumes the learning of item and node parameters. Students go on being learned.
    pub fn set_frozen(&mut self, frozen: bool) {
        self.population.frozen = frozen;
    }

    pub fn is_frozen(&self) -> bool {
        self.population.frozen
    }

    /// The rule of mastery, under a skill's own `confidence` if it has one.
    #[inline(always)]
    pub fn rule_on(&self, node: Node) -> &Rule {
        self.skill_rules.get(node.id.index()).unwrap_or(&self.rule)
    }

    pub fn new_learner(&self) -> Learner {
        let mut learner = Learner::new(&self.priors, self.level_count);
        with_lanes!(self.level_count, V => self.place::<V>(&mut learner));
        learner
    }
}

/// A model that responses may update, or one that they leave as it is.
pub(crate) trait Updatable: Deref<Target = Model> {
    fn to_update(&mut self) -> Option<&mut Population>;
}

impl Updatable for &Model {
    fn to_update(&mut self) -> Option<&mut Population> {
        None
    }
}

impl Updatable for &mut Model {
    #[inline(always)]
    fn to_update(&mut self) -> Option<&mut Population> {
        (!self.population.frozen).then_some(&mut self.population)
    }
}
