//! What a student knows: on each node, a belief over four stages, of which the last is knowing it.
//!
//! Each response moves a student one stage up or down with some chance, and each stage has its chance of a right
//! answer. The lane of a level supposes that all the skills under one of its nodes share a stage.

mod belief;
mod forgetting;
mod item;
mod run;
mod weights;

use wide::{f32x4, i16x8, i32x4, i32x8};

pub(super) use self::{
    belief::NodeBelief,
    item::CoarserPart,
    run::Runs,
    weights::{Centre, KnowledgeWeights, SkillKnowledge},
};
use super::{
    lanes::{Lanes, Real},
    terms::{Stages, TermGroup},
};

/// A belief over the stages as a student's record keeps it. All zeros is a node that they have not met.
#[derive(Clone, Copy, Debug, Default, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct StoredStages([i16; 4]);

impl StoredStages {
    pub const UNMET: Self = Self([0; 4]);
    const STEPS: f32 = i16::MAX as f32;

    /// No stage is ever ruled out, so that enough answers can always bring it back.
    #[inline(always)]
    fn of(belief: f32x4) -> Self {
        let steps = (belief.times(Self::STEPS - 1.0) + f32x4::ONE).fast_trunc_int();
        let [packed, _] = bytemuck::cast(i16x8::from_i32x8_saturate(bytemuck::cast([steps, steps])));
        Self(packed)
    }

    #[inline(always)]
    pub fn get(self) -> Option<f32x4> {
        let [steps, _]: [i32x4; 2] = bytemuck::cast(i32x8::from_i16x8(bytemuck::cast([self.0, [0; 4]])));
        (self.0[0] != 0).then(|| f32x4::from_i32x4(steps).times(1.0 / Self::STEPS))
    }
}

/// The chances of each stage's moves at one response.
#[derive(Clone, Copy)]
struct Moves {
    up: f32x4,
    down: f32x4,
    stay: f32x4,
}

impl Moves {
    #[inline(always)]
    fn forward(&self, belief: f32x4) -> f32x4 {
        belief * self.stay + from_below(belief * self.up) + from_above(belief * self.down)
    }
}

/// Each stage gets the value of the one below it.
#[inline(always)]
fn from_below(values: f32x4) -> f32x4 {
    let [first, second, third, _] = values.to_array();
    f32x4::from_array([0.0, first, second, third])
}

#[inline(always)]
fn from_above(values: f32x4) -> f32x4 {
    let [_, second, third, fourth] = values.to_array();
    f32x4::from_array([second, third, fourth, 0.0])
}

#[inline(always)]
fn normalised(weights: f32x4) -> f32x4 {
    weights / f32x4::splat(weights.sum())
}

/// The likelihood of an outcome at each stage.
#[inline(always)]
fn likelihood(right: f32x4, correct: bool) -> f32x4 {
    if correct { right } else { f32x4::ONE - right }
}

/// The share of a belief that lies on the last stage.
#[inline(always)]
pub(super) fn last_stage(belief: f32x4) -> f32 {
    Stages::of(belief).known
}
