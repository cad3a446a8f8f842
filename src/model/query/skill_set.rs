//! The part of the curriculum that a query is about.

use serde::{Deserialize, Serialize};

use crate::{
    curriculum::{Curriculum, Node},
    types::Result,
};

/// A course or unit: one node of any level, or a list of skills.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(untagged, expecting = "`within` must be a node's name or a list of skills")]
pub enum Within {
    /// Every skill under this node. A name that several levels use means the coarsest.
    Node(String),
    /// These skills, in this order. A name that is no skill but a coarser node stands for the skills under it.
    Skills(Vec<String>),
}

impl Within {
    /// One name may be of any level, and several are a list.
    pub(crate) fn of(mut nodes: Vec<String>) -> Self {
        if nodes.len() == 1 { Self::Node(nodes.remove(0)) } else { Self::Skills(nodes) }
    }
}

impl Within {
    pub(crate) fn nodes(&self, curriculum: &Curriculum) -> Result<Vec<Node>> {
        match self {
            Self::Node(name) => curriculum.require_node(name).map(|node| vec![node]),
            Self::Skills(names) => names.iter().map(|name| curriculum.require_skill_or_node(name)).collect(),
        }
    }
}

/// The skills that a [`Within`] names, found once for any number of students.
#[derive(Clone, Debug)]
pub(crate) struct SkillSet {
    pub skills: Vec<Node>,
    pub(super) is_everything: bool,
}

impl SkillSet {
    /// Without `within`, every skill.
    pub fn new(curriculum: &Curriculum, within: Option<&Within>) -> Result<Self> {
        let Some(within) = within else {
            return Ok(Self { skills: curriculum.nodes_at(curriculum.finest()).to_vec(), is_everything: true });
        };
        let mut skills = Vec::new();
        for node in within.nodes(curriculum)? {
            let before = skills.len();
            skills.extend(curriculum.skills_of(node));
            skills[before..].sort_unstable();
        }
        let mut seen = hashbrown::HashSet::new();
        skills.retain(|&skill| seen.insert(skill));
        Ok(Self { skills, is_everything: false })
    }

    /// The nodes at `depth` that hold any of the skills, in the curriculum's order.
    pub(super) fn nodes_at(&self, curriculum: &Curriculum, depth: u8) -> Vec<Node> {
        if self.is_everything || depth == 0 {
            return curriculum.nodes_at(depth).to_vec();
        }
        let above = self.skills.iter().flat_map(|&skill| curriculum.ancestors(skill));
        let mut nodes: Vec<Node> = above.chain(&self.skills).copied().filter(|node| node.depth == depth).collect();
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }
}
