//! What to simulate.

use crate::types::{Invalid, Result};

/// What to simulate.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// How many students.
    pub students: u32,
    /// How many responses each gives.
    pub responses: u32,
    /// The same seed gives the same data.
    pub seed: u64,
    /// The share of students whose true level changes, once, 30 to 60% of the way through.
    pub changing: f64,
    /// Adds what the paper's tutor had: items with two skills, and scaffolds that follow a wrong answer.
    pub paper_shaped: bool,
    /// Makes the students learn by practice, and go through the skills in order.
    pub learning: Option<Learning>,
}

impl Default for Options {
    fn default() -> Self {
        Self { students: 30, responses: 300, seed: 1, changing: 0.1, paper_shaped: false, learning: None }
    }
}

/// How simulated students learn. Each holds one state of knowledge for each node of their true level.
#[derive(Clone, Debug, PartialEq)]
pub struct Learning {
    /// The share of students whose true level may be coarser than `skill`.
    pub transfer: f64,
    /// The share who learn a node all at once, and not bit by bit.
    pub sudden: f64,
    /// The average student's logit on meeting a node: of knowing it, or for a gradual learner of a right answer.
    pub start: f64,
    /// A sudden learner's chance of learning at each response. A gradual one closes half this share of their gap.
    pub pace: f64,
    /// A sudden learner's chance of a right answer to an average item that they do not know.
    pub guess: f64,
    /// Their chance of a wrong answer to one that they know.
    pub slip: f64,
    /// The median days until a [`Learner`](super::Learner) forgets a node that they do not review. A log's students never do.
    pub memory_days: Option<f64>,
}

impl Default for Learning {
    fn default() -> Self {
        Self { transfer: 1.0, sudden: 0.5, start: -0.5, pace: 0.2, guess: 0.25, slip: 0.08, memory_days: None }
    }
}

impl Learning {
    pub(super) fn check(&self) -> Result<()> {
        let Self { transfer, sudden, start, pace, guess, slip, memory_days } = *self;
        let are_shares = [transfer, sudden, pace, guess, slip].iter().all(|share| (0.0..=1.0).contains(share));
        if are_shares && start.is_finite() && memory_days.is_none_or(|days| days > 0.0) {
            return Ok(());
        }
        Err(Invalid::Argument
            .error(format!("{self:?} is out of range; give shares and chances from 0 to 1, and days above 0")))
    }
}
