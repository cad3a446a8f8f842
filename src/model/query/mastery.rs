//! Mastery of a node: the stored status, and what is true now.

use serde::{Deserialize, Serialize};

use super::{Scope, View};
use crate::{MasteryStatus, Time, curriculum::Node};

/// How a student stands on one node, judged at their own level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
pub struct NodeMastery {
    /// The node's level.
    pub level: String,
    /// The node.
    pub node: String,
    /// The chance of a right answer to a typical item of the node.
    pub p: f32,
    /// The lower end of a 90% interval for `p`.
    pub low: f32,
    /// The upper end of that interval.
    pub high: f32,
    /// The stored status, which changes only when the student answers an item of the node.
    pub status: MasteryStatus,
    /// Whether the student can be excused practice: the status is `mastered`, or mastery is inferred.
    pub mastered: bool,
    /// A barely practised skill counts as mastered because its tracked node is, and its own `p` is high enough.
    pub inferred: bool,
    /// The status is `mastered`, but `p` has sunk since.
    pub due_for_review: bool,
    /// The student's responses to the node's items.
    pub responses: u32,
    /// How many of them were right.
    pub right: u32,
    /// When the latest was given.
    pub last_practised: Option<Time>,
}

impl View<'_> {
    /// The nodes of the student's level that hold any skill of `scope`.
    pub fn tracked(&self, scope: &Scope, at: Option<Time>) -> Vec<NodeMastery> {
        let nodes = scope.nodes_at(self.curriculum, self.learner.level());
        nodes.into_iter().map(|node| self.mastery(node, at)).collect()
    }

    /// Every skill of `scope`, practised or not.
    pub fn skills(&self, scope: &Scope, at: Option<Time>) -> Vec<NodeMastery> {
        scope.skills.iter().map(|&skill| self.mastery(skill, at)).collect()
    }

    /// The nodes that have a stored status, or are practised and either tracked or skills; by level, then name.
    pub fn practised(&self, at: Option<Time>) -> Vec<NodeMastery> {
        let judged = |node: &Node| {
            [self.learner.level(), self.curriculum.finest()].contains(&node.depth)
                || self.learner.record(*node).status != MasteryStatus::Unknown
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
        let certified = record.status == MasteryStatus::Mastered;
        NodeMastery {
            level: self.curriculum.level_name(node.depth).into(),
            node: self.curriculum.node_name(node).into(),
            p: outlook.p,
            low: outlook.low,
            high: outlook.high,
            status: record.status,
            mastered: certified || outlook.inferred,
            inferred: outlook.inferred,
            due_for_review: certified && f64::from(outlook.p) < self.model.mastery.lost_under,
            responses: record.responses,
            right: record.right,
            last_practised: self.learner.last_time(node),
        }
    }
}
