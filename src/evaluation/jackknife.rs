//! Intervals over students, in constant memory.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::tally::{Scores, Tally};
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

/// A figure and its 95% interval, where each can be had.
pub(crate) type Estimate = (Option<f64>, Option<[f64; 2]>);

/// Scores with their 95% intervals.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Accuracy {
    pub log_loss: f64,
    pub log_loss_interval: Option<[f64; 2]>,
    pub auc: Option<f64>,
    pub auc_interval: Option<[f64; 2]>,
    pub rmse: f64,
    pub rmse_interval: Option<[f64; 2]>,
    pub calibration_error: f64,
    pub calibration_error_interval: Option<[f64; 2]>,
}

/// A predictor's tally for each group of students.
#[derive(Clone)]
pub(crate) struct GroupTallies(Vec<Tally>);

impl Default for GroupTallies {
    fn default() -> Self {
        Self(vec![Tally::default(); GROUPS])
    }
}

impl GroupTallies {
    pub fn record(&mut self, student: StudentId, p: f32, correct: bool) {
        self.0[group_of(student)].record(p, correct);
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own = Tally::sum([own, other].into_iter()));
    }

    pub fn jackknife(&self) -> Jackknife {
        Jackknife::of(&self.0.iter().filter(|tally| tally.scores().responses > 0).cloned().collect::<Vec<_>>())
    }
}

/// A predictor's scores on all students, and without each group in turn.
pub(crate) struct Jackknife {
    pub all: Scores,
    without: Vec<Scores>,
}

impl Jackknife {
    pub(super) fn of(groups: &[Tally]) -> Self {
        let all = Tally::sum(groups.iter());
        Self { all: all.scores(), without: groups.iter().map(|group| all.without(group).scores()).collect() }
    }

    pub fn accuracy(&self) -> Accuracy {
        let of = |score: fn(&Scores) -> Option<f64>, most: f64| {
            let replicates: Option<Vec<f64>> = self.without.iter().map(score).collect();
            Some(interval(score(&self.all)?, &replicates?)?.map(|end| end.clamp(0.0, most)))
        };
        Accuracy {
            log_loss: self.all.log_loss,
            log_loss_interval: of(|scores| Some(scores.log_loss), f64::MAX),
            auc: self.all.auc,
            auc_interval: of(|scores| scores.auc, 1.0),
            rmse: self.all.rmse,
            rmse_interval: of(|scores| Some(scores.rmse), 1.0),
            calibration_error: self.all.calibration_error,
            calibration_error_interval: of(|scores| Some(scores.calibration_error), 1.0),
        }
    }

    /// A score less another predictor's on the same students, with its paired interval.
    pub fn difference(&self, other: &Self, score: fn(&Scores) -> Option<f64>) -> Estimate {
        let less = |(own, other)| Some(score(own)? - score(other)?);
        let replicates: Option<Vec<f64>> = self.without.iter().zip(&other.without).map(less).collect();
        let estimate = less((&self.all, &other.all));
        (estimate, estimate.zip(replicates).and_then(|(estimate, replicates)| interval(estimate, &replicates)))
    }
}
