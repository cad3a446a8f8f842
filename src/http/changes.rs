//! The change feed, which can wait for the next change.

use std::time::Duration;

use axum::{
    Extension, Json,
    extract::{Query, State},
};
use serde::Deserialize;
use tokio::sync::watch;
use utoipa::IntoParams;

use super::{
    app::AppState,
    refusal::{Checked, Refusal, Reply},
    socket::Socket,
};
use crate::{
    api::GetChanges,
    engine::{Changes, Cursor, Engine},
};

const MOST_CHANGES: usize = 10_000;
const LONGEST_WAIT_SECONDS: f64 = 60.0;
const STOP_CHECK: Duration = Duration::from_millis(50);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Following {
    /// The `cursor` of the last reply. Without it, or with 0, the feed is read from its start.
    #[param(value_type = Option<String>)]
    after: Option<Cursor>,
    /// The most changes to return: 1,000 by default, and at most 10,000.
    limit: Option<usize>,
    /// If there is no change yet, how many seconds to wait for one; at most 60.
    wait: Option<f64>,
}

/// Switches and changes of mastery
///
/// They are numbered without gaps. After a void, an erasure, a rebuild or a restore, an older cursor gets 410: take
/// the `cursor` of `/v1/status`, read the students again, and follow from there.
#[utoipa::path(get, path = "/v1/changes", tag = "changes", params(Following),
    responses((status = 200, body = Changes)))]
pub(super) async fn changes(
    State(app): AppState,
    Extension(socket): Extension<Socket>,
    Checked(Query(following)): Checked<Query<Following>>,
) -> Reply<Changes> {
    let (after, limit) = (following.after.unwrap_or_default(), following.limit.unwrap_or(1000).clamp(1, MOST_CHANGES));
    let wait = Duration::try_from_secs_f64(following.wait.unwrap_or(0.0).clamp(0.0, LONGEST_WAIT_SECONDS));
    let wait = wait.map_err(|_| Refusal::bad("`wait` must be a number of seconds"))?;
    let (mut head, mut stopping, deadline) =
        (app.feed_head.clone(), app.stopping.clone(), tokio::time::Instant::now() + wait);
    loop {
        head.mark_unchanged();
        let page = app.ask(GetChanges { after, limit }).await?;
        if page.changes.is_empty() && !wait.is_zero() {
            tokio::select! {
                Ok(()) = head.changed() => continue,
                _ = async { stopping.wait_for(|&is_stopping| is_stopping).await.is_ok() } => {}
                () = socket.hung_up() => {}
                () = tokio::time::sleep_until(deadline) => {}
            }
        }
        return Ok(Json(page));
    }
}

/// Passes each move of the feed's end to the requests that wait, until `is_done`.
pub(super) fn relay(engine: &Engine, head: &watch::Sender<Cursor>, is_done: impl Fn() -> bool) {
    while !is_done() {
        let seen = *head.borrow();
        let now = engine.wait_for_changes(seen, STOP_CHECK);
        if now != seen {
            head.send_replace(now);
            // Under load the end moves at every commit, and waking for each would cost the writer a system call.
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}
