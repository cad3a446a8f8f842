//! Questions about one student. They change nothing, and an unknown student is a fresh `Learner`.

mod advice;
mod attention;
mod class;
mod exam_scores;
mod feedback;
mod forecast;
mod mastery;
mod next;
mod placement;
mod practice;
mod predict;
mod prerequisites;
mod profile;
mod review;
mod skill_set;
mod view;

pub use self::{
    advice::{Action, Advice, Suggestion},
    attention::{NeedsHelp, Reteach},
    class::{ClassGrid, GridCell, GridRow, GridSkill},
    feedback::{Blame, SkillFeedback},
    forecast::Forecast,
    mastery::NodeMastery,
    next::{Next, NextOptions},
    placement::{PLACEMENT_ITEMS, PlacedSkill, Placement},
    predict::{ItemPrediction, LevelChance},
    profile::{LevelFit, Profile},
    review::{Review, Reviews},
    skill_set::Within,
};
pub(crate) use self::{
    attention::LatestAnswer,
    class::GridBuilder,
    forecast::Exam,
    next::Recency,
    practice::{Practice, SkillFilter, StudentPractice},
    skill_set::SkillSet,
    view::View,
};
