//! Running scores of one predictor, in constant memory.

use serde::{Deserialize, Serialize};

/// Fine enough that AUC is right to four decimals.
const BINS: usize = 1000;
const CALIBRATION_BINS: usize = 10;

/// How well one predictor did. With no responses every figure is 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
pub struct Scores {
    /// The responses scored, each predicted before it was learned.
    pub responses: u64,
    /// Mean negative log likelihood, in nats; lower is better.
    pub log_loss: f64,
    /// The chance that a right answer was rated above a wrong one; none until there are both.
    pub auc: Option<f64>,
    /// Root mean squared error.
    pub rmse: f64,
    /// The mean gap between predicted and observed success over ten bins, weighted by their responses.
    pub calibration_error: f64,
    /// Those of the ten bins that hold responses.
    pub calibration: Vec<CalibrationBin>,
}

/// The responses whose predictions fell in one tenth of the range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
pub struct CalibrationBin {
    /// How many there were.
    pub responses: u64,
    /// Their mean prediction.
    pub predicted: f64,
    /// The share that was right.
    pub observed: f64,
}

#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct Tally {
    loss: f64,
    /// The product of the likelihoods that are not yet in `loss`: it saves a logarithm for each response.
    likelihood: f64,
    squared_error: f64,
    /// Wrong and right answers, by prediction.
    counts: [[u32; 2]; BINS],
}

impl Default for Tally {
    fn default() -> Self {
        Self { loss: 0.0, likelihood: 1.0, squared_error: 0.0, counts: [[0; 2]; BINS] }
    }
}

impl Tally {
    #[inline]
    pub fn record(&mut self, p: f32, correct: bool) {
        let error = f64::from((f32::from(u8::from(correct)) - p).abs());
        self.squared_error += error * error;
        self.likelihood *= 1.0 - error;
        if self.likelihood < 1e-200 {
            self.loss -= std::mem::replace(&mut self.likelihood, 1.0).ln();
        }
        let bin = ((p * BINS as f32) as i32 as usize).min(BINS - 1);
        let count = &mut self.counts[bin][usize::from(correct)];
        *count = count.saturating_add(1);
    }

    /// The tally of all the responses of `parts`.
    pub fn sum<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for part in parts {
            sum.loss += part.loss - part.likelihood.ln();
            sum.squared_error += part.squared_error;
            for (count, more) in sum.counts.as_flattened_mut().iter_mut().zip(part.counts.as_flattened()) {
                *count = count.saturating_add(*more);
            }
        }
        sum
    }

    pub fn scores(&self) -> Scores {
        let calibration = self.calibration();
        let responses: u64 = calibration.iter().map(|bin| bin.responses).sum();
        let mean = |total: f64| if responses == 0 { 0.0 } else { total / responses as f64 };
        let gaps = calibration.iter().map(|bin| bin.responses as f64 * (bin.predicted - bin.observed).abs());
        Scores {
            responses,
            log_loss: mean(self.loss - self.likelihood.ln()),
            auc: self.auc(),
            rmse: mean(self.squared_error).sqrt(),
            calibration_error: mean(gaps.sum()),
            calibration,
        }
    }

    fn auc(&self) -> Option<f64> {
        let (mut wrong_below, mut all_right, mut ordered_pairs) = (0.0, 0.0, 0.0);
        for [wrong, right] in self.counts.iter().map(|counts| counts.map(f64::from)) {
            ordered_pairs += right * (wrong_below + wrong / 2.0);
            wrong_below += wrong;
            all_right += right;
        }
        (wrong_below * all_right > 0.0).then(|| ordered_pairs / (wrong_below * all_right))
    }

    fn calibration(&self) -> Vec<CalibrationBin> {
        let mut sums = [[0.0; 3]; CALIBRATION_BINS];
        for (bin, [wrong, right]) in self.counts.iter().map(|counts| counts.map(f64::from)).enumerate() {
            let [responses, predicted, observed] = &mut sums[bin * CALIBRATION_BINS / BINS];
            *responses += wrong + right;
            *predicted += (wrong + right) * (bin as f64 + 0.5) / BINS as f64;
            *observed += right;
        }
        let bin = |[responses, predicted, observed]: [f64; 3]| CalibrationBin {
            responses: responses as u64,
            predicted: predicted / responses,
            observed: observed / responses,
        };
        sums.into_iter().map(bin).filter(|bin| bin.responses > 0).collect()
    }
}
