//! The courses of one state directory, and what spans them: erasures, backups, restores and a replica's topic.

mod backup;
mod command;
mod erasure;
mod founding;
mod open;
mod registry;
mod restore;
mod topic;

pub(crate) use self::{
    command::{Command, Reply},
    founding::Founding,
    registry::Courses,
    topic::{OnCaughtUp, Progress, Topic, only_through_topic},
};
pub use self::{erasure::Erasure, restore::LaterErasures};
