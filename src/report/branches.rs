//! For each branch of the curriculum, whether what students know of it holds together or splits.

use super::{context::Context, figures::count, links::Link, options::PageView, table::Table};
use crate::{
    curriculum::{Curriculum, Node},
    evaluation::{Cohesion, Scorecard},
};

const MAX_BRANCHES: usize = 100;

/// The unit and the branches under it, coarsest first. None if none of them has several skills and an answer.
pub(super) fn table(context: &Context, curriculum: &Curriculum, scorecard: &Scorecard, unit: Node) -> Option<Table> {
    let nodes = (unit.depth..curriculum.finest()).flat_map(|depth| curriculum.nodes_at(depth)).copied();
    let is_shown = |&node: &Node| {
        curriculum.path(node).contains(&unit)
            && curriculum.skills_under(node).len() > 1
            && scorecard.branch(node).responses > 0
    };
    let branches: Vec<Node> = nodes.filter(is_shown).collect();
    let row = |&node: &Node| -> [Link; 6] {
        let (tally, name) = (scorecard.branch(node), curriculum.node_name(node));
        let [lead, margin] = tally.lead().map(|nats| 1000.0 * nats);
        let verdict = match tally.cohesion() {
            Cohesion::HoldsTogether => "holds together",
            Cohesion::Splits => "splits by skill",
            Cohesion::Unclear => "unclear",
        };
        [
            if node == Node::ROOT {
                "The whole course".into()
            } else {
                context.address.view(PageView::Content).to("within", name)
            },
            verdict.into(),
            curriculum.level_name(node.depth).into(),
            count(curriculum.skills_under(node).len()).into(),
            count(tally.responses).into(),
            format!("{lead:+.1} ± {margin:.1}").into(),
        ]
    };
    let mut caption =
        "A branch holds together if taking its skills as one explains the answers better than taking each \
        on its own. The lead is by how much, in nats to 1,000 answers."
            .to_owned();
    if branches.len() > MAX_BRANCHES {
        caption +=
            &format!(" These are the first {MAX_BRANCHES} of {}; choose a unit for its own.", count(branches.len()));
    }
    let columns = ["branch", "knowledge", "level", "skills", "answers", "lead"];
    (!branches.is_empty())
        .then(|| Table::new("Branches", caption, columns, branches.iter().take(MAX_BRANCHES).map(row)))
}
