//! Normal beliefs and SIMD lanes.

mod lanes;
mod normal;
pub(crate) mod pair;
mod running;

pub(crate) use self::{
    lanes::{LOGIT_LIMIT, Lanes, ONLY_LANE, Real, places_of, rough_log1p, with_lanes},
    normal::{ByLane, Derivatives, Estimate, Normal, SharedWeights, TermGroup},
    pair::{ByDepth, Pair, derivatives_by_depth, in_lanes},
    running::Running,
};
