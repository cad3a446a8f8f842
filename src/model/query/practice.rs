//! What a student's answers on a node have been, as a teacher would count them.

use hashbrown::HashSet;

use super::{skill_set::SkillSet, view::View};
use crate::{
    curriculum::Node,
    model::student::MasteryStatus,
    types::{NodeId, Time},
};

/// The outcomes of the last five answers, or of fewer, after a leading 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LatestAnswers(u8);

impl LatestAnswers {
    pub fn count(self) -> u32 {
        self.0.ilog2()
    }

    pub fn right(self) -> u32 {
        self.0.count_ones() - 1
    }

    pub fn wrong(self) -> u32 {
        self.count() - self.right()
    }

    pub fn are_mostly_wrong(self) -> bool {
        self.wrong() > self.right()
    }

    /// Oldest first.
    pub fn outcomes(self) -> impl Iterator<Item = bool> {
        (0..self.count()).rev().map(move |place| self.0 >> place & 1 == 1)
    }
}

/// One student on one node.
#[derive(Clone, Debug)]
pub(crate) struct Practice {
    pub node: Node,
    pub name: String,
    pub status: MasteryStatus,
    pub overridden: bool,
    pub is_due: bool,
    pub is_behind: bool,
    pub p: f32,
    pub responses: u32,
    pub right: u32,
    pub latest: LatestAnswers,
    pub wrong_in_a_row: u32,
    pub last_practised: Option<Time>,
    /// The student's answers to anything since then.
    pub responses_since: u32,
}

impl Practice {
    /// The status lags behind a student who has turned the corner, and a teacher should not be told so.
    pub fn is_struggling(&self) -> bool {
        self.status == MasteryStatus::Struggling && self.latest.wrong() >= self.latest.right()
    }
}

/// One student on the skills that they have begun or have a status on, in the curriculum's order.
pub(crate) struct StudentPractice {
    pub student: String,
    /// On all items, untagged ones too. None within a unit.
    pub overall: Option<Practice>,
    /// In order of node.
    pub skills: Vec<Practice>,
}

impl StudentPractice {
    /// None unless they have met the skill.
    pub fn on(&self, skill: Node) -> Option<&Practice> {
        self.skills.binary_search_by_key(&skill, |practice| practice.node).ok().map(|place| &self.skills[place])
    }

    /// How many skills they are done with.
    pub fn mastered(&self) -> usize {
        self.skills.iter().filter(|skill| skill.status.is_done()).count()
    }
}

/// Tells the skills of a set from other nodes.
pub(crate) struct SkillFilter(Option<HashSet<NodeId>>);

impl SkillSet {
    pub fn filter(&self) -> SkillFilter {
        SkillFilter((!self.is_everything).then(|| self.skills.iter().map(|skill| skill.id).collect()))
    }
}

impl View<'_> {
    /// Its time does not grow with the skills that the student has not met.
    pub fn practice(&self, student: &str, SkillFilter(wanted): &SkillFilter, at: Option<Time>) -> StudentPractice {
        let nodes = self.learner.nodes().filter(|id| wanted.as_ref().is_none_or(|wanted| wanted.contains(id)));
        let mut skills: Vec<Node> =
            nodes.map(|id| self.curriculum.node(id)).filter(|node| node.depth == self.curriculum.finest()).collect();
        skills.sort_unstable();
        StudentPractice {
            student: student.into(),
            overall: wanted.is_none().then(|| self.practice_on(Node::ROOT, at)),
            skills: skills.into_iter().map(|skill| self.practice_on(skill, at)).collect(),
        }
    }

    fn practice_on(&self, node: Node, at: Option<Time>) -> Practice {
        let (record, feedback) = (self.learner.record(node), self.feedback(node, at));
        Practice {
            node,
            name: feedback.skill,
            p: feedback.p,
            status: record.shown(),
            overridden: record.overridden.is_some(),
            is_due: record.can_fall_due() && self.due(node, self.belief(node, at).known, at).1,
            is_behind: feedback.behind && !record.shown().is_done(),
            responses: record.responses,
            right: record.right,
            latest: LatestAnswers(record.history),
            wrong_in_a_row: record.streak.min(0).unsigned_abs().into(),
            last_practised: self.learner.last_time(node),
            responses_since: (self.learner.responses() as u16).wrapping_sub(record.position).into(),
        }
    }
}
