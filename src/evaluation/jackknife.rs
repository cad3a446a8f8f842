//! Intervals over students, in constant memory.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::types::{Id, StudentId};

/// Students are dealt into this many groups, which are left out one at a time.
pub(super) const GROUPS: usize = 20;

#[inline(always)]
pub(super) fn group_of(student: StudentId) -> usize {
    student.index() % GROUPS
}

/// A 95% interval, from the estimates without each group. It needs two.
pub(super) fn interval(estimate: f64, replicates: &[f64]) -> Option<[f64; 2]> {
    let count = replicates.len() as f64;
    let quantile = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(0.975);
    let mean = replicates.iter().sum::<f64>() / count;
    let variance = replicates.iter().map(|value| (value - mean).powi(2)).sum::<f64>() * (count - 1.0) / count;
    Some([estimate - quantile * variance.sqrt(), estimate + quantile * variance.sqrt()])
}
