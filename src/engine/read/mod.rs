//! Reading the state while it goes on being written.

mod export;
mod feed;
mod records;
mod roll;
mod status;
mod students;

pub use self::{
    export::Export,
    feed::ChangeFilter,
    records::PastResponse,
    roll::{ListedStudent, StudentPage},
    status::{LevelStatus, ReplicaStatus, Status},
    students::Focus,
};
pub(crate) use self::{records::ResponseLog, students::StateReader};
