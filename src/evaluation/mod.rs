//! How good the model's predictions are.

mod branches;
mod item_analysis;
mod items;
mod jackknife;
mod replay;
mod scorecard;
mod switch_trials;
mod tally;

pub(crate) use self::{
    branches::Cohesion,
    item_analysis::ItemAnalysis,
    jackknife::{Accuracy, Estimate, GroupTallies, Jackknife},
    replay::Evaluation,
    scorecard::{CurvePoint, Scorecard},
};
pub use self::{
    replay::{EvaluationReport, Excused, PredictorReport},
    switch_trials::HeldSwitches,
    tally::{CalibrationBin, Scores},
};
