//! Cross-validation by student, and the comparison of rival models of the skills on the same folds.
//!
//! Each fold is a replay of the other students' responses into a new engine, and then of its own.

mod comparison;
mod cross_validation;
mod folds;
mod rivals;
mod trial;

pub(crate) use self::{
    comparison::{Comparison, ModelScores},
    cross_validation::{CrossValidation, FoldScores},
    folds::Folds,
    rivals::Rival,
    trial::Design,
};
