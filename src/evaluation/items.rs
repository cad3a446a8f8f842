//! What each item's answers say of the item, and of its key.

use crate::{
    curriculum::Curriculum,
    model::skills,
    types::{Id, ItemId},
};

/// The usual slope starts at 1, with this much information.
const SLOPE_PRIOR: f64 = 20.0;
/// The variance of items' slopes, as a share of the usual one's square: where it starts, with what weight, and its least.
const SPREAD_PRIOR: WeightedSum = WeightedSum { sum: 100.0, weight: 1000.0 };
const LEAST_SPREAD: f64 = 0.01;
/// The variance of items' logits within a skill.
const EASINESS_VARIANCE: f64 = 1.0;

/// Sums over an item's answers. A strength is the student's own part of the logit, just before the answer.
#[derive(Clone, Copy, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct ItemTally {
    pub responses: u32,
    pub right: u32,
    strength: f64,
    strength_squared: f64,
    pub(super) strength_when_right: f64,
}

impl ItemTally {
    #[inline(always)]
    pub(super) fn record(&mut self, strength: f32, correct: bool) {
        let strength = f64::from(strength);
        self.responses += 1;
        self.right += u32::from(correct);
        self.strength += strength;
        self.strength_squared += strength * strength;
        self.strength_when_right += strength * f64::from(correct);
    }

    pub(super) fn plus(self, other: &Self) -> Self {
        Self {
            responses: self.responses + other.responses,
            right: self.right + other.right,
            strength: self.strength + other.strength,
            strength_squared: self.strength_squared + other.strength_squared,
            strength_when_right: self.strength_when_right + other.strength_when_right,
        }
    }

    /// That of the outcome with strength; none if either is constant.
    pub fn correlation(&self) -> Option<f64> {
        let (right, responses) = (f64::from(self.right), f64::from(self.responses));
        let spread = right * (1.0 - right / responses) * self.strength_spread();
        (spread > 1e-9).then(|| self.covariation() / spread.sqrt())
    }

    pub fn share_right(&self) -> f64 {
        f64::from(self.right) / f64::from(self.responses)
    }

    /// Their mean and standard deviation.
    pub(super) fn strengths(&self) -> (f64, f64) {
        let responses = f64::from(self.responses);
        (self.strength / responses, (self.strength_spread().max(0.0) / responses).sqrt())
    }

    /// The share right, kept off 0 and 1.
    pub(super) fn share(&self) -> f64 {
        (f64::from(self.right) + 0.5) / (f64::from(self.responses) + 1.0)
    }

    fn strength_spread(&self) -> f64 {
        self.strength_squared - self.strength * self.strength / f64::from(self.responses)
    }

    fn covariation(&self) -> f64 {
        self.strength_when_right - self.strength * f64::from(self.right) / f64::from(self.responses)
    }

    /// The score and the information of a logistic slope on strength, at 0.
    fn slope(&self) -> WeightedSum {
        WeightedSum { sum: self.covariation(), weight: self.strength_spread() * self.share() * (1.0 - self.share()) }
    }

    /// The logit of the share right, weighted by its precision as an estimate of its skill's.
    fn easiness(&self) -> WeightedSum {
        let share = self.share();
        let weight = (EASINESS_VARIANCE + 1.0 / ((f64::from(self.responses) + 1.0) * share * (1.0 - share))).recip();
        WeightedSum { sum: weight * (share / (1.0 - share)).ln(), weight }
    }
}

#[derive(Clone, Copy, Default)]
struct WeightedSum {
    sum: f64,
    weight: f64,
}

impl WeightedSum {
    fn add(&mut self, other: Self) {
        (self.sum, self.weight) = (self.sum + other.sum, self.weight + other.weight);
    }

    fn mean(self) -> f64 {
        self.sum / self.weight
    }
}

/// For each item that has been answered, the log likelihood ratio of a reversed key to a sound one.
///
/// Reversing a key changes the sign of two things: the item's slope on strength, which should be near that of all items,
/// and its logit, which should be near those of its skill's other items. Both are taken as normal.
pub(super) fn key_evidence(tallies: &[ItemTally], curriculum: &Curriculum) -> Vec<(ItemId, f64)> {
    let answered = || ItemId::all(tallies.len()).zip(tallies).filter(|(_, tally)| tally.responses > 0);
    let skill_of = |item| skills(curriculum.item_nodes(item))[0].id.index();
    let (mut slopes, mut all) = (WeightedSum { sum: SLOPE_PRIOR, weight: SLOPE_PRIOR }, WeightedSum::default());
    let mut by_skill = vec![WeightedSum::default(); curriculum.node_count()];
    for (item, tally) in answered() {
        let easiness = tally.easiness();
        slopes.add(tally.slope());
        all.add(easiness);
        by_skill[skill_of(item)].add(easiness);
    }
    let usual_slope = slopes.mean().max(0.0);
    let mut spread = WeightedSum { sum: SPREAD_PRIOR.sum * usual_slope.powi(2), ..SPREAD_PRIOR };
    for WeightedSum { sum, weight } in answered().map(|(_, tally)| tally.slope()) {
        // The method of moments: what the scores vary by beyond chance.
        spread.add(WeightedSum { sum: (sum - usual_slope * weight).powi(2) - weight, weight: weight * weight });
    }
    let slope_variance = spread.mean().max(LEAST_SPREAD * usual_slope.powi(2));
    let evidence = |(item, tally): (ItemId, &ItemTally)| {
        let (slope, own, skill) = (tally.slope(), tally.easiness(), by_skill[skill_of(item)]);
        let by_slope = usual_slope * slope.sum / (1.0 + slope.weight * slope_variance);
        let others = WeightedSum { sum: skill.sum - own.sum + all.mean(), weight: skill.weight - own.weight + 1.0 };
        let by_easiness = others.mean() * own.mean() / (own.weight.recip() + others.weight.recip());
        (item, -2.0 * (by_slope + by_easiness))
    };
    answered().map(evidence).collect()
}
