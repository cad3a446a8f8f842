//! What a checkpoint holds besides the students.

use std::collections::BTreeMap;

use super::{census::Census, feed::Feed};
use crate::{evaluation::Scorecard, model::Population, store::PagedLog};

/// What a checkpoint holds besides the students, the population's weights aside.
#[derive(Clone, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Metadata {
    pub facts: PagedLog,
    pub feed: Feed,
    pub census: Census,
    pub scorecard: Scorecard,
    pub source_positions: BTreeMap<u64, Vec<u8>>,
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Manifest {
    pub metadata: Metadata,
    pub population: Population,
}
