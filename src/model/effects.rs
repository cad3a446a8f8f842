//! A student's own effects, and how time and responses move them.

use super::{
    belief::{Lesson, Normal},
    lanes::{LOGIT_LIMIT, Lanes, Real},
    priors::{Dynamics, Priors},
};

/// Drift widens a lasting effect to at most this many times its prior variance.
const WIDEST: f32 = 2.0;
/// Added to a fading mean, which would otherwise end as a denormal number, and those are slow.
const TINY: f32 = 1e-15;
/// Keeps variances positive under rounding.
const LEAST_VARIANCE: f32 = 1e-7;

/// How a student differs from the population on one node.
#[derive(Clone, Copy, Debug)]
pub(super) struct Effects<T> {
    pub lasting: Normal<T>,
    /// It fades, with responses to the node and with time.
    pub passing: Normal<T>,
}

impl<T: Real> Effects<T> {
    /// As they are at the node's next response, of which the passing effect has `kept` this share.
    #[inline(always)]
    pub fn advanced(self, dynamics: &Dynamics, kept: f32) -> Self {
        let Self { lasting, passing } = self;
        let drifted = (lasting.var + T::all(dynamics.drift)).at_most(T::all(WIDEST * dynamics.lasting));
        let resting = T::all(dynamics.passing);
        Self {
            lasting: Normal { var: lasting.var.at_least(drifted), ..lasting },
            passing: Normal {
                mean: passing.mean.times(kept) + T::all(TINY),
                var: (passing.var - resting).times(kept * kept) + resting,
            },
        }
    }

    #[inline(always)]
    pub fn taught(self, [lasting_x, passing_x]: [T; 2], lesson: Lesson<T>) -> Self {
        Self { lasting: self.lasting.taught(lasting_x, lesson), passing: self.passing.taught(passing_x, lesson) }
    }
}

impl Effects<f32> {
    #[inline(always)]
    pub fn in_every_lane<V: Lanes>(self) -> Effects<V> {
        Effects { lasting: self.lasting.in_every_lane(), passing: self.passing.in_every_lane() }
    }
}

impl Dynamics {
    /// The share of a passing effect that is left after one response and a gap.
    #[inline(always)]
    pub fn kept(&self, log_hours: f32) -> f32 {
        if log_hours == 0.0 {
            return self.kept_per_response;
        }
        self.kept_per_response * (-self.fade_per_log_hour * log_hours).at_least(-LOGIT_LIMIT).exponential()
    }
}

/// A student's effects on the root. The lasting one is their ability, which grows month by month.
#[derive(Clone, Copy, Debug)]
pub(super) struct Root<V> {
    pub effects: Effects<V>,
    pub growth: Normal<V>,
    /// Between ability and growth.
    pub covariance: V,
}

impl<V: Real> Root<V> {
    pub fn new(priors: &Priors) -> Self {
        let [lasting, passing, growth] =
            [priors.root.lasting, priors.root.passing, priors.growth].map(|var| Normal::around_zero(V::all(var)));
        Self { effects: Effects { lasting, passing }, growth, covariance: V::all(0.0) }
    }

    #[inline(always)]
    pub fn grow(&mut self, months: f32) {
        let ability = &mut self.effects.lasting;
        let covariance = self.covariance + self.growth.var.times(months);
        ability.mean = ability.mean + self.growth.mean.times(months);
        ability.var = (ability.var + (self.covariance + covariance).times(months)).at_least(V::all(LEAST_VARIANCE));
        self.covariance = covariance;
    }

    #[inline(always)]
    pub fn taught(self, x: [V; 2], lesson: Lesson<V>) -> Self {
        let pull = self.covariance * x[0];
        let growth = Normal {
            mean: self.growth.mean + pull * lesson.gradient,
            var: (self.growth.var - pull * pull * lesson.curvature).at_least(V::all(LEAST_VARIANCE)),
        };
        let covariance = self.covariance - pull * self.effects.lasting.var * x[0] * lesson.curvature + V::all(TINY);
        Self { effects: self.effects.taught(x, lesson), growth, covariance }
    }
}
