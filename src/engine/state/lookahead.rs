//! Having the processor fetch what the next few responses need from memory, while it learns this one.

use prefetch_index::prefetch_index;

use super::parts::State;
use crate::{
    store::Entry,
    types::{Id, prefetch},
};

/// Students that take less than this stay in the processor's cache by themselves.
const CACHED_BYTES: usize = 1 << 20;

impl State {
    /// Each step of fetching needs what the one before it has brought.
    #[inline(always)]
    pub(super) fn look_ahead(&self, coming: &[Entry]) {
        if self.cache.bytes() < CACHED_BYTES {
            return;
        }
        let numbers = |place: usize| match coming.get(place)? {
            Entry::Response { student, answer } => Some((*student, answer.task.index())),
            _ => None,
        };
        let response = |place: usize| {
            let (student, task) = numbers(place)?;
            Some((self.cache.resident(student)?, self.catalog.tasks.get(task)?))
        };
        if let Some((student, task)) = numbers(4) {
            self.cache.prefetch(student);
            self.catalog.tasks.get(task).into_iter().for_each(prefetch);
        }
        if let Some((student, task)) = response(3) {
            prefetch(student);
            prefetch_index(&task.nodes, 0);
        }
        if let Some((student, task)) = response(2) {
            student.learner.prefetch_index(&task.nodes);
            student.history.prefetch();
            self.model.population.prefetch_item(task.item);
            self.metadata.scorecard.prefetch_item(task.item);
        }
        if let Some((student, task)) = response(1) {
            student.learner.prefetch_traces(&task.nodes);
        }
    }
}
