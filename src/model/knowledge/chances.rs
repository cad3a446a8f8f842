//! The chances that follow from what has been learned about the stages.

use wide::f32x4;

use super::moves::{Moves, normalised};
use crate::{
    curriculum::Node,
    model::{
        math::{LOGIT_LIMIT, Lanes, Normal, Real, SharedWeights, TermGroup},
        weights::{Population, Shape, SkillKnowledge, Stages, terms},
    },
    types::ItemId,
};

/// The logit of a right answer to a typical item. The last is what it means to know a skill: were it free, it would
/// sink to wherever students are let go.
const LOGITS: Stages = Stages { unaware: -0.9, beginning: -0.05, near: 0.8, known: 2.0 };
/// Each stage lies at least this far under the last. Were they alike, practice alone would lift `known`.
const LEAST_GAPS: Stages = Stages { unaware: 1.3, beginning: 0.75, near: 0.3, known: 0.0 };
/// How much of a skill's `guess` and `slip` reaches each stage.
pub(super) const GUESS_REACH: Stages = Stages { unaware: 1.0, beginning: 0.55, near: 0.1, known: 0.0 };
pub(super) const SLIP_REACH: Stages = Stages { unaware: 0.0, beginning: 0.0, near: 0.36, known: 1.0 };
/// How much a head start favours each stage.
pub(super) const START_REACH: Stages = Stages { unaware: 0.0, beginning: 0.3, near: 0.6, known: 1.0 };
/// Before anything is learned: the odds of starting at each stage, and of a move from it against staying.
const START_ODDS: Stages = Stages { unaware: 0.35, beginning: 1.0, near: 1.0, known: 0.57 };
const UP_ODDS: Stages = Stages { unaware: 0.09, beginning: 0.19, near: 0.41, known: 0.0 };
const DOWN_ODDS: Stages = Stages { unaware: 0.0, beginning: 0.01, near: 0.01, known: 0.0007 };
/// Until its slips are learned, a skill's odds of being known are divided by 1 plus this.
const CAUTION: f32 = 1.5;

impl Population {
    /// The mean over some skills of one of their groups of weights, with what every skill has.
    #[inline(always)]
    pub(super) fn over_skills<G: TermGroup>(
        &self,
        skills: &[Node],
        group: impl Fn(&SkillKnowledge) -> &SharedWeights<G>,
    ) -> G {
        let own = |skill: &Node| group(&self.node(skill.id).knowledge).get().mean;
        let sum = skills.iter().map(own).fold(f32x4::ZERO, |sum, own| sum + own);
        G::of(sum.times(1.0 / skills.len() as f32) + group(&self.knowledge.every_skill).get().mean)
    }

    #[inline(always)]
    pub(super) fn shape(&self, skills: &[Node]) -> Shape {
        self.over_skills(skills, |skill| &skill.shape)
    }

    /// How much easier an item is than a typical one of its skills.
    #[inline(always)]
    pub(super) fn ease(&self, item: ItemId, skills: &[Node]) -> f32 {
        let centres: f32 = skills.iter().map(|skill| self.node(skill.id).centre.mean).sum();
        self.item(Some(item)).ease.mean - centres / skills.len() as f32
    }

    /// The belief about a student's stage on meeting a node.
    pub(super) fn start(&self, shape: Shape, head_start: f32) -> f32x4 {
        let tilt = START_REACH.vector().times(shape.start + head_start);
        normalised(odds(START_ODDS, self.knowledge.starts.get().mean + tilt))
    }

    #[inline(always)]
    pub(super) fn moves(&self, shape: Shape) -> Moves {
        let up = odds(UP_ODDS, self.knowledge.ups.get().mean + f32x4::splat(shape.rate));
        let down = odds(DOWN_ODDS, self.knowledge.downs.get().mean);
        let stay = f32x4::ONE / (f32x4::ONE + up + down);
        Moves { up: up * stay, down: down * stay, stay }
    }

    /// `known`, from a belief's share on the last stage.
    #[inline(always)]
    pub(super) fn cautious(&self, skill: Node, share: f32) -> f32 {
        let unlearned = self.node(skill.id).knowledge.shape.var().slip / terms::EACH_SKILL_KNOWLEDGE.0.slip.prior;
        share / (1.0 + CAUTION * unlearned * (1.0 - share))
    }
}

/// Each stage's logit of a right answer to a typical item.
#[inline(always)]
pub(super) fn logits(shape: Shape) -> f32x4 {
    let free = LOGITS.vector() + GUESS_REACH.vector().times(shape.guess) + SLIP_REACH.vector().times(shape.slip);
    let highest = f32x4::splat(Stages::of(free).known) - LEAST_GAPS.vector();
    // The stages keep their order, or a right answer could count against a student.
    let Stages { unaware, beginning, near, known } = Stages::of(free.at_most(highest));
    let beginning = beginning.at_most(near);
    Stages { unaware: unaware.at_most(beginning), beginning, near, known }.vector()
}

/// Each stage's chance on an item where a blind answer is right with chance `guess`.
#[inline(always)]
pub(super) fn with_guess(unaided: f32x4, guess: f32) -> f32x4 {
    f32x4::splat(guess) + unaided.times(1.0 - guess)
}

#[inline(always)]
fn odds(prior: Stages, learned: f32x4) -> f32x4 {
    prior.vector() * learned.within(LOGIT_LIMIT).exponential()
}

/// One Newton step. The variance keeps a share of its prior, so that a weight goes on following the log.
#[inline(always)]
pub(super) fn stepped<T: Real>(before: Normal<T>, prior: T, gradient: T, curvature: T) -> Normal<T> {
    const LEAST_SHARE: f32 = 0.016;
    let var = (before.var / (T::all(1.0) + before.var * curvature)).at_least(prior.times(LEAST_SHARE));
    Normal { mean: (before.mean + var * gradient).within(LOGIT_LIMIT), var }
}

/// Sums the products of two vectors.
#[inline(always)]
pub(super) fn dot(one: f32x4, other: f32x4) -> f32 {
    (one * other).sum()
}
