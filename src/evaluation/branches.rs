//! Whether what students know of a branch of the curriculum holds together, or splits by skill.

/// A verdict needs a lead of so many standard errors.
const CLEAR: f64 = 2.0;
/// And so many responses.
const FEWEST: u64 = 200;

/// How the lane of a node's own level has fared against the skills' lane, over the answers under that node.
#[derive(Clone, Copy, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct BranchTally {
    pub responses: u64,
    lead: f64,
    lead_squared: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cohesion {
    HoldsTogether,
    Splits,
    Unclear,
}

impl BranchTally {
    /// Takes the two lanes' likelihoods of one outcome.
    #[inline(always)]
    pub(super) fn record(&mut self, as_one: f32, by_skill: f32) {
        // Close to the logarithm of their ratio, and like it on the side of the true lane, at a fraction of the cost.
        let lead = f64::from(2.0 * (as_one - by_skill) / (as_one + by_skill));
        self.responses += 1;
        self.lead += lead;
        self.lead_squared += lead * lead;
    }

    /// The mean lead in nats a response, and its margin.
    pub fn lead(&self) -> [f64; 2] {
        let count = self.responses.max(1) as f64;
        let spread = (self.lead_squared - self.lead * self.lead / count).max(0.0);
        [self.lead / count, CLEAR * spread.sqrt() / count]
    }

    pub fn cohesion(&self) -> Cohesion {
        match self.lead() {
            [lead, margin] if self.responses < FEWEST || lead.abs() <= margin => Cohesion::Unclear,
            [lead, _] if lead > 0.0 => Cohesion::HoldsTogether,
            _ => Cohesion::Splits,
        }
    }
}
