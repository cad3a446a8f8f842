//! The thread that writes the status log. Nothing else waits for it, however slow the log's reader.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::{
    queue::Sender,
    status_log::{LogEvent, PeriodicSummary, StatusLog},
};
use crate::{
    config::{DaemonSettings, seconds},
    engine::{ChangeFilter, ChangeKind, Cursor, Engine, Status},
    model::MasteryStatus::{Learning, Unknown},
    types::{Activity, release_memory},
};

const POLL: Duration = Duration::from_millis(100);
/// Of a backlog of changes, only this many are read in one turn; the rest are just counted.
const CHANGES_PER_TURN: usize = 1024;

pub(super) struct Reporter {
    engine: Engine,
    sender: Sender,
    log: StatusLog,
    summary_interval: Duration,
    last_summary: (Instant, Status, Activity),
    /// The feed's end at the last turn, and the switches up to there.
    cursor: (Cursor, u64),
    lines_per_second: usize,
    second: Second,
}

/// One second's lines.
struct Second {
    began: Instant,
    switch_lines: usize,
    mastery_lines: usize,
    notice_lines: usize,
    unshown_switches: u64,
    unshown_mastery: u64,
}

impl Second {
    fn new() -> Self {
        Self {
            began: Instant::now(),
            switch_lines: 0,
            mastery_lines: 0,
            notice_lines: 0,
            unshown_switches: 0,
            unshown_mastery: 0,
        }
    }
}

impl Reporter {
    pub fn new(engine: Engine, sender: Sender, log: StatusLog, settings: &DaemonSettings) -> Self {
        let status = engine.status();
        Self {
            cursor: (status.cursor, status.switches),
            last_summary: (Instant::now(), status, sender.activity()),
            engine,
            sender,
            log,
            summary_interval: seconds(settings.summary_seconds),
            lines_per_second: settings.lines_per_second,
            second: Second::new(),
        }
    }

    pub fn run(mut self, events: &Receiver<LogEvent>, stopping: &Receiver<()>) {
        self.summarise();
        loop {
            let is_last = stopping.recv_timeout(POLL.min(self.summary_interval)) == Err(RecvTimeoutError::Disconnected);
            for event in events.try_iter().take(events.capacity().unwrap_or(0)) {
                // The summary counts the rows of those that are left out.
                if take_line(&mut self.second.notice_lines, self.lines_per_second.max(10)) {
                    self.log.write(&event);
                }
            }
            self.follow_changes();
            release_memory();
            if is_last || self.second.began.elapsed() >= Duration::from_secs(1) {
                self.end_second();
            }
            if is_last || self.last_summary.0.elapsed() >= self.summary_interval {
                self.summarise();
            }
            if is_last {
                return;
            }
        }
    }

    fn follow_changes(&mut self) {
        if self.engine.cursor() == self.cursor.0 {
            return;
        }
        let (head, switches) = self.engine.feed_end();
        let (seen, seen_switches) = std::mem::replace(&mut self.cursor, (head, switches));
        let count = head.sequence.saturating_sub(seen.sequence);
        let Ok(page) =
            self.engine.state_reader().changes(&ChangeFilter::default(), seen, CHANGES_PER_TURN.min(count as usize))
        else {
            if seen.sequence > 0 {
                self.log.write(&LogEvent::Info { message: "the change feed is in a new epoch".into() });
            }
            return;
        };
        let mut unshown_switches = switches.saturating_sub(seen_switches);
        let mut unshown_mastery = count.saturating_sub(unshown_switches);
        for change in page.changes {
            // A node's first status is routine, and must leave lines for mastery won or lost.
            let is_routine = matches!(change.kind, ChangeKind::Mastery { from: Unknown, to: Learning, .. });
            let (second, limit) = (&mut self.second, self.lines_per_second / if is_routine { 2 } else { 1 });
            let (lines, unshown, event) = match change.kind {
                ChangeKind::Switch { .. } => {
                    (&mut second.switch_lines, &mut unshown_switches, LogEvent::Switch(change))
                }
                ChangeKind::Mastery { .. } => {
                    (&mut second.mastery_lines, &mut unshown_mastery, LogEvent::Mastery(change))
                }
                ChangeKind::Merged { .. } | ChangeKind::Erased => {
                    (&mut second.mastery_lines, &mut unshown_mastery, LogEvent::Info { message: change.to_string() })
                }
            };
            if take_line(lines, limit) {
                *unshown = unshown.saturating_sub(1);
                self.log.write(&event);
            }
        }
        self.second.unshown_switches += unshown_switches;
        self.second.unshown_mastery += unshown_mastery;
    }

    fn end_second(&mut self) {
        let Second { unshown_switches, unshown_mastery, .. } = std::mem::replace(&mut self.second, Second::new());
        if unshown_switches + unshown_mastery > 0 {
            self.log.write(&LogEvent::Burst { switches: unshown_switches, mastery_changes: unshown_mastery });
        }
    }

    fn summarise(&mut self) {
        let (now, activity) = (self.engine.status(), self.sender.activity());
        let (then, before, earlier) = &self.last_summary;
        let total_loss = |status: &Status| status.log_loss.unwrap_or(0.0) * status.scored as f64;
        // After a rebuild the totals are of other predictions, so their difference means nothing.
        let applied = now.scored.saturating_sub(before.scored);
        let is_comparable = applied > 0 && (now.cursor.epoch == before.cursor.epoch);
        let digest = PeriodicSummary {
            responses: now.responses,
            students: now.students,
            levels: now.levels.iter().map(|level| (level.name.clone(), level.students.into())).collect(),
            applied,
            rate: applied as f64 / then.elapsed().as_secs_f64().max(1e-3),
            backlog: activity.queued + now.replica.as_ref().and_then(|replica| replica.lag).unwrap_or(0),
            backlog_bytes: activity.unread_bytes,
            log_loss: is_comparable.then(|| (total_loss(&now) - total_loss(before)) / applied as f64),
            switches: now.switches.saturating_sub(before.switches),
            duplicates: activity.duplicates - earlier.duplicates,
            skipped: activity.skipped - earlier.skipped,
            rejected: activity.rejected + activity.conflicts - earlier.rejected - earlier.conflicts,
            untagged: now.untagged.saturating_sub(before.untagged),
            halted: now.halted.clone(),
        };
        // The default course's line shows that the daemon is alive. Many idle others would only bury it.
        let is_idle = (now.responses, &now.halted, Activity { rate: 0.0, ..activity })
            == (before.responses, &None, Activity { rate: 0.0, ..*earlier });
        if self.log.course.is_none() || !is_idle {
            self.log.write(&LogEvent::Summary(Box::new(digest)));
        }
        self.last_summary = (Instant::now(), now, activity);
    }
}

fn take_line(used: &mut usize, limit: usize) -> bool {
    let is_free = *used < limit;
    *used += usize::from(is_free);
    is_free
}
