//! The single writer: identify, journal, apply, answer.

mod amend;
mod classes;
mod core;
mod decisions;
mod enrolment;
mod erase;
mod files;
mod live;
mod memory;
mod merge;
mod rejects;
mod replay;
mod stray_clock;
mod verdict;
mod writer;

pub(crate) use self::{core::Core, memory::MemoryShare, writer::Writer};
pub use self::{
    merge::Merge,
    replay::{Replay, ReplayOptions},
    verdict::Verdict,
};
