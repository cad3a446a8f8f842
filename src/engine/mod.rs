//! The engine. Each folder may import only those before it: `identity`, `persist`, `state`, `write`, `rewrite`,
//! `read`, `handle`.

mod handle;
mod identity;
mod persist;
mod read;
mod rewrite;
mod state;
mod write;

pub(crate) use self::read::ResponseLog;
pub use self::{
    handle::Engine,
    persist::{TimelinePoint, TrajectoryPoint},
    read::{Export, Focus, LevelStatus, PastResponse, Status},
    rewrite::{Erasure, LaterErasures, Repair},
    state::{Change, ChangeKind, Changes, Cursor, Difference, Options, Settings},
    write::{Replay, ReplayOptions, Verdict},
};
