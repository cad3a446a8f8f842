//! What one replay says about the model: scores with intervals over students, a baseline, and practice excused.

use serde::{Deserialize, Serialize};

use super::{
    jackknife::{Jackknife, group_of},
    switch_trials::{HeldSwitches, SwitchTrials},
    tally::{FourTallies, Scores, Tally},
};
use crate::{
    model::Prediction,
    types::{ItemId, StudentId, grown, grown_with},
};

/// The baseline starts each item at the overall success rate, with the weight of this many responses.
const BASELINE_WEIGHT: f32 = 4.0;

/// The accuracy of the predictions of one run, each made before its outcome was learned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EvaluationReport {
    /// `p_correct`: the levels weighted by how each has predicted the student.
    pub blend: PredictorReport,
    /// Each student's level at the time.
    pub chosen: PredictorReport,
    /// Each level for everybody, coarsest first.
    pub fixed: Vec<PredictorReport>,
    /// Each item's success rate so far, whoever the student.
    pub baseline: PredictorReport,
    /// The practice that mastery would have excused.
    pub excused: Excused,
    /// The part of it that only transfer excused, which is what the switches saved.
    pub transferred: Excused,
    /// Of that, the first tries of a skill.
    pub first_tries: Excused,
    /// How well the switches held up.
    pub switches: HeldSwitches,
}

/// One predictor's scores, with 95% intervals over students. An interval needs two students or more.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PredictorReport {
    /// `blend`, `chosen`, `baseline` or a level's name.
    pub name: String,
    /// The scores over all responses.
    pub scores: Scores,
    /// The interval of the log loss.
    pub log_loss_interval: Option<[f64; 2]>,
    /// The interval of its log loss minus the blend's, on the same students: above 0, the blend is reliably better.
    pub loss_over_blend_interval: Option<[f64; 2]>,
    /// The interval of the AUC.
    pub auc_interval: Option<[f64; 2]>,
    /// The interval of the RMSE.
    pub rmse_interval: Option<[f64; 2]>,
    /// The interval of the calibration error.
    pub calibration_error_interval: Option<[f64; 2]>,
}

/// Responses to items whose skills the student had already mastered, or been excused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excused {
    /// How many there were.
    pub responses: u64,
    /// Their share of all responses.
    pub share: f64,
    /// The share of them that was wrong, if there were any.
    pub wrong_share: Option<f64>,
}

/// Which prediction to score.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Predictor {
    /// `p_correct`: the levels weighted by how each has predicted the student.
    Blend,
    /// Each student's level at the time.
    Chosen,
    /// Each item's success rate so far.
    Baseline,
    /// One level for everybody, by depth.
    Fixed(u8),
}

/// A tally for each [`Predictor`].
#[derive(Clone, Debug, Default)]
struct Tallies(Vec<FourTallies>);

impl Tallies {
    #[inline(always)]
    fn record(&mut self, prediction: &Prediction, baseline: f32, correct: bool) {
        if self.0.is_empty() {
            let levels = usize::from(prediction.level_count);
            let counts = [3, levels.min(4), levels.saturating_sub(4)];
            self.0 = counts.into_iter().filter(|&count| count > 0).map(FourTallies::new).collect();
        }
        let chosen = prediction.p_at[usize::from(prediction.level)];
        self.0[0].record([prediction.p_correct, chosen, baseline, 0.5], correct);
        for (four, &p) in self.0[1..].iter_mut().zip(prediction.p_at.as_chunks().0) {
            four.record(p, correct);
        }
    }

    fn get(&self, predictor: Predictor) -> Option<Tally> {
        let place = match predictor {
            Predictor::Blend => 0,
            Predictor::Chosen => 1,
            Predictor::Baseline => 2,
            Predictor::Fixed(depth) => 4 + usize::from(depth),
        };
        self.0.get(place / 4)?.get(place % 4)
    }
}

/// Scores a run as it goes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Evaluation {
    groups: Vec<Tallies>,
    /// Right answers and responses, by item.
    items: Vec<[u32; 2]>,
    /// Wrong and right answers: all, and those of each kind of [`Excused`].
    outcomes: [i64; 2],
    excused: [u64; 2],
    transferred: [u64; 2],
    first_tries: [u64; 2],
    switches: SwitchTrials,
}

impl Evaluation {
    #[inline]
    pub fn record(&mut self, student: StudentId, item: ItemId, prediction: &Prediction, correct: bool) {
        let baseline = self.predict_and_learn_baseline(item, correct);
        grown_with(&mut self.groups, group_of(student), Tallies::default).record(prediction, baseline, correct);
        self.excused[usize::from(correct)] += u64::from(prediction.mastered);
        self.transferred[usize::from(correct)] += u64::from(prediction.excused);
        self.first_tries[usize::from(correct)] += u64::from(prediction.excused & (prediction.practice == [0; 8]));
        self.switches.record(student, prediction, correct);
    }

    #[inline]
    fn predict_and_learn_baseline(&mut self, item: ItemId, correct: bool) -> f32 {
        let [all_wrong, all_right] = self.outcomes.map(|count| count as f32 + 1.0);
        let counts = grown(&mut self.items, item, &[0; 2]);
        let [right, responses] = *counts;
        *counts = [right + u32::from(correct), responses + 1];
        self.outcomes[usize::from(correct)] += 1;
        let p = (right as f32 + BASELINE_WEIGHT * all_right / (all_right + all_wrong))
            / (responses as f32 + BASELINE_WEIGHT);
        p.clamp(0.001, 0.999)
    }

    /// `level_names` are coarsest first, `overall` among them.
    pub fn finish<'a>(&self, level_names: impl IntoIterator<Item = &'a str>) -> EvaluationReport {
        let resample = |predictor| self.jackknife(predictor);
        let blend = resample(Predictor::Blend);
        let fixed = |(name, depth)| resample(Predictor::Fixed(depth)).report(name, &blend);
        let excused = |[wrong, right]: [u64; 2]| Excused {
            responses: wrong + right,
            share: (wrong + right) as f64 / blend.all.responses.max(1) as f64,
            wrong_share: (wrong + right > 0).then(|| wrong as f64 / (wrong + right) as f64),
        };
        EvaluationReport {
            blend: blend.report("blend", &blend),
            chosen: resample(Predictor::Chosen).report("chosen", &blend),
            fixed: level_names.into_iter().zip(0..).map(fixed).collect(),
            baseline: resample(Predictor::Baseline).report("baseline", &blend),
            excused: excused(self.excused),
            transferred: excused(self.transferred),
            first_tries: excused(self.first_tries),
            switches: self.switches.finish(),
        }
    }

    fn jackknife(&self, predictor: Predictor) -> Jackknife {
        Jackknife::of(&self.groups.iter().filter_map(|group| group.get(predictor)).collect::<Vec<_>>())
    }
}

impl Jackknife {
    fn report(&self, name: &str, blend: &Self) -> PredictorReport {
        let accuracy = self.accuracy();
        PredictorReport {
            name: name.into(),
            scores: self.all.clone(),
            log_loss_interval: accuracy.log_loss_interval,
            loss_over_blend_interval: self.difference(blend, |scores| Some(scores.log_loss)).1,
            auc_interval: accuracy.auc_interval,
            rmse_interval: accuracy.rmse_interval,
            calibration_error_interval: accuracy.calibration_error_interval,
        }
    }
}
