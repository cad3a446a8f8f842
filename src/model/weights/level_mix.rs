//! What is learned from everybody about levels.

use super::terms::{BLEND_LEAD, STAGES_LEAD};
use crate::{
    curriculum::MAX_LEVELS,
    model::math::{ByLane, Normal},
};

/// Weak, average and strong students, whose abilities are this far apart. One in between counts toward two bands.
pub(crate) const BANDS: usize = 3;

/// Each band begins with one imagined student at the finest level, and this much of one at each other.
const IMAGINED_COARSE: f32 = 0.08;

/// What the population says about levels.
#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct LevelMix {
    /// Each level's share of a band's students, with 1 over their number in place of a variance.
    pub bands: [ByLane; BANDS],
    /// The log likelihood of the log under the stages, less that under the logit. Its variance is not used.
    pub lead: Normal<f32>,
    /// The same for the logit's blend against its finest lane, less a margin: whether the logit shows grain by itself.
    pub blend_lead: Normal<f32>,
}

pub(crate) fn imagined_students(level_count: usize) -> f32 {
    1.0 + IMAGINED_COARSE * (level_count - 1) as f32
}

impl LevelMix {
    pub fn new(level_count: usize) -> Self {
        let students = imagined_students(level_count);
        let imagined =
            |lane| if lane + 1 == level_count { 1.0 } else { IMAGINED_COARSE * f32::from(lane < level_count) };
        let band = ByLane::new(std::array::from_fn(|lane| imagined(lane) / students), [1.0 / students; MAX_LEVELS]);
        Self {
            bands: [band; BANDS],
            lead: Normal::around_zero(STAGES_LEAD.prior),
            blend_lead: Normal::around_zero(BLEND_LEAD.prior),
        }
    }
}
