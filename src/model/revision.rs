//! What differs between two versions of a student, after a pin or a void.

use super::{Event, Learner, Model, View};
use crate::curriculum::Curriculum;

impl Model {
    /// The events that take a follower of the change feed from `before` to `after`.
    pub fn changes_between(&self, curriculum: &Curriculum, before: &Learner, after: &Learner) -> Vec<Event> {
        let (from, to, fit) = (before.level(), after.level(), after.fit());
        let (p_from, p_to, responses) = (fit[usize::from(from)], fit[usize::from(to)], after.responses() as u32);
        let switch = (from != to).then_some(Event::Switch { from, to, p_from, p_to, responses });
        let view = View { model: self, curriculum, learner: after };
        let statuses = before.nodes().filter_map(|number| {
            let node = curriculum.node(number);
            let (from, to) = (before.record(node).status, after.record(node).status);
            (from != to).then(|| Event::Mastery { node: number, from, to, p: view.mastery(node, None).p })
        });
        switch.into_iter().chain(statuses).collect()
    }
}
