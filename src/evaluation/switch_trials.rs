//! How well switches hold up: the new level against the old, on the student's next responses.

use serde::{Deserialize, Serialize};

use crate::{
    model::Prediction,
    types::{StudentId, grown},
};

/// The switches of one run, each judged on the responses after it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldSwitches {
    /// Those followed by any response.
    pub judged: u64,
    /// Those after which the evidence went on favouring the new level over the old.
    pub held: u64,
    /// Those after which the new level's own `p_correct` had the lower log loss.
    pub predicted_better: u64,
}

impl HeldSwitches {
    /// A switch is judged on this many of the student's next responses, or on those up to their next switch or their last.
    pub const RESPONSES: u8 = 100;
}

#[derive(Clone, Copy, Debug)]
struct Trial {
    from: u8,
    level: u8,
    /// The responses still to come; 0 if no switch is being judged.
    left: u8,
    /// The new level's evidence and likelihood, each over the old one's.
    odds: [f64; 2],
}

#[derive(Clone, Debug, Default)]
pub(super) struct SwitchTrials {
    by_student: Vec<Option<Trial>>,
    held: HeldSwitches,
}

impl SwitchTrials {
    /// Leaving out the trials that are still open would leave in only the reversals among short logs.
    pub fn finish(&self) -> HeldSwitches {
        let mut held = self.held;
        self.by_student.iter().flatten().filter(|trial| trial.left > 0).for_each(|trial| held.judge(trial.odds));
        held
    }

    #[inline]
    pub fn record(&mut self, student: StudentId, prediction: &Prediction, correct: bool) {
        let level = prediction.level;
        let trial = grown(&mut self.by_student, student, &None).get_or_insert(Trial {
            from: level,
            level,
            left: 0,
            odds: [1.0; 2],
        });
        if trial.level != level {
            if trial.left > 0 {
                self.held.judge(trial.odds);
            }
            *trial = Trial { from: trial.level, level, left: HeldSwitches::RESPONSES, odds: [1.0; 2] };
        }
        if trial.left > 0 {
            let (from, to) = (usize::from(trial.from), usize::from(level));
            let likelihood = prediction.p_at.map(|p| if correct { p } else { 1.0 - p });
            for (odds, by_level) in trial.odds.iter_mut().zip([prediction.evidence, likelihood]) {
                *odds *= f64::from(by_level[to] / by_level[from]);
            }
            trial.left -= 1;
            if trial.left == 0 {
                self.held.judge(trial.odds);
            }
        }
    }
}

impl HeldSwitches {
    fn judge(&mut self, [evidence, likelihood]: [f64; 2]) {
        self.judged += 1;
        self.held += u64::from(evidence > 1.0);
        self.predicted_better += u64::from(likelihood > 1.0);
    }
}
