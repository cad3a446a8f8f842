//! Changing a student other than by a response: a pin, or learning them again.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    live::Model,
    math::with_lanes,
    observation::Event,
    query::View,
    student::{Learner, MasteryStatus},
};
use crate::{curriculum::Curriculum, types::NodeId};

impl Model {
    /// Fixes a student's level, or frees it. Their excusals follow at once.
    pub fn pin(&self, curriculum: &Curriculum, learner: &mut Learner, level: Option<u8>) {
        learner.pin(level);
        self.review_every_excusal(curriculum, learner);
    }

    /// A student who is to be learned again from their first response. Their pin stays, and so does their part in
    /// the population's mix of levels.
    pub fn started_over(&self, before: &Learner) -> Learner {
        let mut learner = self.new_learner();
        learner.pin(before.pinned());
        with_lanes!(self.level_count, V => learner.set_counted(before.counted::<V>()));
        learner
    }

    /// Gives a student who has been learned again the levels and statuses that they were given at the time, in order.
    /// Each level comes with their count of responses.
    pub fn restore(
        &self,
        learner: &mut Learner,
        levels: impl Iterator<Item = (u8, u32)>,
        statuses: impl Iterator<Item = (NodeId, MasteryStatus)>,
    ) {
        if let Some(last) = levels.last() {
            (learner.level, learner.level_since) = last;
        }
        let mut latest: BTreeMap<NodeId, MasteryStatus> =
            learner.nodes().map(|node| (node, MasteryStatus::Unknown)).collect();
        latest.extend(statuses);
        latest.into_iter().for_each(|(node, status)| self.restore_status(learner, node, status));
    }

    /// The events that take a follower of the change feed from `before` to `after`.
    pub fn changes_between(&self, curriculum: &Curriculum, before: &Learner, after: &Learner) -> Vec<Event> {
        let (from, to, fit) = (before.level(), after.level(), after.fit());
        let (p_from, p_to) = (fit[usize::from(from)], fit[usize::from(to)]);
        let switch = (from != to).then_some(Event::Switch { from, to, p_from, p_to });
        let view = View { model: self, curriculum, learner: after };
        let numbers: BTreeSet<NodeId> = before.nodes().chain(after.nodes()).collect();
        let statuses = numbers.into_iter().filter_map(|number| {
            let node = curriculum.node(number);
            let [(from, was_overridden), (to, overridden)] = [before, after]
                .map(|learner| (learner.record(node).shown(), learner.record(node).overridden.is_some()));
            (from != to || was_overridden != overridden).then(|| {
                let now = view.mastery(node, None);
                Event::Mastery { node: number, from, to, p: now.p, known: now.known, overridden }
            })
        });
        switch.into_iter().chain(statuses).collect()
    }
}
