//! What the state is made of.

use std::sync::Arc;

use super::{
    catalog::Catalog,
    membership::{SharedEpoch, TopicPosition},
    schedule::Schedule,
};
use crate::{
    engine::persist::{Cache, Checkpointer, Metadata},
    model::{Event, Model},
    store::{Estimates, JournalFile, Position, from_bytes},
    types::OwnKey,
};

pub(crate) struct State {
    pub catalog: Catalog,
    pub model: Model,
    pub metadata: Metadata,
    pub cache: Cache,
    pub estimates: Arc<Estimates>,
    pub journal: Arc<JournalFile>,
    pub checkpointer: Checkpointer,
    /// Everything before this has been applied.
    pub position: Position,
    /// The last change whose response is durable. Later ones are not shown yet.
    pub published: u64,
    pub published_switches: u64,
    /// Scratch space for one response's events.
    pub events: Vec<Event>,
    pub schedule: Schedule,
}

impl State {
    pub fn own_position(&self, key: OwnKey) -> Option<&[u8]> {
        self.metadata.source_positions.get(&(key as u64)).map(Vec::as_slice)
    }

    /// `None` unless it is a replica.
    pub fn topic_position(&self) -> Option<TopicPosition> {
        self.catalog.membership.as_ref().and_then(|_| from_bytes(self.own_position(OwnKey::Topic)?).ok())
    }

    pub fn shared_epoch(&self) -> Option<SharedEpoch> {
        self.catalog.membership.as_ref().map(|_| SharedEpoch(self.metadata.feed.epoch))
    }
}
