//! Growing, pruning and consulting a tree.

use super::{
    examples::{Case, ClassWeights, Examples, SMALL},
    split::{SplitFinder, Test},
};

/// Pruning assumes an error rate that the training errors would undercut with this chance.
const CONFIDENCE: f64 = 0.25;
/// The normal deviate that is exceeded with that chance.
const DEVIATE: f64 = 0.674_489_750_196_081_7;
/// The simpler tree wins unless it is expected to make this many more errors.
const SIMPLICITY: f64 = 0.1 + SMALL;

pub(super) struct Branch {
    pub mix: ClassWeights,
    /// `None` for a leaf.
    pub test: Option<Test>,
    pub branches: Vec<Branch>,
}

impl Branch {
    pub fn learn(examples: &Examples, training: impl Iterator<Item = usize>) -> Self {
        let cases: Vec<Case> = training.map(|example| Case { example, weight: 1.0 }).collect();
        let mut root = Self::grow(&SplitFinder::new(examples, &cases), &cases);
        root.collapse();
        root.prune(examples, &cases);
        root
    }

    fn grow(splitter: &SplitFinder, cases: &[Case]) -> Self {
        let mix = ClassWeights::of(splitter.examples, cases);
        let test = splitter.choose(cases, &mix);
        let parts = test.into_iter().flat_map(|test| test.divide(splitter.examples, cases));
        Self { mix, test, branches: parts.map(|part| Self::grow(splitter, &part)).collect() }
    }

    fn make_leaf(&mut self) {
        self.test = None;
        self.branches.clear();
    }

    fn sum_over_leaves(&self, measure: fn(&ClassWeights) -> f64) -> f64 {
        match self.test {
            None => measure(&self.mix),
            Some(_) => self.branches.iter().map(|branch| branch.sum_over_leaves(measure)).sum(),
        }
    }

    /// Removes subtrees that do not even lower the training errors.
    fn collapse(&mut self) {
        if self.sum_over_leaves(ClassWeights::errors) >= self.mix.errors() - 1e-3 {
            self.make_leaf();
        }
        self.branches.iter_mut().for_each(Self::collapse);
    }

    /// From the leaves up, replaces a subtree by a leaf or by its largest branch where that promises no more errors.
    fn prune(&mut self, examples: &Examples, cases: &[Case]) {
        self.mix = ClassWeights::of(examples, cases);
        let Some(test) = self.test else { return };
        for (branch, part) in self.branches.iter_mut().zip(test.divide(examples, cases)) {
            branch.prune(examples, &part);
        }
        let size = |branch: usize| self.branches[branch].mix.total();
        let largest =
            (0..self.branches.len()).fold(0, |best, next| if size(next) + SMALL > size(best) { next } else { best });
        let as_branch = self.branches[largest].expected_errors_on(examples, cases);
        let as_tree = self.sum_over_leaves(expected_errors);
        if expected_errors(&self.mix) < as_tree.min(as_branch) + SIMPLICITY {
            self.make_leaf();
        } else if as_branch < as_tree + SIMPLICITY {
            *self = self.branches.swap_remove(largest);
            self.prune(examples, cases);
        }
    }

    fn expected_errors_on(&self, examples: &Examples, cases: &[Case]) -> f64 {
        let Some(test) = self.test else { return expected_errors(&ClassWeights::of(examples, cases)) };
        let parts = self.branches.iter().zip(test.divide(examples, cases));
        parts.map(|(branch, part)| branch.expected_errors_on(examples, &part)).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.mix.total() < SMALL
    }

    pub fn classify(&self, examples: &Examples, example: usize) -> usize {
        let mut votes = ClassWeights::of(examples, &[]);
        self.vote(examples, Case { example, weight: 1.0 }, &mut votes);
        votes.majority()
    }

    fn vote(&self, examples: &Examples, case: Case, votes: &mut ClassWeights) {
        let share = case.weight / self.mix.total();
        match self.test.map(|test| test.branch(examples, case.example)) {
            Some(Some(branch)) if !self.branches[branch].is_empty() => {
                self.branches[branch].vote(examples, case, votes)
            }
            Some(None) => {
                for branch in self.branches.iter().filter(|branch| !branch.is_empty()) {
                    branch.vote(examples, Case { weight: share * branch.mix.total(), ..case }, votes);
                }
            }
            _ => votes.0.iter_mut().zip(&self.mix.0).for_each(|(vote, weight)| *vote += share * weight),
        }
    }
}

fn expected_errors(mix: &ClassWeights) -> f64 {
    if mix.total() < SMALL { 0.0 } else { upper_limit(mix.errors(), mix.total()) }
}

/// The upper confidence limit of a binomial count: exact at zero, Wilson's from one, and a line between.
fn upper_limit(errors: f64, total: f64) -> f64 {
    if errors < 1.0 {
        let at_zero = total * (1.0 - CONFIDENCE.powf(1.0 / total));
        return at_zero + errors * (upper_limit(1.0, total) - at_zero);
    }
    if errors + 0.5 >= total {
        return total.max(errors);
    }
    let (count, squared) = (errors + 0.5, DEVIATE * DEVIATE);
    (count + squared / 2.0 + DEVIATE * (count - count * count / total + squared / 4.0).sqrt()) / (1.0 + squared / total)
}
