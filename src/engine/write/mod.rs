//! The single writer: identify, journal, apply, answer.

mod amend;
mod files;
mod live;
mod rejects;
mod replay;
mod request;
mod writer;

pub use self::{
    live::Verdict,
    replay::{Replay, ReplayOptions},
};
pub(crate) use self::{request::Request, writer::Writer};
