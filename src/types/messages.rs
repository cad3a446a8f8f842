//! The responses of many messages of a topic, in one batch.

use std::ops::Range;

use super::{
    log::Log,
    submission::{Omission, Submission},
};

/// Each message counts as a request of its own would. A row's line is its message's offset.
#[derive(Clone, Default)]
pub(crate) struct MessageLog {
    pub log: Log,
    /// How many rows and voids there are, up to the end of each message.
    ends: Vec<[usize; 2]>,
}

impl MessageLog {
    pub fn new(log: Log, ends: Vec<[usize; 2]>) -> Self {
        Self { log, ends }
    }

    pub fn message_count(&self) -> usize {
        self.ends.len()
    }

    fn span(&self, messages: Range<usize>, kind: usize) -> Range<usize> {
        let before = |message: usize| message.checked_sub(1).map_or(0, |last| self.ends[last][kind]);
        before(messages.start)..before(messages.end)
    }

    pub fn rows(&self, messages: Range<usize>) -> Range<usize> {
        self.span(messages, 0)
    }

    pub fn voids(&self, message: usize) -> &[String] {
        &self.log.voids[self.span(message..message + 1, 1)]
    }

    /// One message by itself. Its rows come first.
    pub fn request(&self, message: usize) -> Submission {
        let batch = self.log.batch.part(self.rows(message..message + 1));
        let omissions = (batch.rows.len()..).zip(self.voids(message).iter().cloned().map(Omission::Void)).collect();
        Submission { batch, omissions, ..Submission::default() }
    }

    /// Marks each student's last row of each message.
    pub fn end_deliveries(&mut self) {
        let (mut met_in, mut ends) = (vec![usize::MAX; self.log.batch.students.len()], vec![false; self.log.len()]);
        for message in 0..self.message_count() {
            for index in self.rows(message..message + 1).rev() {
                ends[index] = std::mem::replace(&mut met_in[self.log.batch.rows[index].student], message) != message;
            }
        }
        self.log.batch.ends_delivery = ends;
    }
}
