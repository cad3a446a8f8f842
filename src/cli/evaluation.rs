//! A replay's evaluation, for people.

use std::io::Write;

use super::print;
use crate::{EvaluationReport, PredictorReport, Result};

pub(super) fn print(out: &mut dyn Write, evaluation: &EvaluationReport) -> Result<()> {
    let row = |PredictorReport { name, scores, .. }: &PredictorReport| {
        let figures = [Some(scores.log_loss), scores.auc, Some(scores.rmse), Some(scores.calibration_error)];
        [name.clone()].into_iter().chain(figures.map(|figure| print::figure(figure, 4))).collect::<Vec<_>>()
    };
    let predictors =
        [&evaluation.blend, &evaluation.chosen].into_iter().chain(&evaluation.fixed).chain([&evaluation.baseline]);
    print::table(out, &["prediction", "log loss", "AUC", "RMSE", "calibration"], predictors.map(row))
}
