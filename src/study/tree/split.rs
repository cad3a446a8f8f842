//! Choosing a test by gain ratio, and dividing cases by it.

use super::examples::{Case, ClassWeights, Examples, SMALL};

/// At least two branches of a test must hold this weight.
const MIN_CASES: f64 = 2.0;

/// A branch for each label, or two for at most and above a threshold.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub attribute: usize,
    pub threshold: Option<f64>,
}

impl Test {
    /// `None` if the example's value is missing.
    pub fn branch(&self, examples: &Examples, example: usize) -> Option<usize> {
        let value = examples.attributes[self.attribute].values[example]?;
        Some(self.threshold.map_or(value as usize, |threshold| usize::from(value - threshold >= SMALL)))
    }

    /// A case whose value is missing goes down every branch, in proportion to the cases known to go there.
    pub fn divide(&self, examples: &Examples, cases: &[Case]) -> Vec<Vec<Case>> {
        let mut parts = vec![Vec::new(); examples.attributes[self.attribute].labels.as_ref().map_or(2, Vec::len)];
        let mut missing = Vec::new();
        for case in cases {
            self.branch(examples, case.example).map_or(&mut missing, |branch| &mut parts[branch]).push(*case);
        }
        let (known, count): (f64, _) = (parts.iter().map(|part| weight(part)).sum(), parts.len() as f64);
        for part in &mut parts {
            let share = if known < SMALL { 1.0 / count } else { weight(part) / known };
            if share > SMALL {
                part.extend(missing.iter().map(|case| Case { weight: case.weight * share, ..*case }));
            }
        }
        parts
    }
}

fn weight(cases: &[Case]) -> f64 {
    cases.iter().map(|case| case.weight).sum()
}

/// The entropy of the weights, in bits, times their total.
fn information(weights: &[f64]) -> f64 {
    let term = |weight: f64| if weight < SMALL { 0.0 } else { weight * weight.log2() };
    term(weights.iter().sum()) - weights.iter().copied().map(term).sum::<f64>()
}

struct SplitCandidate {
    test: Test,
    gain: f64,
    ratio: f64,
}

impl SplitCandidate {
    /// Missing values count as one more branch.
    fn new(test: Test, gain: f64, mut branches: Vec<f64>, total: f64) -> Self {
        branches.push(total - branches.iter().sum::<f64>());
        let cost = information(&branches);
        Self { test, gain, ratio: if cost < SMALL { 0.0 } else { gain * total / cost } }
    }
}

/// Chooses tests for one training set.
pub(super) struct SplitFinder<'a> {
    pub examples: &'a Examples,
    /// Each attribute's known training values, in order.
    sorted: Vec<Vec<f64>>,
    /// Whether each attribute counts toward the average gain. One with very many labels would inflate it.
    averaged: Vec<bool>,
}

impl<'a> SplitFinder<'a> {
    pub fn new(examples: &'a Examples, training: &[Case]) -> Self {
        let attributes = examples.attributes.iter();
        let sorted = attributes.clone().map(|attribute| {
            let mut values: Vec<f64> = training.iter().filter_map(|case| attribute.values[case.example]).collect();
            values.sort_unstable_by(f64::total_cmp);
            values
        });
        let few = |labels: &Vec<String>| labels.len() as f64 + SMALL < 0.3 * training.len() as f64;
        let mut averaged: Vec<bool> = attributes.map(|attribute| attribute.labels.as_ref().is_none_or(few)).collect();
        if !averaged.contains(&true) {
            averaged.fill(true);
        }
        Self { examples, sorted: sorted.collect(), averaged }
    }

    /// The test with the best gain ratio among those with at least the average gain.
    pub fn choose(&self, cases: &[Case], mix: &ClassWeights) -> Option<Test> {
        if mix.total() + SMALL < 2.0 * MIN_CASES || mix.errors() < SMALL {
            return None;
        }
        let candidate = |attribute| self.candidate(attribute, cases, mix.total());
        let candidates: Vec<SplitCandidate> = (0..self.averaged.len()).filter_map(candidate).collect();
        let counted = || candidates.iter().filter(|candidate| self.averaged[candidate.test.attribute]);
        let average =
            counted().map(|candidate| candidate.gain).reduce(|sum, gain| sum + gain)? / counted().count() as f64;
        let mut best = (None, 0.0);
        for candidate in &candidates {
            if candidate.gain >= average - 1e-3 && candidate.ratio > best.1 + SMALL {
                best = (Some(candidate.test), candidate.ratio);
            }
        }
        best.0
    }

    fn candidate(&self, attribute: usize, cases: &[Case], total: f64) -> Option<SplitCandidate> {
        let column = &self.examples.attributes[attribute];
        let mut known: Vec<(f64, Case)> =
            cases.iter().filter_map(|case| Some((column.values[case.example]?, *case))).collect();
        known.sort_by(|one, other| one.0.total_cmp(&other.0));
        let (values, known): (Vec<f64>, Vec<Case>) = known.into_iter().unzip();
        match column.labels {
            Some(_) => self.by_label(attribute, &values, &known, total),
            None => self.by_threshold(attribute, &values, &known, total),
        }
    }

    fn by_label(&self, attribute: usize, values: &[f64], known: &[Case], total: f64) -> Option<SplitCandidate> {
        let mut rest = known;
        let mut saved = information(&ClassWeights::of(self.examples, known).0);
        let mut branches = Vec::new();
        for run in values.chunk_by(|one, next| one == next) {
            let mix = ClassWeights::of(self.examples, rest.split_off(..run.len())?);
            saved -= information(&mix.0);
            branches.push(mix.total());
        }
        let usable = branches.iter().filter(|&&weight| weight + SMALL > MIN_CASES).count() >= 2;
        let gain = if saved < SMALL { 0.0 } else { saved / total };
        usable.then(|| SplitCandidate::new(Test { attribute, threshold: None }, gain, branches, total))
    }

    fn by_threshold(&self, attribute: usize, values: &[f64], known: &[Case], total: f64) -> Option<SplitCandidate> {
        let (mut below, mut above) = (ClassWeights::of(self.examples, &[]), ClassWeights::of(self.examples, known));
        let least = (0.1 * above.total() / above.0.len() as f64).clamp(MIN_CASES, 25.0);
        let before = information(&above.0);
        let (mut tried, mut best_gain, mut best) = (0_u32, 0.0, None);
        for (pair, case) in values.windows(2).zip(known) {
            let class = self.examples.classes[case.example];
            below.0[class] += case.weight;
            above.0[class] -= case.weight;
            if pair[0] + 1e-5 < pair[1] && below.total().min(above.total()) + SMALL > least {
                tried += 1;
                let gain = (before - information(&below.0) - information(&above.0)) / total;
                if gain > best_gain + SMALL {
                    (best_gain, best) = (gain, Some((pair[0].midpoint(pair[1]), [below.total(), above.total()])));
                }
            }
        }
        let (middle, branches) = best?;
        // Having had many thresholds to pick from costs the bits that name one.
        let gain = best_gain - f64::from(tried).log2() / total;
        let sorted = &self.sorted[attribute];
        let threshold = Some(sorted[sorted.partition_point(|value| value - middle < SMALL) - 1]);
        (gain >= SMALL).then(|| SplitCandidate::new(Test { attribute, threshold }, gain, branches.into(), total))
    }
}
