//! The single writer: identify, journal, apply, answer.

mod amend;
mod classes;
mod core;
mod decisions;
mod enrolment;
mod erase;
mod files;
mod intake_status;
mod live;
mod memory;
mod merge;
mod predictions;
mod reject_summary;
mod rejects;
mod replay;
mod stray_clock;
mod verdict;
mod writer;

pub(crate) use self::{
    classes::new_token,
    core::Core,
    files::conflict,
    intake_status::IntakeStatus,
    memory::MemoryShare,
    predictions::{PredictedRow, Predictions},
    reject_summary::RejectGroup,
    replay::Keeping,
    writer::Writer,
};
pub use self::{
    merge::Merge,
    replay::{Replay, ReplayOptions},
    verdict::Verdict,
};
