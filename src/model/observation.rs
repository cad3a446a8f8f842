//! What goes into the model with a response, and what comes out.

use serde::{Deserialize, Serialize};

use super::student::MasteryStatus;
use crate::{
    curriculum::{MAX_LEVELS, Task},
    types::{NodeId, Time},
};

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
    /// An override or placement has had a say in that.
    pub decided: bool,
    /// These three come with a response, and not with a query: the student's own part of the logit, the `known` of the
    /// weakest skill, and what the outcome said for each level.
    pub strength: f32,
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
        node: NodeId,
        from: MasteryStatus,
        to: MasteryStatus,
        p: f32,
        known: f32,
        overridden: bool,
    },
}

/// A student's ability against the population, in logits, as of their last response.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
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
