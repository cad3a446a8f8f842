//! The paired t-test.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// Whether paired values differ on average, as R's `t.test(first, second, paired = TRUE)` gives it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct PairedTest {
    /// The mean of first less second.
    pub difference: f64,
    /// The lower end of its 95% interval.
    pub low: f64,
    /// The upper end of its 95% interval.
    pub high: f64,
    /// The t statistic.
    pub t: f64,
    /// Degrees of freedom: one less than the pairs.
    pub df: usize,
    /// The two-sided p-value.
    pub p: f64,
}

/// A p-value under this is called significant.
pub(super) const SIGNIFICANT: f64 = 0.05;

impl PairedTest {
    /// `None` for fewer than two pairs, or differences that do not vary.
    pub fn of(pairs: impl IntoIterator<Item = (f64, f64)>) -> Option<Self> {
        let differences: Vec<f64> = pairs.into_iter().map(|(first, second)| first - second).collect();
        let (count, df) = (differences.len() as f64, differences.len().checked_sub(1)?);
        let difference = differences.iter().sum::<f64>() / count;
        let squares: f64 = differences.iter().map(|one| (one - difference).powi(2)).sum();
        let error =
            Some((squares / df as f64 / count).sqrt()).filter(|&error| error > 1e-12 * (1.0 + difference.abs()))?;
        // Past a million degrees of freedom the distribution no longer changes, but its quantile loses precision.
        let distribution = StudentsT::new(0.0, 1.0, df.min(1_000_000) as f64).ok()?;
        let (t, margin) = (difference / error, distribution.inverse_cdf(0.975) * error);
        Some(Self {
            difference,
            low: difference - margin,
            high: difference + margin,
            t,
            df,
            p: 2.0 * distribution.sf(t.abs()),
        })
    }
}
