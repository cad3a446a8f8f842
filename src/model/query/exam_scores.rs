//! The scores that an exam can give, and an interval of them.

use statrs::function::beta::beta_reg;

/// An interval holds at least this share of a student's scores.
const COVERAGE: f64 = 0.9;
/// Where an exam can give more scores than this, those that lie close together are thinned out.
const MOST_SCORES: f64 = 1024.0;

/// Sums of some of an exam's points, rising from none to all.
#[derive(Clone, Debug)]
pub(super) struct PossibleScores(Vec<f64>);

impl PossibleScores {
    pub fn new(points: &[f64]) -> Self {
        let least_gap = points.iter().sum::<f64>() / MOST_SCORES;
        let (mut scores, mut total) = (vec![0.0], 0.0);
        for worth in bundles(points) {
            let without = scores.len();
            scores.extend_from_within(..);
            scores[without..].iter_mut().for_each(|score| *score += worth);
            scores.sort_by(f64::total_cmp);
            scores.dedup_by(|score, kept| *score - *kept < least_gap);
            total += worth;
            scores.extend(scores.last().filter(|&&highest| highest < total).map(|_| total));
        }
        Self(scores)
    }

    pub fn total(&self) -> f64 {
        self.0[self.0.len() - 1]
    }

    /// The ends of an interval around `mean`. The score is taken as a beta variable, rounded to the nearest possible one.
    pub fn interval(&self, mean: f64, variance: f64) -> [f64; 2] {
        let (scores, last) = (&self.0, self.0.len() - 1);
        if last == 0 {
            return [0.0; 2];
        }
        // No marks and full marks get as wide a stretch as their neighbours.
        let (start, range) = (-scores[1] / 2.0, scores[last] + scores[1]);
        let (share, spread) = ((mean - start) / range, variance / (range * range));
        let size = (share * (1.0 - share) / spread - 1.0).clamp(1e-3, 1e6);
        let chance_under = |place: usize| match place {
            0 => 0.0,
            _ if place > last => 1.0,
            _ => {
                let edge = (scores[place - 1].midpoint(scores[place]) - start) / range;
                beta_reg(share * size, (1.0 - share) * size, edge)
            }
        };
        let first_place = |is_reached: &dyn Fn(usize) -> bool| {
            scores.partition_point(|score| !is_reached(scores.element_offset(score).unwrap_or(last))).min(last)
        };
        let tail = (1.0 - COVERAGE) / 2.0;
        let (under_mean, over_mean) =
            (first_place(&|place| scores[place] > mean).max(1) - 1, first_place(&|place| scores[place] >= mean));
        let mut ends = [
            first_place(&|place| chance_under(place + 1) > tail).min(under_mean),
            first_place(&|place| chance_under(place + 1) >= 1.0 - tail).max(over_mean),
        ];
        // Rounding both ends outward can hold a whole score more than is needed.
        let holds = |[low, high]: [usize; 2]| chance_under(high + 1) - chance_under(low);
        let narrower = [[(ends[0] + 1).min(under_mean), ends[1]], [ends[0], (ends[1] - 1).max(over_mean)]];
        let enough = narrower.into_iter().filter(|&other| other != ends).map(|other| (holds(other), other));
        if let Some((_, other)) = enough.filter(|&(held, _)| held >= COVERAGE).max_by(|a, b| a.0.total_cmp(&b.0)) {
            ends = other;
        }
        ends.map(|place| scores[place])
    }
}

/// Items of equal worth in bundles of 1, 2, 4 and so on, which give the same sums in far fewer steps.
fn bundles(points: &[f64]) -> Vec<f64> {
    let mut points: Vec<f64> = points.iter().copied().filter(|&worth| worth > 0.0).collect();
    points.sort_by(f64::total_cmp);
    let mut bundles = Vec::new();
    for mut equal in points.chunk_by(|one, other| one == other) {
        let mut size = 1;
        while let Some(bundle) = equal.chunks(size).next() {
            bundles.push(bundle[0] * bundle.len() as f64);
            (equal, size) = (&equal[bundle.len()..], 2 * size);
        }
    }
    bundles
}
