//! Reading the state while it goes on being written.

mod export;
mod records;
mod status;

pub(crate) use self::records::ResponseLog;
pub use self::{
    export::Export,
    records::PastResponse,
    status::{LevelStatus, Status},
};
