//! Two beliefs in one SIMD vector: the unit of work for each node of a response.

use wide::f32x4;

use super::{
    lanes::{Lanes, Real},
    normal::{Derivatives, Estimate, Normal},
};
use crate::curriculum::MAX_LEVELS;

/// Two independent normals, as their two means and then their two variances.
///
/// A student's effects on a node are a pair (lasting, passing), and so is the node's trend (intercept, months).
#[derive(Clone, Copy, Debug, Default, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Pair(pub [f32; 4]);

/// A pair for each level, by depth.
pub(crate) type ByDepth = [f32x4; MAX_LEVELS];

impl Pair {
    pub const fn prior([first, second]: [f32; 2]) -> Self {
        Self([0.0, 0.0, first, second])
    }

    #[inline(always)]
    pub fn get(&self) -> f32x4 {
        f32x4::from_array(self.0)
    }

    pub fn estimates(&mut self) -> [Estimate<'_>; 2] {
        let [first, second, first_var, second_var] = &mut self.0;
        [[first, first_var], [second, second_var]]
    }

    /// [`Normal::updated`], with a step from [`derivatives_by_depth`] or [`derivatives`].
    #[inline(always)]
    pub fn updated(pair: f32x4, derivatives: f32x4) -> Self {
        let [_, _, first, second] = pair.to_array();
        let pull = f32x4::from_array([first, second, first, second]) * f32x4::from_array([1.0, 1.0, first, second]);
        Self((pair + pull * derivatives).to_array())
    }
}

/// The sum of a pair's two terms, if it enters the logit multiplied by `x`.
#[inline(always)]
pub(crate) fn total(pair: f32x4, [first, second]: [f32; 2]) -> Normal<f32> {
    let [a, b, var_a, var_b] = (pair * f32x4::from_array([first, second, first * first, second * second])).to_array();
    Normal { mean: a + b, var: var_a + var_b }
}

/// Each level's pair, in that level's lane.
#[inline(always)]
pub(crate) fn in_lanes<V: Lanes>(pairs: &ByDepth) -> [Normal<V>; 2] {
    let [first, second, first_var, second_var] = V::from_rows(pairs);
    [Normal { mean: first, var: first_var }, Normal { mean: second, var: second_var }]
}

/// Derivatives as [`Pair::updated`] takes them, for a pair that entered the logit multiplied by `x`.
#[inline(always)]
pub(crate) fn derivatives<T: Real>(
    [first, second]: [T; 2],
    Derivatives { gradient, curvature }: Derivatives<T>,
) -> [T; 4] {
    let narrowing = curvature.times(-1.0);
    [first * gradient, second * gradient, first * first * narrowing, second * second * narrowing]
}

/// Each lane's derivatives, for the pairs of that lane's level.
#[inline(always)]
pub(crate) fn derivatives_by_depth<V: Lanes>(x: [V; 2], lanes: Derivatives<V>) -> ByDepth {
    V::to_rows(derivatives(x, lanes))
}
