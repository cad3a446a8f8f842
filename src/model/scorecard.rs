//! Running scores of the live predictions, and learning curves.

use serde::{Deserialize, Serialize};

use super::{
    Prediction,
    preprocess::skills,
    tally::{FourTallies, Scores, Tally},
};
use crate::curriculum::{Node, Task};

/// Learning curves cover a student's first responses to a skill, up to this many.
const CURVE_LENGTH: usize = 20;

/// Which prediction to score.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Predictor {
    /// `p_correct`: the levels weighted by each student's fit.
    Blend,
    /// Each student's level at the time.
    Chosen,
    /// Each item's success rate so far; only an evaluation has it.
    Baseline,
    /// One level for everybody, by depth.
    Fixed(u8),
}

/// A tally for each [`Predictor`].
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct Tallies(Vec<FourTallies>);

impl Tallies {
    #[inline(always)]
    pub fn record(&mut self, prediction: &Prediction, baseline: Option<f32>, correct: bool) {
        if self.0.is_empty() {
            let levels = usize::from(prediction.level_count);
            let counts = [2 + usize::from(baseline.is_some()), levels.min(4), levels.saturating_sub(4)];
            self.0 = counts.into_iter().filter(|&count| count > 0).map(FourTallies::new).collect();
        }
        let chosen = prediction.p_at[usize::from(prediction.level)];
        self.0[0].record([prediction.p_correct, chosen, baseline.unwrap_or(0.5), 0.5], correct);
        self.0[1..].iter_mut().zip(prediction.p_at.as_chunks().0).for_each(|(four, &p)| four.record(p, correct));
    }

    pub fn get(&self, predictor: Predictor) -> Option<Tally> {
        let place = match predictor {
            Predictor::Blend => 0,
            Predictor::Chosen => 1,
            Predictor::Baseline => 2,
            Predictor::Fixed(depth) => 4 + usize::from(depth),
        };
        self.0.get(place / 4)?.get(place % 4)
    }
}

/// All students' n-th responses to a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CurvePoint {
    /// Which response to the skill, from 1.
    pub opportunity: u32,
    /// How many students got this far.
    pub responses: u32,
    /// How many of them were right.
    pub right: u32,
}

/// How every prediction of a state has fared.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Scorecard {
    tallies: Tallies,
    /// Wrong and right answers, by node number and earlier practice.
    curves: Vec<[[u32; 2]; CURVE_LENGTH]>,
}

impl Scorecard {
    #[inline]
    pub fn record(&mut self, task: &Task, prediction: &Prediction, correct: bool) {
        self.tallies.record(prediction, None, correct);
        for (skill, &practice) in skills(&task.nodes).iter().zip(&prediction.practice) {
            let (number, practice) = (skill.number as usize, usize::from(practice));
            if practice < CURVE_LENGTH {
                if self.curves.len() <= number {
                    self.curves.resize(number + 1, Default::default());
                }
                self.curves[number][practice][usize::from(correct)] += 1;
            }
        }
    }

    pub fn scores(&self, predictor: Predictor) -> Scores {
        self.tallies.get(predictor).map(|tally| tally.scores()).unwrap_or_default()
    }

    /// A skill's learning curve, as far as any student has practised it.
    #[cfg_attr(not(feature = "report"), expect(dead_code, reason = "only the page needs it"))]
    pub fn curve(&self, skill: Node) -> Vec<CurvePoint> {
        let counts = self.curves.get(skill.number as usize).into_iter().flatten();
        let point = |(&[wrong, right], opportunity): (&[u32; 2], _)| CurvePoint {
            opportunity,
            responses: wrong + right,
            right,
        };
        counts.zip(1..).map(point).filter(|point| point.responses > 0).collect()
    }
}
