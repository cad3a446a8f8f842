//! Running scores of the live predictions, and learning curves.

use super::tally::{Loss, Scores, Tally};
use crate::{
    curriculum::{MAX_LEVELS, Node, Task},
    model::{Prediction, skills},
    types::Id,
};

/// Learning curves cover a student's first responses to a skill, up to this many.
const CURVE_LENGTH: usize = 20;

/// All students' n-th responses to a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CurvePoint {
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
    blend: Tally,
    /// Had everybody been held at one level, by depth.
    fixed: [Loss; MAX_LEVELS],
    /// Wrong and right answers, by node number and earlier practice.
    curves: Vec<[[u32; 2]; CURVE_LENGTH]>,
}

impl Scorecard {
    #[inline]
    pub fn record(&mut self, task: &Task, prediction: &Prediction, correct: bool) {
        self.blend.record(prediction.p_correct, correct);
        for (loss, &p) in self.fixed.iter_mut().zip(&prediction.p_at[..prediction.level_count.into()]) {
            loss.add(if correct { p } else { 1.0 - p });
        }
        for (skill, &practice) in skills(&task.nodes).iter().zip(&prediction.practice) {
            let (number, practice) = (skill.id.index(), usize::from(practice));
            if practice < CURVE_LENGTH {
                if self.curves.len() <= number {
                    self.curves.resize(number + 1, Default::default());
                }
                self.curves[number][practice][usize::from(correct)] += 1;
            }
        }
    }

    /// Those of `p_correct`.
    pub fn scores(&self) -> Scores {
        self.blend.scores()
    }

    /// The total log loss of one level's predictions.
    pub fn loss_at(&self, depth: u8) -> f64 {
        self.fixed[usize::from(depth)].total()
    }

    /// A skill's learning curve, as far as any student has practised it.
    pub fn curve(&self, skill: Node) -> Vec<CurvePoint> {
        let counts = self.curves.get(skill.id.index()).into_iter().flatten();
        let point = |(&[wrong, right], opportunity): (&[u32; 2], _)| CurvePoint {
            opportunity,
            responses: wrong + right,
            right,
        };
        counts.zip(1..).map(point).filter(|point| point.responses > 0).collect()
    }
}
