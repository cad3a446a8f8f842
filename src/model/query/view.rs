//! What every query reads.

use crate::{
    curriculum::Curriculum,
    model::{live::Model, student::Learner},
};

/// One student, as the model sees them. Wherever `at` is `None`, answers are as of their last response.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub model: &'a Model,
    pub curriculum: &'a Curriculum,
    pub learner: &'a Learner,
}

impl View<'_> {
    pub fn level_name(&self) -> String {
        self.curriculum.level_name(self.learner.level()).into()
    }

    pub fn level_probability(&self) -> f32 {
        self.learner.fit()[usize::from(self.learner.level())]
    }
}
