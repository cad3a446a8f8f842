//! What is learned from everybody.

mod level_mix;
mod population;
mod priors;
mod stages;
pub(crate) mod terms;
mod transitions;

pub(crate) use self::{
    level_mix::{BANDS, LevelMix, imagined_students},
    population::{HISTORIES, HISTORY_LENGTH, ItemWeights, NodeWeights, Population, REPEATS, SkillWeights, Tried},
    priors::{Dynamics, Priors},
    stages::SkillKnowledge,
    terms::{
        Amounts, FORGETFULNESS, Flags, Forgetting, GAINS, Gains, HEAD_START, ITEM_EASE, ITEM_GUESS, ItemContext,
        ItemTerms, LEAST_GAIN, Sequence, Shape, Stages, TRAITS, Term, Traits, Typical,
    },
    transitions::Transitions,
};
