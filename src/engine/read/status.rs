//! Figures about the whole state.

use serde::{Deserialize, Serialize};

use super::students::StateReader;
use crate::{
    engine::state::{Cursor, Membership, TopicPosition},
    store::FORMAT_VERSION,
    types::Error,
};

/// The state of an engine in figures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Status {
    /// The responses that count.
    pub responses: u64,
    /// The students who gave them.
    pub students: u64,
    /// The items known from the skills table or from responses.
    pub items: u64,
    /// The responses to items with no tags, which count at `overall` alone.
    pub untagged: u64,
    /// The switches so far.
    pub switches: u64,
    /// How often a node has become mastered.
    pub mastery_gained: u64,
    /// How often a node has ceased to be.
    pub mastery_lost: u64,
    /// The predictions scored so far, of responses since voided or erased too.
    pub scored: u64,
    /// Their mean log loss, each made before its outcome was learned.
    pub log_loss: Option<f64>,
    /// Their AUC.
    pub auc: Option<f64>,
    /// The levels, coarsest first.
    pub levels: Vec<LevelStatus>,
    /// Item and skill parameters are not being learned.
    pub frozen: bool,
    /// The present end of the change feed.
    #[schema(value_type = String)]
    pub cursor: Cursor,
    /// The erased students who have yet to be taken out of the files.
    pub unfinished_erasures: u64,
    /// Why responses are not being accepted, if they are not.
    pub halted: Option<String>,
    /// The version of the stored format.
    pub format_version: u32,
    /// The size of the journal.
    pub journal_bytes: u64,
    /// The part of it after the last checkpoint began, which a start after a crash would apply.
    pub bytes_since_checkpoint: u64,
    /// The size of the estimates on disk.
    pub estimates_bytes: u64,
    /// The size of the students in memory.
    pub cache_bytes: u64,
    /// Where it stands in its Kafka topic, if it is a replica.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replica: Option<ReplicaStatus>,
}

/// Where a replica stands in its topic.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ReplicaStatus {
    /// The topic.
    pub topic: String,
    /// The partition whose students it holds.
    pub partition: u32,
    /// How many partitions students are spread over.
    pub partitions: u32,
    /// The next offset to apply. Replicas that are at the same one hold the same estimates.
    pub offset: i64,
    /// How many offsets are left to apply; none without a daemon.
    pub lag: Option<u64>,
    /// A daemon follows the topic, and is not behind.
    pub ready: bool,
}

/// One level in figures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct LevelStatus {
    /// The level.
    pub name: String,
    /// Its number of nodes.
    pub nodes: u64,
    /// The students now at it.
    pub students: u64,
    /// The mean log loss, had everybody been held at it.
    pub log_loss: Option<f64>,
}

impl StateReader<'_> {
    pub fn status(&self) -> Status {
        let state = self.core.state.read();
        let (curriculum, metadata) = (&state.catalog.curriculum, &state.metadata);
        let (census, blend) = (&metadata.census, metadata.scorecard.scores());
        let level = |depth: u8| LevelStatus {
            name: curriculum.level_name(depth).into(),
            nodes: curriculum.nodes_at(depth).len() as u64,
            students: census.students[usize::from(depth)],
            log_loss: (census.applied > 0).then(|| metadata.scorecard.loss_at(depth) / census.applied as f64),
        };
        let replica = |(Membership { topic, shard, .. }, position): (&Membership, TopicPosition)| ReplicaStatus {
            topic: topic.clone(),
            partition: shard.partition,
            partitions: shard.partitions.get(),
            offset: position.next,
            lag: None,
            ready: false,
        };
        let status = Status {
            responses: census.responses,
            students: census.students.iter().sum(),
            items: curriculum.item_count() as u64,
            untagged: census.untagged,
            switches: metadata.feed.switches,
            mastery_gained: metadata.feed.mastery_gained,
            mastery_lost: metadata.feed.mastery_lost,
            scored: census.applied,
            log_loss: (census.applied > 0).then_some(blend.log_loss),
            auc: blend.auc,
            levels: (0..=curriculum.finest()).map(level).collect(),
            frozen: state.model.is_frozen(),
            cursor: state.head(),
            unfinished_erasures: state.catalog.students.unscrubbed().len() as u64,
            halted: None,
            format_version: FORMAT_VERSION,
            journal_bytes: state.position.offset,
            bytes_since_checkpoint: state.bytes_since_checkpoint(),
            estimates_bytes: 0,
            cache_bytes: state.cache.bytes() as u64,
            replica: state.catalog.membership.as_ref().zip(state.topic_position()).map(replica),
        };
        let estimates = state.estimates.clone();
        drop(state);
        Status { halted: self.halted(), estimates_bytes: estimates.bytes_on_disk(), ..status }
    }

    pub fn halted(&self) -> Option<String> {
        self.core.halted.get().cloned().or_else(|| match self.core.state.try_read()?.checkpointer.check() {
            Err(Error::Halted(cause)) => Some(cause),
            _ => None,
        })
    }

    pub fn levels(&self) -> Vec<String> {
        self.core.state.read().catalog.curriculum.level_names().map(Into::into).collect()
    }
}
