//! What is kept of students and of the whole, in memory and in checkpoints.

mod cache;
mod census;
mod checkpointer;
mod feed;
mod history;
mod job;
mod metadata;
mod storing;

pub(crate) use self::{
    cache::Cache,
    checkpointer::{Checkpointer, Pending},
    feed::{Note, NoteKind},
    history::{History, HistoryRecord, Past, Student},
    job::{Destination, Outgoing, Urgency},
    metadata::{Manifest, Metadata},
};
pub use self::{census::TimelinePoint, history::TrajectoryPoint};
