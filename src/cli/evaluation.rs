//! A replay's evaluation, for people.

use std::io::Write;

use super::print::{self, figure};
use crate::{CalibrationBin, EvaluationReport, Excused, PredictorReport, Result};

pub(super) fn print(out: &mut dyn Write, evaluation: &EvaluationReport) -> Result<()> {
    let EvaluationReport { blend, chosen, fixed, baseline, excused } = evaluation;
    print::line(out, "")?;
    print::line(out, "Each response was predicted before it was learned. Margins are 95%, over students.")?;
    let header = ["prediction", "log loss", "over the blend", "AUC", "RMSE", "calibration error"];
    let predictors = [blend, chosen].into_iter().chain(fixed).chain([baseline]);
    print::table(out, &header, predictors.map(|predictor| row(predictor, blend)))?;

    let bin = |bin: &CalibrationBin| {
        [format!("{:.3}", bin.predicted), format!("{:.3}", bin.observed), bin.responses.to_string()]
    };
    print::table(out, &["blend predicted", "observed", "responses"], blend.scores.calibration.iter().map(bin))?;

    let Excused { responses, share, wrong_share } = *excused;
    let wrong = wrong_share.map(|share| format!(", of which {:.1}% were wrong", 100.0 * share)).unwrap_or_default();
    print::line(out, "")?;
    print::line(out, format_args!("Mastery would have excused {responses} responses ({:.1}%){wrong}.", 100.0 * share))
}

fn row(predictor: &PredictorReport, blend: &PredictorReport) -> [String; 6] {
    let margin = |interval: Option<[f64; 2]>| {
        interval.map(|[low, high]| format!(" ± {:.4}", (high - low) / 2.0)).unwrap_or_default()
    };
    let cell = |value, interval| figure(value, 4) + &margin(interval);
    let scores = &predictor.scores;
    let over_blend = scores.log_loss - blend.scores.log_loss;
    [
        predictor.name.clone(),
        cell(Some(scores.log_loss), predictor.log_loss_interval),
        if predictor == blend {
            String::new()
        } else {
            format!("{over_blend:+.4}{}", margin(predictor.loss_over_blend_interval))
        },
        cell(scores.auc, predictor.auc_interval),
        cell(Some(scores.rmse), predictor.rmse_interval),
        cell(Some(scores.calibration_error), predictor.calibration_error_interval),
    ]
}
