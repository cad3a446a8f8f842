//! The change feed, which can wait for the next change.

use std::time::Duration;

use axum::{Extension, extract::Query};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    caller::Caller,
    json::Json,
    refusal::{Checked, Refusal, Reply},
    socket::Socket,
};
use crate::{
    api::GetChanges,
    engine::{ChangeFilter, Changes, Cursor},
};

const MOST_CHANGES: usize = 10_000;
const LONGEST_WAIT_SECONDS: f64 = 60.0;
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
    /// Only this student's changes.
    student: Option<String>,
    /// Only those of the students who are in this class now.
    class: Option<String>,
}

/// Switches, changes of mastery, merges and erasures
///
/// Cursors outlast every correction. After a rebuild or a restore, an older one gets 410: follow again from 0.
#[utoipa::path(get, path = "/v1/changes", tag = "changes", params(Following),
    responses((status = 200, body = Changes)))]
pub(super) async fn changes(
    caller: Caller,
    Extension(socket): Extension<Socket>,
    Checked(Query(following)): Checked<Query<Following>>,
) -> Reply<Changes> {
    let (mut after, limit) =
        (following.after.unwrap_or_default(), following.limit.unwrap_or(1000).clamp(1, MOST_CHANGES));
    let wait = Duration::try_from_secs_f64(following.wait.unwrap_or(0.0).clamp(0.0, LONGEST_WAIT_SECONDS));
    let wait = wait.map_err(|_| Refusal::bad("`wait` must be a number of seconds"))?;
    let (filter, mut stopping) =
        (ChangeFilter { student: following.student, class: following.class }, caller.app.stopping.clone());
    let (mut head, deadline) = (
        (!wait.is_zero()).then(|| caller.course.feed_head(&stopping)).transpose()?,
        tokio::time::Instant::now() + wait,
    );
    loop {
        head.iter_mut().for_each(|head| head.mark_unchanged());
        let page = caller.ask(GetChanges { filter: filter.clone(), after, limit }).await?;
        after = page.cursor;
        if let Some(head) = head.as_mut().filter(|_| page.changes.is_empty()) {
            // The others' changes may never let up.
            tokio::select! {
                biased;
                () = tokio::time::sleep_until(deadline) => {}
                _ = async { stopping.wait_for(|&is_stopping| is_stopping).await.is_ok() } => {}
                () = socket.hung_up() => {}
                Ok(()) = head.changed() => continue,
            }
        }
        return Ok(Json(page));
    }
}
