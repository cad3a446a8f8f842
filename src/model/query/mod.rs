//! Questions about one student. They change nothing, and an unknown student is a fresh [`Learner`].

mod advice;
mod class;
mod feedback;
mod forecast;
mod mastery;
mod next;
mod predict;
mod profile;
mod review;
mod scope;

pub use self::{
    advice::{Action, Advice, Suggestion},
    class::{ClassGrid, GridCell, GridRow, GridSkill, NeedsHelp, Reteach},
    feedback::{Blame, SkillFeedback},
    forecast::Forecast,
    mastery::NodeMastery,
    next::{Next, NextOptions},
    predict::{ItemPrediction, LevelChance},
    profile::{LevelFit, Profile},
    review::{Review, Reviews},
    scope::Within,
};
pub(crate) use self::{class::GridBuilder, forecast::Exam, next::Recency, scope::SkillSet};
use super::{Learner, Model};
use crate::curriculum::Curriculum;

/// One student, as the model sees them. Wherever `at` is `None`, answers are as of their last response.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub model: &'a Model,
    pub curriculum: &'a Curriculum,
    pub learner: &'a Learner,
}

impl View<'_> {
    fn level_name(&self) -> String {
        self.curriculum.level_name(self.learner.level()).into()
    }

    fn level_probability(&self) -> f32 {
        self.learner.fit()[usize::from(self.learner.level())]
    }
}
