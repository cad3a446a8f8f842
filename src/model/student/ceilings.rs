//! Failing a skill that nobody has ever got right must not raise its `p`.
//!
//! Elsewhere a wrong answer may raise `p`, because the log shows that practice pays. Here it shows nothing of the
//! kind, and a rise would come only from weights that failures alone cannot tell apart.

use crate::{curriculum::Node, model::math::Real, types::NodeId};

/// A student keeps this many ceilings, the latest.
const KEPT: usize = 16;

/// Node numbers, each with the logit that its `p` stays under until the student's next response to it.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Ceilings(Vec<(NodeId, f32)>);

impl Ceilings {
    #[inline(always)]
    pub fn cap(&self, node: Node, logit: f32) -> f32 {
        self.0.iter().find(|(number, _)| *number == node.id).map_or(logit, |&(_, ceiling)| logit.at_most(ceiling))
    }

    #[inline(always)]
    pub fn set(&mut self, node: Node, ceiling: Option<f32>) {
        if ceiling.is_some() || !self.0.is_empty() {
            self.replace(node, ceiling);
        }
    }

    #[cold]
    fn replace(&mut self, node: Node, ceiling: Option<f32>) {
        self.0.retain(|&(number, _)| number != node.id);
        self.0.extend(ceiling.map(|ceiling| (node.id, ceiling)));
        self.0.drain(..self.0.len().saturating_sub(KEPT));
    }
}
