//! The part of the curriculum that a query is about.

use serde::{Deserialize, Serialize};

use crate::{
    curriculum::{Curriculum, Node},
    types::{Invalid, Result},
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

/// The skills that a [`Within`] names, found once for any number of students.
#[derive(Clone, Debug)]
pub(crate) struct SkillSet {
    pub skills: Vec<Node>,
    pub(super) is_everything: bool,
}

impl SkillSet {
    /// Without `within`, every skill.
    pub fn new(curriculum: &Curriculum, within: Option<&Within>) -> Result<Self> {
        let all = curriculum.nodes_at(curriculum.finest());
        let under = |name: &String| {
            let node = (0..=curriculum.finest()).find_map(|depth| curriculum.find_node(depth, name));
            let node = node.ok_or_else(|| {
                Invalid::UnknownNode(name.into())
                    .error(format!("there is no node or skill {name:?}; spell it as the skills table does"))
            })?;
            let mut skills =
                if node.depth == curriculum.finest() { vec![node] } else { curriculum.skills_under(node).to_vec() };
            skills.sort_unstable();
            Ok(skills)
        };
        let skill_or_under = |name: &String| {
            curriculum.find_node(curriculum.finest(), name).map_or_else(|| under(name), |skill| Ok(vec![skill]))
        };
        let mut skills = match within {
            None => return Ok(Self { skills: all.to_vec(), is_everything: true }),
            Some(Within::Node(name)) => under(name)?,
            Some(Within::Skills(names)) => names.iter().map(skill_or_under).collect::<Result<Vec<_>>>()?.concat(),
        };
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
