//! The live model: pure, with no I/O, clock or threads. `docs/model.md` has its equations.

mod belief;
mod ceilings;
mod effects;
mod evaluation;
mod exam;
mod features;
mod knowledge;
mod lanes;
mod learn;
mod learner;
mod level;
mod mastery;
mod observe;
mod outlook;
mod pair;
mod parameters;
mod population;
pub(crate) mod preprocess;
mod priors;
mod query;
mod revision;
mod running;
mod scorecard;
mod scores;
mod standing;
mod step;
mod sums;
mod switch_trials;
mod tally;
mod terms;

use serde::{Deserialize, Serialize};

use self::{effects::Ageing, lanes::with_lanes, learner::Trace, mastery::Rule, pair::Pair, priors::Priors};
pub(crate) use self::{
    evaluation::Evaluation,
    learner::Learner,
    population::Population,
    query::{Exam, GridBuilder, Recency, SkillSet, View},
    scorecard::Scorecard,
};
pub use self::{
    evaluation::{EvaluationReport, Excused, PredictorReport},
    mastery::{MasteryStatus, Reason},
    parameters::{ParameterRow, Parameters},
    query::{
        Action, Advice, Blame, ClassGrid, Forecast, GridCell, GridRow, GridSkill, ItemPrediction, LevelChance,
        LevelFit, NeedsHelp, Next, NextOptions, NodeMastery, Profile, Reteach, Review, Reviews, SkillFeedback,
        Suggestion, Within,
    },
    scorecard::CurvePoint,
    switch_trials::HeldSwitches,
    tally::{CalibrationBin, Scores},
};
use crate::{MAX_LEVELS, MasterySettings, ModelSettings, Time, curriculum::Task};

/// One response, numbered.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Observation<'a> {
    pub task: &'a Task,
    pub time: Option<Time>,
    pub correct: bool,
    /// Whether the prediction is to have its `mastery`. Nothing that is learned depends on it.
    pub wants_mastery: bool,
}

/// What the model expected of a response, before it learned the outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Prediction {
    pub p_correct: f32,
    /// The depth of the student's level.
    pub level: u8,
    /// By depth; only the first `level_count` mean anything.
    pub p_at: [f32; MAX_LEVELS],
    pub level_count: u8,
    /// The `p` of the item's weakest skill, if it was asked for.
    pub mastery: f32,
    /// Every skill of the item is mastered or excused.
    pub mastered: bool,
    /// And one of them is only excused.
    pub excused: bool,
    /// These two come with a response, and not with a query: the `known` of the weakest skill, and what the outcome
    /// said for each level.
    pub known: f32,
    pub evidence: [f32; MAX_LEVELS],
    /// Earlier responses to each of the item's first skills, for learning curves.
    pub practice: [u8; 8],
}

/// A change that a response brought about. Levels are depths, and nodes are numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Event {
    /// `p_from` and `p_to` are the two levels' probabilities at the switch.
    Switch {
        from: u8,
        to: u8,
        p_from: f32,
        p_to: f32,
    },
    Mastery {
        node: u32,
        from: MasteryStatus,
        to: MasteryStatus,
        p: f32,
        known: f32,
    },
}

/// A student's ability against the population, in logits, as of their last response.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
pub struct Ability {
    /// 0 is the average student.
    pub mean: f32,
    /// The standard deviation of that estimate.
    pub sd: f32,
    /// How much faster than the average student they improve, per month.
    pub growth: f32,
    /// The standard deviation of that estimate.
    pub growth_sd: f32,
}

/// The settings, and all that has been learned about the population.
#[derive(Clone, Debug)]
pub(crate) struct Model {
    settings: ModelSettings,
    mastery: MasterySettings,
    level_count: usize,
    population: Population,
    priors: Priors,
    rule: Rule,
    /// The depth of the skills.
    finest: u8,
    new_trace: Trace,
    even_fit: [f32; MAX_LEVELS],
    /// Up to a response, and up to an exam.
    ageing: [Ageing; 2],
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
            finest: (level_count - 1) as u8,
            new_trace: Trace::new(0, Pair::prior([priors.node.lasting, priors.node.passing])),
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

    /// Forgets what was learned about an item.
    pub fn reset_item(&mut self, item: u32) {
        if let Some(weights) = self.population.items.get_mut(item as usize) {
            *weights = self.population.new_item;
        }
    }

    pub fn new_learner(&self) -> Learner {
        let mut learner = Learner::new(&self.priors, self.level_count);
        with_lanes!(self.level_count, V => self.place::<V>(&mut learner));
        learner
    }
}

fn even_fit(level_count: usize) -> [f32; MAX_LEVELS] {
    std::array::from_fn(|lane| f32::from(lane < level_count) / level_count as f32)
}
