//! A student's own effects, and how time and responses move them.

use wide::f32x4;

use crate::model::{
    math::{Derivatives, LOGIT_LIMIT, Normal, Real},
    weights::{Dynamics, Priors},
};

/// Drift widens a lasting effect to at most this many times its prior variance.
const WIDEST: f32 = 2.0;
/// Added to a fading number, which would otherwise end as a denormal, and those are slow.
const TINY: f32 = 1e-15;
/// Keeps variances positive under rounding.
const LEAST_VARIANCE: f32 = 1e-7;

/// What happens to a student's pair of effects on a node between two responses to it: the lasting one drifts, and
/// the passing one fades toward its prior.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ageing {
    scale: f32x4,
    shift: f32x4,
    ceiling: f32x4,
}

impl Ageing {
    /// `kept` is the share of the passing effect that is left.
    pub fn new(dynamics: &Dynamics, kept: f32) -> Self {
        Self {
            scale: f32x4::from_array([1.0, kept, 1.0, kept * kept]),
            shift: f32x4::from_array([0.0, TINY, dynamics.drift, (1.0 - kept * kept) * dynamics.passing]),
            ceiling: f32x4::from_array([f32::MAX, f32::MAX, WIDEST * dynamics.lasting, f32::MAX]),
        }
    }

    #[inline(always)]
    pub fn apply(&self, pair: f32x4) -> f32x4 {
        (pair * self.scale + self.shift).at_most(self.ceiling)
    }
}

/// A student's effects on the root, which every lane estimates for itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Root<V> {
    pub ability: Normal<V>,
    /// How the day is going: it fades with responses and with time.
    pub form: Normal<V>,
    /// Of ability, per month.
    pub growth: Normal<V>,
    /// Between ability and growth.
    pub covariance: V,
}

impl<V: Real> Root<V> {
    pub fn new(priors: &Priors) -> Self {
        let prior = |var| Normal::around_zero(V::all(var));
        let Dynamics { lasting, passing, .. } = priors.root;
        Self { ability: prior(lasting), form: prior(passing), growth: prior(priors.growth), covariance: V::all(0.0) }
    }

    /// As [`Ageing`], over a gap.
    #[inline(always)]
    pub fn age(&mut self, priors: &Priors, log_hours: f32, is_exam: bool) {
        let Dynamics { lasting, drift, passing, kept_per_response } = priors.root;
        let mut kept = if is_exam { 0.0 } else { kept_per_response };
        if log_hours > 0.0 {
            kept *= (-priors.fade_per_log_hour * log_hours).at_least(-LOGIT_LIMIT).exponential();
        }
        let drifted = (self.ability.var + V::all(drift)).at_most(V::all(WIDEST * lasting));
        self.ability.var = self.ability.var.at_least(drifted);
        let fresh = Normal { mean: TINY, var: (1.0 - kept * kept) * passing };
        self.form = self.form.times(V::all(kept)) + fresh.in_every_lane();
    }

    #[inline(always)]
    pub fn grow(&mut self, months: f32) {
        let covariance = self.covariance + self.growth.var.times(months);
        let var = self.ability.var + (self.covariance + covariance).times(months);
        let mean = self.ability.mean + self.growth.mean.times(months);
        (self.ability, self.covariance) = (Normal { mean, var: var.at_least(V::all(LEAST_VARIANCE)) }, covariance);
    }

    #[inline(always)]
    pub fn updated(&self, [x, form_x]: [V; 2], derivatives: Derivatives<V>) -> Self {
        let pull = self.covariance * x;
        Self {
            ability: self.ability.updated(x, derivatives),
            form: self.form.updated(form_x, derivatives),
            growth: Normal {
                mean: self.growth.mean + pull * derivatives.gradient,
                var: (self.growth.var - pull * pull * derivatives.curvature).at_least(V::all(LEAST_VARIANCE)),
            },
            covariance: self.covariance - pull * self.ability.var * x * derivatives.curvature + V::all(TINY),
        }
    }
}
