//! Running scores of one predictor, in constant memory.

use serde::{Deserialize, Serialize};
use wide::f32x4;

/// Fine enough that AUC is right to four decimals.
const BINS: usize = 500;
const CALIBRATION_BINS: usize = 10;

/// How well one predictor did. With no responses every figure is 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct CalibrationBin {
    /// How many there were.
    pub responses: u64,
    /// Their mean prediction.
    pub predicted: f64,
    /// The share that was right.
    pub observed: f64,
}

/// A sum of negative log likelihoods.
#[derive(Clone, Copy, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct Loss {
    sum: f64,
    /// The product of the likelihoods that are not yet in `sum`: it saves a logarithm for each response.
    likelihood: f64,
}

impl Default for Loss {
    fn default() -> Self {
        Self { sum: 0.0, likelihood: 1.0 }
    }
}

impl Loss {
    #[inline(always)]
    pub fn add(&mut self, likelihood: f32) {
        self.likelihood *= f64::from(likelihood);
        if self.likelihood < 1e-200 {
            self.sum -= std::mem::replace(&mut self.likelihood, 1.0).ln();
        }
    }

    pub fn total(self) -> f64 {
        self.sum - self.likelihood.ln()
    }
}

#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct Tally {
    loss: Loss,
    squared_error: f64,
    /// Wrong and right answers, by prediction.
    counts: [[u32; 2]; BINS],
}

impl Default for Tally {
    fn default() -> Self {
        Self { loss: Loss::default(), squared_error: 0.0, counts: [[0; 2]; BINS] }
    }
}

impl Tally {
    #[inline(always)]
    fn count(&mut self, bin: i32, correct: bool) {
        let count = &mut self.counts[(bin as usize).min(BINS - 1)][usize::from(correct)];
        *count = count.wrapping_add(1);
    }

    #[inline(always)]
    fn add(&mut self, likelihood: f32, squared_error: f32) {
        self.squared_error += f64::from(squared_error);
        self.loss.add(likelihood);
    }

    #[inline(always)]
    pub fn record(&mut self, p: f32, correct: bool) {
        let error = (f32::from(correct) - p).abs();
        self.add(1.0 - error, error * error);
        self.count((p * BINS as f32) as i32, correct);
    }

    /// The tally of all the responses of `parts`.
    pub fn sum<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for part in parts {
            sum.loss.sum += part.loss.total();
            sum.squared_error += part.squared_error;
            for (count, more) in sum.counts.as_flattened_mut().iter_mut().zip(part.counts.as_flattened()) {
                *count = count.saturating_add(*more);
            }
        }
        sum
    }

    /// The tally of these responses other than those of `part`.
    pub fn without(&self, part: &Self) -> Self {
        let mut rest = self.clone();
        rest.loss.sum -= part.loss.total();
        rest.squared_error = (rest.squared_error - part.squared_error).max(0.0);
        for (count, less) in rest.counts.as_flattened_mut().iter_mut().zip(part.counts.as_flattened()) {
            *count -= less;
        }
        rest
    }

    pub fn scores(&self) -> Scores {
        let calibration = self.calibration();
        let responses: u64 = calibration.iter().map(|bin| bin.responses).sum();
        let mean = |total: f64| if responses == 0 { 0.0 } else { total / responses as f64 };
        let gaps = calibration.iter().map(|bin| bin.responses as f64 * (bin.predicted - bin.observed).abs());
        Scores {
            responses,
            log_loss: mean(self.loss.total()),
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

/// The tallies of up to four predictors. Their sums are gathered side by side for a few responses at a time.
#[derive(Clone, Debug)]
pub(super) struct FourTallies {
    likelihoods: [f32; 4],
    squared_errors: [f32; 4],
    gathered: u32,
    tallies: Vec<Tally>,
}

impl FourTallies {
    /// No likelihood is much under 0.001, so this many of them multiply within the range of `f32`.
    const MOST_GATHERED: u32 = 10;

    pub fn new(count: usize) -> Self {
        Self { likelihoods: [1.0; 4], squared_errors: [0.0; 4], gathered: 0, tallies: vec![Tally::default(); count] }
    }

    #[inline(always)]
    pub fn record(&mut self, p: [f32; 4], correct: bool) {
        let p = f32x4::from_array(p);
        let error = (f32x4::splat(correct.into()) - p).abs();
        self.likelihoods = (f32x4::from_array(self.likelihoods) * (f32x4::ONE - error)).to_array();
        self.squared_errors = (f32x4::from_array(self.squared_errors) + error * error).to_array();
        let bins = (p * BINS as f32).fast_trunc_int().to_array();
        for (at, bin) in bins.into_iter().enumerate() {
            if let Some(tally) = self.tallies.get_mut(at) {
                tally.count(bin, correct);
            }
        }
        self.gathered += 1;
        if self.gathered == Self::MOST_GATHERED {
            for (at, tally) in self.tallies.iter_mut().enumerate().take(4) {
                tally.add(self.likelihoods[at], self.squared_errors[at]);
            }
            (self.likelihoods, self.squared_errors, self.gathered) = ([1.0; 4], [0.0; 4], 0);
        }
    }

    pub fn get(&self, at: usize) -> Option<Tally> {
        let mut tally = self.tallies.get(at)?.clone();
        tally.add(self.likelihoods[at], self.squared_errors[at]);
        Some(tally)
    }
}
