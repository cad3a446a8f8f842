//! The paper's two preprocessing rules, shared by the live model and the batch study.

use crate::{
    curriculum::{Curriculum, Node, Nodes},
    types::ItemId,
};

/// Scaffolding compensation: the items that also count as answered correctly, given this answer to `item`.
///
/// Scaffolds are shown only after a wrong answer to their original, so without this only weak students meet them.
pub(crate) fn compensated_scaffolds(curriculum: &Curriculum, item: ItemId, correct: bool) -> &[ItemId] {
    if correct { curriculum.scaffolds(item) } else { &[] }
}

/// The nodes of an item's own finest level: its skills, or the root if it is untagged.
#[inline]
pub(crate) fn skills(nodes: &[Node]) -> &[Node] {
    let finest = nodes.last().map_or(0, |node| node.depth);
    &nodes[nodes.iter().take_while(|node| node.depth < finest).count()..]
}

/// Credit-blame: the nodes that an answer counts toward, in the order of `nodes`.
///
/// A right answer counts toward all of them. A wrong one counts against the skill on which the student has done
/// worst, and the nodes above it. `record` gives the student's right answers and responses so far on a skill.
pub(crate) fn credit_or_blame(
    curriculum: &Curriculum,
    nodes: &[Node],
    correct: bool,
    record: impl Fn(Node) -> (u32, u32),
) -> Nodes {
    // One imagined success and one failure place an unpractised skill in the middle.
    let success = |&skill: &Node| {
        let (right, responses) = record(skill);
        (f64::from(right) + 1.0) / (f64::from(responses) + 2.0)
    };
    match skills(nodes).iter().min_by(|a, b| success(a).total_cmp(&success(b))) {
        Some(&weakest) if !correct && skills(nodes).len() > 1 => {
            let above = curriculum.ancestors(weakest);
            nodes.iter().copied().filter(|node| [Node::ROOT, weakest].contains(node) || above.contains(node)).collect()
        }
        _ => Nodes::from(nodes),
    }
}
