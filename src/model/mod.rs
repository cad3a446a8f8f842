//! The live model: pure, with no I/O, clock or threads. `docs/model.md` has its equations.

mod evaluation;
mod filter;
mod outlook;
mod parameters;
pub(crate) mod preprocess;
mod query;
mod revision;
mod scorecard;
mod status;
mod tally;

use serde::{Deserialize, Serialize};

pub(crate) use self::{
    evaluation::Evaluation,
    filter::{Learner, Population},
    query::{Exam, GridBuilder, Scope, View},
    scorecard::{Predictor, Scorecard},
};
pub use self::{
    evaluation::{EvaluationReport, Excused, PredictorReport},
    parameters::{ParameterRow, Parameters},
    query::{
        Action, Advice, Blame, ClassGrid, Forecast, GridCell, GridRow, GridSkill, ItemPrediction, LevelChance,
        LevelFit, NeedsHelp, NodeMastery, Profile, Reteach, SkillFeedback, Suggestion, Within,
    },
    scorecard::CurvePoint,
    status::MasteryStatus,
    tally::{CalibrationBin, Scores},
};
use crate::{
    MAX_LEVELS, MasterySettings, ModelSettings, Time,
    curriculum::{Curriculum, Task},
};

/// Standard deviations from the mean to the ends of a 90% interval.
const Z_90: f32 = 1.645;

/// One response, numbered.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Observation<'a> {
    pub task: &'a Task,
    pub time: Option<Time>,
    pub correct: bool,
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
    /// The `p` of the item's weakest skill.
    pub mastery: f32,
    /// Every skill of the item is mastered, by practice or by inference.
    pub mastered: bool,
    /// Earlier responses to each of the item's first skills, for learning curves.
    pub practice: [u8; 8],
}

/// A change that a response brought about. Levels are depths, and nodes are numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Event {
    /// `p_from` and `p_to` are the two levels' probabilities after the student's first `responses`.
    Switch {
        from: u8,
        to: u8,
        p_from: f32,
        p_to: f32,
        responses: u32,
    },
    Mastery {
        node: u32,
        from: MasteryStatus,
        to: MasteryStatus,
        p: f32,
    },
}

/// A student's standing against the population, in logits, as of their last response.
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
}

impl Model {
    /// `level_count` includes `overall`.
    pub fn new(settings: &ModelSettings, mastery: &MasterySettings, level_count: usize) -> Self {
        Self { settings: settings.clone(), mastery: mastery.clone(), level_count, population: Population::default() }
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

    /// Predicts a response, then learns from it. Switches and changes of mastery are added to `changes`.
    pub fn observe(
        &mut self,
        _curriculum: &Curriculum,
        learner: &mut Learner,
        observation: Observation,
        changes: &mut Vec<Event>,
    ) -> Prediction {
        let (prediction, learned) = self.step(learner, observation, changes);
        if !self.population.frozen {
            self.population.weights.extend(learned);
        }
        prediction
    }

    /// As [`Self::observe`], leaving the population as it is.
    pub fn relearn(
        &self,
        _curriculum: &Curriculum,
        learner: &mut Learner,
        observation: Observation,
        changes: &mut Vec<Event>,
    ) -> Prediction {
        self.step(learner, observation, changes).0
    }
}
