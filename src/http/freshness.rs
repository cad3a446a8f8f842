//! A client may turn from one replica to another between two requests, and must still see what it was told is done.

use std::time::Duration;

use crate::{
    engine::{Engine, Progress},
    types::Result,
};

/// After this, a replica answers from what it has, as it does while it is known to be behind.
const PATIENCE: Duration = Duration::from_millis(500);
const START_CHECK: Duration = Duration::from_millis(10);

/// Waits until the engine has all that any replica has acknowledged. False if it is no replica.
pub(super) async fn catch_up(engine: &Engine) -> bool {
    let Some(topic) = engine.followed_topic() else { return false };
    let (tell, told) = tokio::sync::oneshot::channel();
    topic.when_caught_up(Box::new(move || _ = tell.send(())));
    _ = tokio::time::timeout(PATIENCE, told).await;
    true
}

/// A replica that has yet to catch up for the first time may hold students who have been erased, so it tells of none.
pub(super) async fn check_started(engine: &Engine) -> Result<()> {
    let Some(topic) = engine.followed_topic().filter(|topic| !topic.progress().has_caught_up) else { return Ok(()) };
    let started = async {
        while !topic.progress().has_caught_up {
            tokio::time::sleep(START_CHECK).await;
        }
    };
    tokio::time::timeout(PATIENCE, started).await.map_err(|_| Progress::refusal())
}
