//! The paper's mixed-effects logistic model, by Laplace approximation:
//! `logit P(correct) = intercept[skill] + slope[skill]·time + u0[student] + u1[student]·time`.

mod design;
mod newton;
mod objective;
mod student;
mod uncertainty;

use serde::Serialize;

pub use self::design::Doubt;
pub(crate) use self::design::{Point, Points};
use self::{
    design::Design,
    objective::{Objective, unpack},
    student::{Matrix, Vector},
};
use crate::types::Result;

/// The covariance is singular if students vary by less than this many logits in some direction, on standardised times.
const SINGULAR_SD: f64 = 1e-3;
/// It has run away if they vary by more than this, as happens when most students' own answers are separated.
const RUNAWAY_SD: f64 = 8.0;

/// Why the search for the best parameters stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// A further step would gain next to nothing.
    Converged,
    /// No step raised the likelihood, though the gradient promised more.
    Stalled,
    /// The limit on steps was reached.
    StepLimit,
}

/// How a fit ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Ending {
    /// Why it stopped.
    pub stop: Stop,
    /// Newton steps taken.
    pub steps: usize,
    /// Evaluations of the likelihood.
    pub evaluations: usize,
    /// The log likelihood that the last Newton step promised.
    pub remaining_gain: f64,
}

/// One skill's fixed effects, or one student's departures from them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Effects {
    /// The data points behind them.
    pub points: usize,
    /// How many of those were right.
    pub right: usize,
    /// Logits at time zero.
    pub intercept: f64,
    /// The intercept's standard error; for a student, the sd given the other parameters.
    pub intercept_se: f64,
    /// Logits gained in one unit of time.
    pub slope: f64,
    /// As `intercept_se`, for the slope.
    pub slope_se: f64,
    /// Any reason to distrust them.
    pub flag: Option<Doubt>,
}

impl Effects {
    /// The logits that they add at `time`.
    pub fn at(&self, time: f64) -> f64 {
        self.intercept + self.slope * time
    }
}

/// A fitted model, with skills and students in the order of their numbers.
pub(crate) struct MixedEstimates {
    pub log_likelihood: f64,
    pub sd_intercept: f64,
    pub sd_slope: f64,
    pub correlation: f64,
    pub singular: bool,
    pub runaway: bool,
    pub exact_errors: bool,
    pub ending: Ending,
    pub skills: Vec<Effects>,
    pub students: Vec<Effects>,
}

/// Fits the model to at least one point.
pub(crate) fn estimate(points: Points) -> Result<MixedEstimates> {
    let design = Design::new(points);
    let mut objective = Objective::new(&design);
    let (parameters, ending) = newton::minimise(&mut objective)?;
    let (skills, factor) = unpack(&parameters);
    let effects = |value: Vector, covariance: Matrix, (points, right), flag| {
        let (value, covariance) = (design.to_given * value, design.to_given * covariance * design.to_given.transpose());
        let se = covariance.diagonal().map(|variance| variance.max(0.0).sqrt());
        Effects { points, right, intercept: value.x, intercept_se: se.x, slope: value.y, slope_se: se.y, flag }
    };
    let skills = skills.into_iter().zip(uncertainty::skill_covariances(&objective)).zip(&design.tallies);
    let skills = skills.map(|((value, covariance), tally)| {
        effects(value, covariance, (tally.count(), tally.outcomes[1]), tally.doubt())
    });
    let students = objective.students.iter().zip(design.students()).map(|(student, points)| {
        let right = points.iter().filter(|point| point.correct).count();
        let flag = (right == 0).then_some(Doubt::AlwaysWrong).or((right == points.len()).then_some(Doubt::AlwaysRight));
        effects(factor * student.mode, student.covariance(&factor), (points.len(), right), flag)
    });
    let given = design.to_given * factor;
    let (sd_intercept, sd_slope) = (given.row(0).norm(), given.row(1).norm());
    let correlation = given.row(0).dot(&given.row(1)) / (sd_intercept * sd_slope).max(f64::MIN_POSITIVE);
    Ok(MixedEstimates {
        log_likelihood: objective.log_likelihood,
        sd_intercept,
        sd_slope,
        correlation: correlation.clamp(-1.0, 1.0),
        singular: factor.singular_values().min() < SINGULAR_SD,
        runaway: factor.singular_values().max() > RUNAWAY_SD,
        exact_errors: design.tallies.len() <= uncertainty::MAX_EXACT_SKILLS,
        ending,
        skills: skills.collect(),
        students: students.collect(),
    })
}
