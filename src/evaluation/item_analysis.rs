//! An item's difficulty and discrimination: a logistic regression of its outcomes on its students' strengths.
//!
//! The regression needs only the item's running sums, if the strengths are taken as normal.

use nalgebra::{Matrix2, Vector2};

use super::items::ItemTally;

/// Weak priors keep an item with few answers, or only right ones, finite: the variances of difficulty and discrimination.
const PRIOR_VARIANCES: Vector2<f64> = Vector2::new(4.0, 0.25);
/// Gauss-Hermite quadrature of a standard normal: points and weights.
const QUADRATURE: [(f64, f64); 5] = [
    (-2.856_970_013_9, 0.011_257_411_3),
    (-1.355_626_180_0, 0.222_075_922_0),
    (0.0, 0.533_333_333_4),
    (1.355_626_180_0, 0.222_075_922_0),
    (2.856_970_013_9, 0.011_257_411_3),
];
const MOST_STEPS: usize = 50;

/// The logit of a right answer is `discrimination × strength − difficulty`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ItemAnalysis {
    pub difficulty: f64,
    pub difficulty_se: f64,
    pub discrimination: f64,
    pub discrimination_se: f64,
    pub correlation: Option<f64>,
    pub key_evidence: f64,
}

impl ItemAnalysis {
    /// The item has been answered. Strengths count from the mean of `all` answers, whose difficulty is the prior's too.
    pub(super) fn new(tally: &ItemTally, all: &ItemTally, key_evidence: f64) -> Self {
        let (prior, precision) = (
            Vector2::new((all.share().recip() - 1.0).ln(), 1.0),
            Matrix2::from_diagonal(&PRIOR_VARIANCES.map(f64::recip)),
        );
        let ((mean, sd), (centre, _), right) = (tally.strengths(), all.strengths(), f64::from(tally.right));
        let observed = Vector2::new(-right, tally.strength_when_right - centre * right);
        let (mut estimate, mut covariance) = (prior, Matrix2::zeros());
        for _ in 0..MOST_STEPS {
            let (mut gradient, mut information) = (observed - precision * (estimate - prior), precision);
            for (point, weight) in QUADRATURE {
                let (features, responses) =
                    (Vector2::new(-1.0, mean - centre + sd * point), weight * f64::from(tally.responses));
                let p = (1.0 + (-features.dot(&estimate)).exp()).recip();
                gradient -= features * responses * p;
                information += features * features.transpose() * responses * p * (1.0 - p);
            }
            covariance = information.try_inverse().expect("the priors make it positive definite");
            // Newton's method overshoots from afar.
            let step = (covariance * gradient).cap_magnitude(0.5);
            estimate += step;
            if step.norm() < 1e-7 {
                break;
            }
        }
        let errors = covariance.diagonal().map(f64::sqrt);
        Self {
            difficulty: estimate.x,
            difficulty_se: errors.x,
            discrimination: estimate.y,
            discrimination_se: errors.y,
            correlation: tally.correlation(),
            key_evidence,
        }
    }
}
