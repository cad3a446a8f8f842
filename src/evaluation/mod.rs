//! How good the model's predictions are.

mod replay;
mod scorecard;
mod switch_trials;
mod tally;

pub(crate) use self::{
    replay::Evaluation,
    scorecard::{CurvePoint, Scorecard},
};
pub use self::{
    replay::{EvaluationReport, Excused, PredictorReport},
    switch_trials::HeldSwitches,
    tally::{CalibrationBin, Scores},
};
