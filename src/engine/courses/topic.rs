//! What a replica asks of the topic that orders its changes.

use super::command::{Command, Reply};
use crate::{
    engine::write::Verdict,
    types::{Error, Invalid, Result, Submission},
};

pub(crate) type OnCaughtUp = Box<dyn FnOnce() + Send>;

/// A call that changes something returns once the brokers have the change and this replica has applied it.
pub(crate) trait Topic: Send + Sync {
    /// Gives each request a verdict for each of its rows.
    fn submit(&self, course: Option<&str>, requests: &[Submission]) -> Vec<Result<Vec<Verdict>>>;

    fn carry_out(&self, course: Option<&str>, command: Command) -> Result<Reply>;

    /// Waits until all that any replica has acknowledged so far is applied here.
    fn catch_up(&self) -> Result<()>;

    /// The same without waiting. `then` must be quick, and is dropped instead if the replica is behind.
    fn when_caught_up(&self, then: OnCaughtUp);

    fn progress(&self) -> Progress;
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    /// The offsets that were left to apply when the brokers were last asked.
    pub lag: u64,
    /// It is not behind.
    pub is_ready: bool,
    /// It has been ready since it started. Until then it may hold students who have been erased.
    pub has_caught_up: bool,
}

impl Progress {
    pub fn refusal() -> Error {
        Error::Halted(
            "this replica is behind its topic, or out of touch with the brokers; try another, or again shortly".into(),
        )
    }
}

pub(crate) fn only_through_topic() -> Error {
    Invalid::Replica.error(
        "this state is a replica, which only its topic may change; go through a daemon that runs with --kafka, or \
         end that with `grainwise leave-topic`",
    )
}
