//! Reading a student's beliefs. Nothing here changes them.

use wide::{f32x4, f32x8};

use super::{
    chances::{dot, logits, with_guess},
    forgetting::Curve,
    moves::{last_stage, normalised},
};
use crate::{
    curriculum::{Curriculum, Node},
    model::{
        live::Model,
        math::{Real, TermGroup},
        student::{Beginning, Learner, StudentClock, Trace},
        weights::Stages,
    },
};

/// How far along each stage is.
const HEADWAY: Stages = Stages { unaware: 0.0, beginning: 0.3, near: 0.65, known: 1.0 };

/// A skill's typical guess is that of its first items, so that a query's time does not grow with their number.
const GUESSES_READ: usize = 8;

/// A student's belief on one node.
#[derive(Clone, Copy)]
pub(crate) struct NodeBelief {
    stages: f32x4,
    pub known: f32,
}

impl NodeBelief {
    /// How far the student has come, from 0 to 1.
    #[inline(always)]
    pub fn headway(&self) -> f32 {
        dot(self.stages, HEADWAY.vector())
    }
}

impl Model {
    /// A coarser node does, and so does a skill that was reset or placed, or is on a long winning streak. Any other
    /// skill goes by every lane.
    #[inline(always)]
    pub(super) fn speaks_for_itself(&self, node: Node, trace: &Trace) -> bool {
        node.depth < self.finest || self.rule.is_winning(trace) || trace.beginning != Beginning::Natural
    }

    /// Visits the nodes that speak for `node`, each with its share, its trace and its belief before any forgetting.
    #[inline(always)]
    pub(super) fn each_source(
        &self,
        curriculum: &Curriculum,
        learner: &Learner,
        node: Node,
        mut visit: impl FnMut(f32, &Trace, f32x4),
    ) {
        let stages = |trace: &Trace, depth| {
            let start = || self.population.start(self.population.shape(&[node]), learner.head_start(depth).mean);
            trace.stages.get().unwrap_or_else(start)
        };
        let own = learner.record(node);
        if self.speaks_for_itself(node, own) {
            return visit(1.0, own, stages(own, node.depth));
        }
        let (weights, mut below) = (learner.lane_weights::<f32x8>().to_array(), self.level_count);
        for level in curriculum.path(node).chunk_by(|one, other| one.depth == other.depth).rev() {
            let depth = usize::from(level[0].depth);
            let share = weights[depth..std::mem::replace(&mut below, depth)].iter().sum::<f32>() / level.len() as f32;
            for &source in level {
                let trace = learner.record(source);
                visit(share, trace, stages(trace, source.depth));
            }
        }
    }

    #[inline(never)]
    pub fn belief_on(&self, curriculum: &Curriculum, learner: &Learner, node: Node, clock: StudentClock) -> NodeBelief {
        let mut stages = f32x4::ZERO;
        self.each_source(curriculum, learner, node, |share, trace, mut belief| {
            if Curve::has_gap(trace, clock) {
                (belief, _) = Curve::of(self, learner, &[node]).faded(belief, trace, clock);
            }
            stages += belief.times(share);
        });
        self.node_belief(node, stages)
    }

    #[inline(always)]
    pub(super) fn node_belief(&self, node: Node, stages: f32x4) -> NodeBelief {
        NodeBelief { stages, known: self.known(node, last_stage(stages)) }
    }

    #[inline(always)]
    pub(super) fn known(&self, node: Node, share: f32) -> f32 {
        let share = share.at_most(1.0);
        if node.depth < self.finest { share } else { self.population.cautious(node, share) }
    }

    /// How many right answers to typical items would bring `known` to `goal`, up to `most`.
    pub fn right_answers_to(
        &self,
        curriculum: &Curriculum,
        node: Node,
        belief: NodeBelief,
        goal: f32,
        most: u32,
    ) -> u32 {
        let shape = self.population.shape(&[node]);
        let guesses =
            curriculum.originals_of(node).take(GUESSES_READ).map(|item| self.population.item(Some(item)).guess.mean);
        let (sum, count) = guesses.fold((0.0, 0.0), |(sum, count), guess| (sum + guess, count + 1.0));
        let (right, moves) =
            (with_guess(logits(shape).logistic(), sum / count.at_least(1.0)), self.population.moves(shape));
        let beliefs = std::iter::successors(Some(belief.stages), |&now| Some(moves.forward(normalised(now * right))));
        beliefs.take(most as usize).take_while(|&stages| self.known(node, last_stage(stages)) < goal).count() as u32
    }
}
