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

pub use self::{
    courses::{Erasure, LaterErasures},
    handle::Engine,
    persist::{TimelinePoint, TrajectoryPoint},
    read::{ChangeFilter, Export, Focus, LevelStatus, ListedStudent, PastResponse, Status, StudentPage},
    rewrite::Repair,
    state::{Change, ChangeKind, Changes, Cursor, Difference, Options, Settings},
    write::{Merge, Replay, ReplayOptions, Verdict},
};
pub(crate) use self::{
    read::ResponseLog,
    write::{Keeping, PredictedRow, Predictions, RejectGroup},
};
