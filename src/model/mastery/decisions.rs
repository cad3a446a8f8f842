//! What people decide about a student's nodes: overrides, resets, and accepting a placement.

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::judge::DONE;
use crate::{
    curriculum::{Curriculum, Node},
    model::{
        live::Model,
        math::TermGroup,
        observation::Event,
        student::{Beginning, Learner, MasteryStatus, Override, StoredStages, Trace},
        weights::Stages,
    },
};

/// The belief that a placed skill starts from. One slip leaves it open, and a few right answers master it.
const PLACED: Stages = Stages { unaware: 0.03, beginning: 0.02, near: 0.02, known: 0.93 };

/// The order of its variants, and of those of [`Override`], is the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Decision {
    /// `None` lets the answers decide again.
    Override(Option<Override>),
    Reset,
    Place,
}

impl Model {
    /// It reaches all that lies under the `named` nodes.
    pub fn follow_decision(&self, curriculum: &Curriculum, learner: &mut Learner, decision: Decision, named: &[Node]) {
        let coarsest = match decision {
            Decision::Reset => 0,
            _ => named.iter().map(|node| node.depth).min().unwrap_or(0),
        };
        for node in covered(curriculum, named).into_iter().filter(|node| node.depth >= coarsest) {
            let place = self.place_of(learner, node.id);
            match decision {
                Decision::Override(status) => {
                    learner.traces[place].overridden = status;
                    learner.has_overrides = true;
                }
                Decision::Reset => self.reset(learner, node, place),
                Decision::Place if learner.traces[place].status.is_done() => {}
                Decision::Place => {
                    learner.set_status(place, MasteryStatus::Excused, DONE);
                    let trace = &mut learner.traces[place];
                    (trace.beginning, trace.stages) = (Beginning::Placed, StoredStages::of(PLACED.vector()));
                }
            }
        }
    }

    /// What the answers said of the student's ability, and of the nodes above, stays.
    fn reset(&self, learner: &mut Learner, node: Node, place: usize) {
        learner.set_status(place, MasteryStatus::Unknown, 0);
        // The root's time is the student's own.
        let time = if node == Node::ROOT { &learner.traces[place] } else { &self.new_trace }.time;
        learner.traces[place] = Trace { node: node.id, beginning: Beginning::Reset, time, ..self.new_trace };
        learner.ceilings.set(node, None);
        learner.runs.0.iter_mut().filter(|run| run.skill == node.id).for_each(|run| run.length = 0);
    }
}

/// The skills under some nodes, and each coarser node that has no others; coarsest first.
fn covered(curriculum: &Curriculum, named: &[Node]) -> Vec<Node> {
    let skills: HashSet<Node> = named.iter().flat_map(|&node| curriculum.skills_of(node)).collect();
    let above: HashSet<Node> = skills.iter().flat_map(|&skill| curriculum.path(skill)).chain(named).copied().collect();
    let is_whole = |&node: &Node| curriculum.skills_of(node).all(|skill| skills.contains(&skill));
    let mut nodes: Vec<Node> = above.into_iter().filter(is_whole).collect();
    nodes.sort_unstable();
    nodes
}

impl Learner {
    /// What the answers say of a node under an override is no news to anybody.
    #[cold]
    pub fn hide_overridden(&self, curriculum: &Curriculum, changes: &mut Vec<Event>) {
        let is_overridden = |node| self.record(curriculum.node(node)).overridden.is_some();
        changes.retain(|change| !matches!(*change, Event::Mastery { node, .. } if is_overridden(node)));
    }
}
