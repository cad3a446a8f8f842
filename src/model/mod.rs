//! The live model: pure, with no I/O, clock or threads. `docs/model.md` has its equations.

mod annotations;
mod knowledge;
mod level;
mod live;
mod logit;
mod mastery;
mod math;
mod observation;
mod observe;
mod parameters;
mod placement;
mod preprocess;
mod query;
mod revision;
mod rule;
mod student;
mod weights;

pub(crate) use self::{
    live::Model,
    mastery::Decision,
    observation::{Event, Observation, Prediction},
    preprocess::{compensated_scaffolds, credit_or_blame, skills},
    query::{Exam, GridBuilder, LatestAnswer, Practice, Recency, SkillFilter, SkillSet, StudentPractice, View},
    student::Learner,
    weights::Population,
};
pub use self::{
    mastery::Reason,
    observation::Ability,
    parameters::{ParameterRow, Parameters},
    query::{
        Action, Advice, Blame, ClassGrid, Forecast, GridCell, GridRow, GridSkill, ItemPrediction, LevelChance,
        LevelFit, NeedsHelp, Next, NextOptions, NodeMastery, PLACEMENT_ITEMS, PlacedSkill, Placement, Profile, Reteach,
        Review, Reviews, SkillFeedback, Suggestion, Within,
    },
    student::{MasteryStatus, Override},
};
