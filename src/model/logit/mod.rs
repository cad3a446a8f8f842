//! The mixed-effects logit of a right answer: its features, their sum, and its update.

mod exam;
mod features;
mod learn;
mod outlook;
mod sequence;
mod step;
mod sums;
mod typical;

pub(crate) use self::{
    exam::ExamQuestion,
    features::Encounter,
    learn::OutcomeDerivatives,
    step::Step,
    sums::{NOWHERE, NodeSums, NodeTerm, NodeTerms, rare_sums},
    typical::{TypicalLogit, judged},
};
