//! Mastery of a node: the stored status, and what is true now.

use serde::{Deserialize, Serialize};

use super::{skill_set::SkillSet, view::View};
use crate::{
    curriculum::Node,
    model::{knowledge::NodeBelief, mastery::Reason, student::MasteryStatus},
    types::Time,
};

/// How a student stands on one node, judged at their own level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct NodeMastery {
    /// The node's level.
    pub level: String,
    /// The node.
    pub node: String,
    /// The probability that the student knows it.
    pub known: f32,
    /// The chance of a right answer to a typical item of the node.
    pub p: f32,
    /// The lower end of a 90% interval for `p`.
    pub low: f32,
    /// The upper end of that interval.
    pub high: f32,
    /// The stored status, which time alone never changes.
    pub status: MasteryStatus,
    /// Whether a teacher has set it.
    pub overridden: bool,
    /// Whether the status is `mastered` or `excused`.
    pub mastered: bool,
    /// Whether it is `excused`.
    pub inferred: bool,
    /// When a mastered or excused node should be reviewed; none without times.
    pub due: Option<Time>,
    /// It is mastered or excused, but `known` has faded since.
    pub due_for_review: bool,
    /// How far they have come, from 0 to 1 when it is done with. It never rises on a wrong answer or falls on a right one.
    pub progress: f32,
    /// About how many right answers in a row it will take to master it, or to end its review; 0 if it needs none.
    pub right_answers_needed: u32,
    /// Why it has its status, in plain words.
    #[schema(value_type = String)]
    pub reason: Reason,
    /// The student's responses to the node's items.
    pub responses: u32,
    /// How many of them were right.
    pub right: u32,
    /// When the latest was given.
    pub last_practised: Option<Time>,
}

impl View<'_> {
    /// The nodes of the student's level that hold any skill of `skill_set`.
    pub fn tracked(&self, skill_set: &SkillSet, at: Option<Time>) -> Vec<NodeMastery> {
        let nodes = skill_set.nodes_at(self.curriculum, self.learner.level());
        nodes.into_iter().map(|node| self.mastery(node, at)).collect()
    }

    /// Every skill of `skill_set`, practised or not.
    pub fn skills(&self, skill_set: &SkillSet, at: Option<Time>) -> Vec<NodeMastery> {
        skill_set.skills.iter().map(|&skill| self.mastery(skill, at)).collect()
    }

    /// The nodes that have a stored status, or are practised and either tracked or skills; by level, then name.
    pub fn practised(&self, at: Option<Time>) -> Vec<NodeMastery> {
        let judged = |node: &Node| {
            [self.learner.level(), self.curriculum.finest()].contains(&node.depth)
                || self.learner.record(*node).shown() != MasteryStatus::Unknown
        };
        self.practised_nodes().into_iter().filter(judged).map(|node| self.mastery(node, at)).collect()
    }

    pub(super) fn practised_nodes(&self) -> Vec<Node> {
        let mut nodes: Vec<Node> = self.learner.nodes().map(|number| self.curriculum.node(number)).collect();
        nodes.sort_unstable_by_key(|&node| (node.depth, self.curriculum.node_name(node)));
        nodes
    }

    pub fn mastery(&self, node: Node, at: Option<Time>) -> NodeMastery {
        let record = self.learner.record(node);
        let outlook = self.model.outlook(self.curriculum, self.learner, node, self.learner.level(), at);
        let (belief, is_done) = (self.belief(node, at), record.shown().is_done());
        let (due, due_for_review) =
            if record.can_fall_due() { self.due(node, belief.known, at) } else { (None, false) };
        let needs_answers = !is_done || due_for_review;
        NodeMastery {
            level: self.curriculum.level_name(node.depth).into(),
            node: self.curriculum.node_name(node).into(),
            known: belief.known,
            p: outlook.p,
            low: outlook.low,
            high: outlook.high,
            status: record.shown(),
            overridden: record.overridden.is_some(),
            mastered: is_done,
            inferred: record.shown() == MasteryStatus::Excused,
            due,
            due_for_review,
            progress: record.shown_progress(),
            right_answers_needed: if needs_answers {
                self.model.right_answers_needed(self.curriculum, node, record, belief, outlook.logit)
            } else {
                0
            },
            reason: Reason::of(record, belief.known, due_for_review),
            responses: record.responses,
            right: record.right,
            last_practised: self.learner.last_time(node),
        }
    }

    pub(super) fn belief(&self, node: Node, at: Option<Time>) -> NodeBelief {
        self.model.belief_on(self.curriculum, self.learner, node, self.learner.clock(self.learner.asked_at(at)))
    }

    /// When a node that is done with is due, and whether it is by now.
    pub(super) fn due(&self, node: Node, known: f32, at: Option<Time>) -> (Option<Time>, bool) {
        let limit = self.model.rule_on(node).due_under;
        let due = self.model.falls_under(self.curriculum, self.learner, node, limit);
        let due = due.and_then(|clock| self.learner.time_of(clock));
        (due, if due.is_some() { self.learner.asked_at(at) >= due } else { known < limit })
    }
}
