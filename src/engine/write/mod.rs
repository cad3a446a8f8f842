//! The single writer: identify, journal, apply, answer.

mod amend;
mod core;
mod files;
mod live;
mod rejects;
mod replay;
mod stray_clock;
mod verdict;
mod writer;

pub(crate) use self::{core::Core, writer::Writer};
pub use self::{
    replay::{Replay, ReplayOptions},
    verdict::Verdict,
};
