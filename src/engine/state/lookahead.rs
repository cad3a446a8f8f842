//! Having the processor fetch the next few responses' students from memory, while it learns this one.

use super::parts::State;
use crate::{store::Entry, types::Id};

/// Students that take less than this stay in the processor's cache by themselves.
const CACHED_BYTES: usize = 1 << 20;

impl State {
    /// Each step of fetching needs what the one before it has brought.
    #[inline(always)]
    pub(super) fn look_ahead(&self, coming: &[Entry]) {
        if self.cache.bytes() < CACHED_BYTES {
            return;
        }
        let response = |place: usize| match coming.get(place)? {
            Entry::Response { student, answer } => {
                Some((self.cache.resident(*student)?, &self.catalog.tasks.get(answer.task.index())?.nodes))
            }
            _ => None,
        };
        if let Some((student, _)) = response(3) {
            student.prefetch();
        }
        if let Some((student, nodes)) = response(2) {
            student.learner.prefetch_index(nodes);
            student.history.prefetch();
        }
        if let Some((student, nodes)) = response(1) {
            student.learner.prefetch_traces(nodes);
        }
    }
}
