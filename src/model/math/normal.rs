//! Normal beliefs, and the one rule by which every one of them learns.

use std::marker::PhantomData;

use wide::f32x4;

use super::lanes::{Lanes, Real};
use crate::curriculum::MAX_LEVELS;

/// A mean and a variance, or several side by side.
#[derive(Clone, Copy, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Normal<T> {
    pub mean: T,
    pub var: T,
}

/// The first derivative of a response's log likelihood by the logit, and minus its second.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Derivatives<T> {
    pub gradient: T,
    pub curvature: T,
}

impl<T: Real> Normal<T> {
    #[inline(always)]
    pub fn around_zero(var: T) -> Self {
        Self { mean: T::all(0.0), var }
    }

    #[inline(always)]
    pub fn times(self, x: T) -> Self {
        Self { mean: self.mean * x, var: self.var * (x * x) }
    }

    /// One step of the assumed-density filter, for a term that entered the logit multiplied by `x`.
    #[inline(always)]
    pub fn updated(self, x: T, derivatives: Derivatives<T>) -> Self {
        let pull = self.var * x;
        Self { mean: self.mean + pull * derivatives.gradient, var: self.var - pull * pull * derivatives.curvature }
    }

    /// The same for weights among which is a gain. Its uncertainty is left out of the logit's variance, so only a bound
    /// keeps its own above zero.
    #[inline(always)]
    pub fn bounded(self, x: T, derivatives: Derivatives<T>, [least, most]: [T; 2]) -> Self {
        let Self { mean, var } = self.updated(x, derivatives);
        Self { mean: mean.at_least(least).at_most(most), var: var.at_least(self.var.times(0.125)) }
    }

    /// How far uncertainty shrinks a logit toward an even chance.
    #[inline(always)]
    pub fn damping(self) -> T {
        const PER_VARIANCE: f32 = 0.3;
        T::all(1.0) / (T::all(1.0) + self.var.times(PER_VARIANCE)).root()
    }

    /// The logit of the chance of a right answer, averaged over this belief about its logit.
    #[inline(always)]
    pub fn damped(self) -> T {
        self.mean * self.damping()
    }
}

impl<T: Real> std::ops::Add for Normal<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { mean: self.mean + other.mean, var: self.var + other.var }
    }
}

impl Normal<f32> {
    pub fn exactly(mean: f32) -> Self {
        Self { mean, var: 0.0 }
    }

    #[inline(always)]
    pub fn in_every_lane<V: Real>(self) -> Normal<V> {
        Normal { mean: V::all(self.mean), var: V::all(self.var) }
    }
}

impl<V: Lanes> Normal<V> {
    #[inline(always)]
    pub fn sum(self) -> Normal<f32> {
        Normal { mean: self.mean.sum(), var: self.var.sum() }
    }

    #[inline(always)]
    pub fn lane(&self, depth: u8) -> Normal<f32> {
        Normal { mean: self.mean.lane(depth), var: self.var.lane(depth) }
    }
}

impl<V: Lanes> Derivatives<V> {
    #[inline(always)]
    pub fn times(self, weights: V) -> Self {
        Self { gradient: self.gradient * weights, curvature: self.curvature * weights }
    }

    #[inline(always)]
    pub fn sum(self) -> Derivatives<f32> {
        Derivatives { gradient: self.gradient.sum(), curvature: self.curvature.sum() }
    }
}

impl Derivatives<f32> {
    #[inline(always)]
    pub fn in_every_lane<V: Real>(self) -> Derivatives<V> {
        Derivatives { gradient: V::all(self.gradient), curvature: V::all(self.curvature) }
    }
}

/// Stored beliefs about `N` weights.
#[derive(Clone, Copy, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
#[repr(C, align(16))]
pub(crate) struct Weights<const N: usize, G = ()> {
    mean: [f32; N],
    var: [f32; N],
    group: PhantomData<G>,
}

/// The weights of a group of terms, which all lanes share.
pub(crate) type SharedWeights<G> = Weights<4, G>;
/// The weight of one term in each lane.
pub(crate) type ByLane = Weights<MAX_LEVELS>;

/// One stored estimate's mean and variance.
pub(crate) type Estimate<'a> = [&'a mut f32; 2];

impl<const N: usize, G> Weights<N, G> {
    pub const fn new(mean: [f32; N], var: [f32; N]) -> Self {
        Self { mean, var, group: PhantomData }
    }

    /// Slot by slot.
    pub fn estimates(&mut self) -> impl Iterator<Item = Estimate<'_>> {
        self.mean.iter_mut().zip(&mut self.var).map(Into::into)
    }
}

impl<G: TermGroup> SharedWeights<G> {
    pub fn prior(var: G) -> Self {
        Self::new([0.0; 4], var.vector().to_array())
    }

    #[inline(always)]
    pub fn mean(&self) -> G {
        G::of(self.get().mean)
    }

    #[inline(always)]
    pub fn var(&self) -> G {
        G::of(self.get().var)
    }

    #[inline(always)]
    pub fn get(&self) -> Normal<f32x4> {
        Normal { mean: f32x4::from_array(self.mean), var: f32x4::from_array(self.var) }
    }

    #[inline(always)]
    pub fn set(&mut self, belief: Normal<f32x4>) {
        *self = Self::new(belief.mean.to_array(), belief.var.to_array());
    }

    #[inline(always)]
    pub fn learn(&mut self, x: f32x4, derivatives: Derivatives<f32x4>) {
        self.set(self.get().updated(x, derivatives));
    }
}

impl ByLane {
    #[inline(always)]
    pub fn get<V: Lanes>(&self) -> Normal<V> {
        Normal { mean: V::load(&self.mean), var: V::load(&self.var) }
    }

    #[inline(always)]
    pub fn set<V: Lanes>(&mut self, belief: Normal<V>) {
        belief.mean.store(&mut self.mean);
        belief.var.store(&mut self.var);
    }

    #[inline(always)]
    pub fn learn<V: Lanes>(&mut self, x: V, derivatives: Derivatives<V>) {
        self.set(self.get().updated(x, derivatives));
    }
}

/// Up to four numbers that fill a vector from its first slot.
pub(crate) trait TermGroup: Copy + Default {
    fn vector(self) -> f32x4;
    fn of(vector: f32x4) -> Self;
}
