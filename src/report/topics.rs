//! Skills gathered under the coarser nodes that hold them.

use hashbrown::HashMap;

use crate::curriculum::{Curriculum, Node};

pub(super) struct Topic {
    /// None for the skills that have no node on the level.
    pub node: Option<Node>,
    pub name: String,
    pub skills: Vec<Node>,
}

/// In order of first appearance, with the skills of no topic last.
pub(super) fn gather(curriculum: &Curriculum, skills: &[Node], depth: u8) -> Vec<Topic> {
    let (mut places, mut topics) = (HashMap::new(), Vec::<Topic>::new());
    for &skill in skills {
        let node = curriculum.ancestors(skill).iter().copied().find(|node| node.depth == depth);
        let place = *places.entry(node).or_insert(topics.len());
        if place == topics.len() {
            let name = node.map_or("Other skills", |node| curriculum.node_name(node)).into();
            topics.push(Topic { node, name, skills: Vec::new() });
        }
        topics[place].skills.push(skill);
    }
    topics.sort_by_key(|topic| topic.node.is_none());
    if let [Topic { node: None, name, .. }] = &mut topics[..] {
        *name = "Skills".into();
    }
    topics
}

/// The level of the headings over a unit's skills: its own, or for the whole course the broadest.
pub(super) fn heading_depth(curriculum: &Curriculum, unit: Node) -> u8 {
    unit.depth.max(1).min(curriculum.finest().saturating_sub(1))
}
