//! Reading the state while it goes on being written.

mod export;
mod records;
mod status;
mod students;

pub use self::{
    export::Export,
    records::PastResponse,
    status::{LevelStatus, Status},
    students::Focus,
};
pub(crate) use self::{records::ResponseLog, students::StateReader};
