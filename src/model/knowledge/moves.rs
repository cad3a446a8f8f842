//! Arithmetic on a belief over the stages.

use wide::f32x4;

use crate::model::{
    math::{Lanes, TermGroup},
    weights::Stages,
};

/// The chances of each stage's moves at one response.
#[derive(Clone, Copy)]
pub(super) struct Moves {
    pub up: f32x4,
    pub down: f32x4,
    pub stay: f32x4,
}

impl Moves {
    #[inline(always)]
    pub fn forward(&self, belief: f32x4) -> f32x4 {
        belief * self.stay + from_below(belief * self.up) + from_above(belief * self.down)
    }
}

/// Each stage gets the value of the one below it.
#[inline(always)]
pub(super) fn from_below(values: f32x4) -> f32x4 {
    let [first, second, third, _] = values.to_array();
    f32x4::from_array([0.0, first, second, third])
}

#[inline(always)]
pub(super) fn from_above(values: f32x4) -> f32x4 {
    let [_, second, third, fourth] = values.to_array();
    f32x4::from_array([second, third, fourth, 0.0])
}

#[inline(always)]
pub(super) fn normalised(weights: f32x4) -> f32x4 {
    weights / f32x4::splat(weights.sum())
}

/// The likelihood of an outcome at each stage.
#[inline(always)]
pub(super) fn likelihood(right: f32x4, correct: bool) -> f32x4 {
    if correct { right } else { f32x4::ONE - right }
}

/// The share of a belief that lies on the last stage.
#[inline(always)]
pub(super) fn last_stage(belief: f32x4) -> f32 {
    Stages::of(belief).known
}
