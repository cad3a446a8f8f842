//! The engine. Each folder may import only those before it: `identity`, `persist`, `state`, `write`, `rewrite`,
//! `courses`, `read`, `handle`.

mod courses;
mod handle;
mod identity;
mod persist;
mod read;
mod rewrite;
mod state;
mod write;

pub(crate) use self::{
    courses::{Command, Founding, OnCaughtUp, Progress, Reply, Topic},
    read::ResponseLog,
    state::{Membership, TopicPosition},
    write::{Keeping, PredictedRow, Predictions, RejectGroup},
};
pub use self::{
    courses::{Erasure, LaterErasures},
    handle::Engine,
    persist::{TimelinePoint, TrajectoryPoint},
    read::{ChangeFilter, Export, Focus, LevelStatus, ListedStudent, PastResponse, ReplicaStatus, Status, StudentPage},
    rewrite::Repair,
    state::{Change, ChangeKind, Changes, Cursor, Difference, Options, Settings},
    write::{Merge, Replay, ReplayOptions, Verdict},
};
