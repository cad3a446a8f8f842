//! A replay's evaluation, for people.

use std::io::Write;

use super::print::{self, figure};
use crate::{
    api::text::with_margin,
    evaluation::{CalibrationBin, EvaluationReport, Excused, HeldSwitches, PredictorReport},
    types::Result,
};

pub(super) fn print_evaluation(out: &mut dyn Write, evaluation: &EvaluationReport) -> Result<()> {
    let EvaluationReport { blend, chosen, fixed, baseline, excused, transferred, first_tries, switches } = evaluation;
    print::line(out, "")?;
    print::line(out, "Each response was predicted before it was learned. Margins are 95%, over students.")?;
    let header = ["prediction", "log loss", "over the blend", "AUC", "RMSE", "calibration error"];
    let predictors = [blend, chosen].into_iter().chain(fixed).chain([baseline]);
    print::table(out, &header, predictors.map(|predictor| row(predictor, blend)))?;

    let bin = |bin: &CalibrationBin| {
        [format!("{:.3}", bin.predicted), format!("{:.3}", bin.observed), bin.responses.to_string()]
    };
    print::table(out, &["blend predicted", "observed", "responses"], blend.scores.calibration.iter().map(bin))?;

    print::line(out, "")?;
    let (share, all) = (100.0 * excused.share, excused.responses);
    print::line(out, format_args!("Mastery would have excused {all} responses ({share:.1}%){}.", wrong(excused)))?;
    if transferred.responses > 0 {
        let (saved, skills) = (transferred.responses, first_tries.responses);
        print::line(
            out,
            format_args!("Switches saved {saved} of those, on skills excused by transfer{}.", wrong(transferred)),
        )?;
        print::line(out, format_args!("They excused {skills} first tries of a skill{}.", wrong(first_tries)))?;
    }
    let HeldSwitches { judged, held, predicted_better } = *switches;
    if judged > 0 {
        let [held, better] = [held, predicted_better].map(|count| 100.0 * count as f64 / judged as f64);
        print::line(
            out,
            format_args!(
                "Of {judged} switches, {held:.0}% held up over the next {} responses or fewer, and {better:.0}% predicted them better.",
                HeldSwitches::RESPONSES
            ),
        )?;
    }
    Ok(())
}

fn wrong(excused: &Excused) -> String {
    excused.wrong_share.map(|share| format!(", of which {:.1}% were wrong", 100.0 * share)).unwrap_or_default()
}

fn row(predictor: &PredictorReport, blend: &PredictorReport) -> [String; 6] {
    let cell = |value, interval| with_margin(figure(value, 4), interval);
    let scores = &predictor.scores;
    let over_blend = scores.log_loss - blend.scores.log_loss;
    [
        predictor.name.clone(),
        cell(Some(scores.log_loss), predictor.log_loss_interval),
        if predictor == blend {
            String::new()
        } else {
            with_margin(format!("{over_blend:+.4}"), predictor.loss_over_blend_interval)
        },
        cell(scores.auc, predictor.auc_interval),
        cell(Some(scores.rmse), predictor.rmse_interval),
        cell(Some(scores.calibration_error), predictor.calibration_error_interval),
    ]
}
