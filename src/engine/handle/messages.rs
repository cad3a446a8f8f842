//! Applying the responses of a topic. Replicas read it in batches of any size, and restart anywhere, so the result is
//! always that of one message at a time.

use std::{borrow::Cow, ops::Range};

use super::open::Engine;
use crate::{
    engine::{
        identity::{FrameBuilder, Intake},
        rewrite::brings_nodes,
        state::TopicPosition,
        write::{Verdict, Writer, conflict},
    },
    types::{MessageLog, Omission, Outcome, Result, Submission, Summary, TaskId},
};

/// The position after each message, by its place among those in hand.
type Positions<'a> = &'a dyn Fn(usize) -> TopicPosition;

impl Engine {
    /// Each request is a message. The caller syncs.
    pub(crate) fn apply_requests(&self, requests: &[Submission], positions: Positions) -> Result<Vec<Vec<Verdict>>> {
        let mut verdicts = Vec::with_capacity(requests.len());
        while let rest @ [first, ..] = &requests[verdicts.len()..] {
            // One that could change the levels goes alone, since that may take a rebuild.
            let together = {
                let catalog = &self.core.state.read().catalog;
                rest.iter().take_while(|request| !brings_nodes(catalog, request.batch.tasks.iter())).count()
            };
            let group = &rest[..together.max(1)];
            match self.store(group, Some(positions(verdicts.len() + group.len() - 1))) {
                Err(error) if error.is_bad_input() && together == 0 => {
                    verdicts.push(vec![Verdict::omitted(&Omission::Rejected(error.to_string())); first.record_count()]);
                }
                stored => verdicts.extend(stored?),
            }
        }
        Ok(verdicts)
    }

    /// The same for messages whose senders wait for no verdict. Runs of those that are new beyond doubt go in as one.
    pub(crate) fn apply_messages(&self, mut messages: MessageLog, positions: Positions) -> Result<Summary> {
        if let Cow::Owned(renamed) = self.core.following_merges(&messages.log) {
            messages.log = renamed;
        }
        messages.end_deliveries();
        let (batch, count) = (&messages.log.batch, messages.message_count());
        let mut intake = Intake::of_messages(&messages);
        let doubtful = intake.find_doubtful(&mut Writer::wait(&self.core)?)?;
        let is_doubtful = |message: usize| doubtful[messages.rows(message..message + 1)].contains(&true);
        let mut is_settled = vec![false; batch.tasks.len()];
        let (mut summary, mut start) = (Summary { skipped: messages.log.skipped.clone(), ..Summary::default() }, 0);
        while start < count {
            let state = self.core.state.read();
            let mut settles = |task: TaskId| {
                is_settled[task] =
                    is_settled[task] || !brings_nodes(&state.catalog, [batch.tasks.get(task)].into_iter());
                is_settled[task]
            };
            let without_voids = || (start..count).take_while(|&message| messages.voids(message).is_empty());
            let is_plain = |&message: &usize| {
                !is_doubtful(message)
                    && batch.rows[messages.rows(message..message + 1)].iter().all(|row| settles(row.task))
            };
            let plain = without_voids().take_while(is_plain).count();
            drop(state);
            if plain > 0 {
                let rows = messages.rows(start..start + plain);
                summary.applied += rows.len() as u64;
                start += plain;
                self.append_new(&mut intake, rows, positions(start - 1))?;
                continue;
            }
            let (numbering, end) = (
                self.core.numbering(),
                start + without_voids().take_while(|&message| is_doubtful(message)).count().max(1),
            );
            self.judge_each(&messages, start..end, positions, &mut summary)?;
            if self.core.numbering() != numbering {
                intake.forget_task_numbers();
                is_settled.fill(false);
            }
            start = end;
        }
        Ok(summary)
    }

    fn append_new(&self, intake: &mut Intake, rows: Range<usize>, position: TopicPosition) -> Result<()> {
        let (mut writer, mut frame) = (Writer::wait(&self.core)?, FrameBuilder::default());
        frame.add(&self.core.identity.lock(), intake, rows, None);
        writer.commit_live(frame.entries, Some(position), |_, _| {})
    }

    /// Only the first may have voids. Those come before its position, so that a crash can only repeat them.
    fn judge_each(
        &self,
        messages: &MessageLog,
        range: Range<usize>,
        positions: Positions,
        summary: &mut Summary,
    ) -> Result<()> {
        summary.voided += self.core.void_everywhere(messages.voids(range.start))?;
        let requests: Vec<_> = range.clone().map(|message| messages.request(message)).collect();
        let verdicts = self.apply_requests(&requests, &|place| positions(range.start + place))?;
        for (message, verdicts) in range.zip(verdicts) {
            for (index, Verdict { status, reason, .. }) in messages.rows(message..message + 1).zip(verdicts) {
                let reason = reason.unwrap_or_default();
                match status {
                    Outcome::Applied => summary.applied += 1,
                    Outcome::Duplicate => summary.duplicates += 1,
                    Outcome::Skipped => *summary.skipped.entry(reason).or_default() += 1,
                    Outcome::Conflict | Outcome::Rejected => {
                        let reason = format!("at offset {}, {reason}", messages.log.batch.line(index));
                        summary.conflicts.push(conflict(&messages.log, index, reason));
                    }
                }
            }
        }
        Ok(())
    }
}
