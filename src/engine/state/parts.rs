//! What the state is made of.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::catalog::Catalog;
use crate::{
    engine::persist::{Cache, Checkpointer, Metadata},
    model::{Event, Model},
    store::{Estimates, JournalFile, Position},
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
    pub last_checkpoint: (Position, Instant),
    pub checkpoint_interval: Duration,
}
