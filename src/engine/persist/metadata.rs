//! What a checkpoint holds besides the students.

use std::collections::BTreeMap;

use super::{census::Census, feed::Feed};
use crate::{evaluation::Scorecard, model::Population, store::PagedLog, types::Listing};

/// What a checkpoint holds besides the students, the population's weights aside.
#[derive(Clone, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Metadata {
    pub facts: PagedLog,
    pub feed: Feed,
    pub census: Census,
    pub scorecard: Scorecard,
    pub source_positions: BTreeMap<u64, Vec<u8>>,
    /// Under the same keys, and those of replayed files.
    pub listings: BTreeMap<u64, Listing>,
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Manifest {
    pub metadata: Metadata,
    pub population: Population,
}

impl Metadata {
    pub fn set_position(&mut self, key: u64, position: &[u8]) {
        if position.is_empty() {
            self.source_positions.remove(&key);
            self.listings.remove(&key);
        } else {
            self.source_positions.insert(key, position.into());
        }
    }
}
