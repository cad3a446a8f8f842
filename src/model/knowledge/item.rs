//! The beliefs on an item's nodes: gathered before an answer, and moved by it.

use wide::f32x4;

use super::{
    belief::NodeBelief,
    chances::{dot, logits, stepped, with_guess},
    forgetting::{Curve, LapseEvidence, SHORTEST_GAP, survived_days},
    moves::{Moves, last_stage, likelihood, normalised},
};
use crate::{
    curriculum::{Curriculum, MAX_LEVELS, Node},
    model::{
        live::{Model, Updatable},
        logit::{NodeSums, NodeTerm},
        math::{ByDepth, Lanes, Normal, ONLY_LANE, Real, TermGroup},
        student::{Learner, StoredStages},
        weights::{ITEM_EASE, ITEM_GUESS, Population, Shape, Stages},
    },
    types::{ItemId, MOST_GUESS, grown},
};

/// An answer tells less of an item's ease than it would were the stage certain.
const EASE_INFORMATION: f32 = 0.32;
/// At 0 a guess would no longer be learned.
const LEAST_GUESS: f32 = 0.001;

/// What an item does at each stage, whoever answers it.
#[derive(Clone, Copy)]
pub(crate) struct ItemStages<'a> {
    pub(super) skills: &'a [Node],
    shape: Shape,
    pub(super) ease: f32,
    pub(super) guess: f32,
    right: f32x4,
    moves: Moves,
}

impl ItemStages<'_> {
    /// The chances of a right answer at the first stage and at the last.
    pub fn extremes(&self) -> [f32; 2] {
        let Stages { unaware, known, .. } = Stages::of(self.right);
        [unaware, known]
    }
}

impl Population {
    #[inline(always)]
    pub fn item_stages<'a>(&self, item: ItemId, skills: &'a [Node]) -> ItemStages<'a> {
        let (shape, ease) = (self.shape(skills), self.ease(item, skills));
        let guess = self.item(Some(item)).guess.mean;
        let right = with_guess((logits(shape) + f32x4::splat(ease)).logistic(), guess);
        ItemStages { skills, shape, ease, guess, right, moves: self.moves(shape) }
    }
}

/// What a student's beliefs on an item's nodes add up to, just before their answer. Each node's own is in its term.
pub(crate) struct ItemBeliefs<'a, V> {
    pub(super) item: ItemStages<'a>,
    /// Each stage's mean in each lane, and 1 over the lane's count of nodes. A level on which the item has none goes by
    /// the one above.
    by_stage: [V; 4],
    weights: V,
    has_every_level: bool,
    /// The lanes' beliefs weighted by the student's fit.
    pub(super) blend: f32x4,
    /// The part of that from nodes that the student meets for the first time, and each lane's share of such nodes.
    pub(super) starts: f32x4,
    pub(super) new_shares: V,
    /// After a gap: how the chance of a lapse depends on each weight of the forgetting curve.
    pub(super) lapse_slopes: Option<f32x4>,
    /// The chance that the student knows the item's weakest skill.
    pub known: f32,
}

impl Model {
    #[inline(always)]
    pub fn item_beliefs<'a, V: Lanes>(
        &self,
        learner: &Learner,
        item: ItemStages<'a>,
        (sums, terms): (&NodeSums<V>, &mut [NodeTerm]),
    ) -> ItemBeliefs<'a, V> {
        let ItemStages { skills, shape, .. } = item;
        let (fit, own) = (learner.fit_lanes::<V>(), skills[0].depth);
        let (mut by_depth, mut weights) = ([f32x4::ZERO; MAX_LEVELS], sums.weights);
        let (mut starts, mut new_shares, mut lapse_slopes) = (f32x4::ZERO, V::all(0.0), None);
        let (mut depths, mut weakest, shares) = (0_u32, 1.0, fit * weights);
        for term in terms {
            let (trace, depth) = (learner.traces.get(term.place as usize).unwrap_or(&self.new_trace), term.node.depth);
            term.stages = trace.stages.get().unwrap_or_else(|| {
                let start = self.population.start(shape, learner.head_start(depth).mean);
                starts += start.times(shares.lane(depth));
                new_shares = new_shares + V::load(&ONLY_LANE[usize::from(depth) % V::WIDTH]) * shares;
                start
            });
            if term.idle_seconds >= SHORTEST_GAP {
                let (faded, slopes) = Curve::of(self, learner, skills).faded(term.stages, trace, sums.moment.clock);
                *lapse_slopes.get_or_insert(f32x4::ZERO) += slopes.times(shares.lane(depth));
                term.stages = faded;
            }
            by_depth[usize::from(depth) % V::WIDTH] += term.stages;
            weakest = if depth == own { last_stage(term.stages).at_most(weakest) } else { weakest };
            depths |= 1 << depth;
        }
        let has_every_level = depths + 1 == 1 << self.level_count;
        if !has_every_level {
            weights = self.fill_levels(&mut by_depth, weights, depths);
        }
        let shares = fit * weights;
        let blend =
            by_depth.iter().zip(shares.lanes()).fold(f32x4::ZERO, |blend, (sum, &share)| blend + sum.times(share));
        let (coarser, by_stage) = (V::coarser_than(own), V::from_rows(&by_depth).map(|sums| sums * weights));
        let [.., known] = by_stage;
        let in_lanes = known * coarser + (V::all(1.0) - coarser).times(weakest);
        let known = self.known(skills[0], (in_lanes * learner.lane_weights()).sum());
        ItemBeliefs { item, by_stage, weights, has_every_level, blend, starts, new_shares, lapse_slopes, known }
    }

    #[cold]
    fn fill_levels<V: Lanes>(&self, sums: &mut ByDepth, weights: V, depths: u32) -> V {
        let mut filled = [1.0; MAX_LEVELS];
        weights.store(&mut filled);
        for depth in (1..self.level_count).filter(|depth| depths >> depth & 1 == 0) {
            (sums[depth], filled[depth]) = (sums[depth - 1], filled[depth - 1]);
        }
        V::load(&filled)
    }
}

impl<V: Lanes> ItemBeliefs<'_, V> {
    /// Takes in an answer that says nothing of knowledge: only the time that has passed counts.
    #[inline(never)]
    pub fn pass_over(&self, learner: &mut Learner, terms: &[NodeTerm]) {
        for term in terms {
            let trace = &mut learner.traces[term.place as usize];
            (trace.streak, trace.was_drilled) = (trace.streak.max(0), true);
            if term.idle_seconds >= SHORTEST_GAP {
                trace.stages = StoredStages::of(term.stages);
            }
        }
    }

    /// Each lane's likelihood of an outcome.
    #[inline(always)]
    pub fn likelihood(&self, correct: bool) -> V {
        let by_stage = self.by_stage.into_iter().zip(likelihood(self.item.right, correct).to_array());
        by_stage.fold(V::all(0.0), |sum, (lanes, chance)| sum + lanes.times(chance))
    }

    /// Learns the answer, to which the lanes gave the likelihoods `by_lane`.
    #[inline(always)]
    pub fn update(
        &self,
        model: &mut impl Updatable,
        learner: &mut Learner,
        (item, terms): (ItemId, &mut [NodeTerm]),
        (correct, by_lane): (bool, V),
    ) -> Option<CoarserPart> {
        let ItemStages { skills, right, moves, .. } = self.item;
        let (chances, step) = (likelihood(right, correct), if correct { 1 } else { -1 });
        // Any of the item's other nodes on a level may be at fault for a wrong answer instead.
        let at_fault = (by_lane / self.weights).times(f32::from(!correct));
        let (own, weights) = (skills[0].depth, learner.lane_weights::<V>());
        let (shares, mut stages, mut is_whole) =
            (weights * self.weights * V::coarser_than(own), f32x4::ZERO, self.has_every_level);
        for term in terms {
            let Some(trace) = learner.traces.get_mut(term.place as usize) else {
                is_whole = false;
                continue;
            };
            let joint = term.stages * chances;
            let others = (at_fault.lane(term.node.depth) - joint.sum()).at_least(0.0);
            term.stages = moves.forward((joint + term.stages.times(others)).times(1.0 / (joint.sum() + others)));
            stages += term.stages.times(shares.lane(term.node.depth));
            trace.stages = StoredStages::of(term.stages);
            trace.streak = if (trace.streak > 0) == correct { trace.streak.saturating_add(step) } else { step };
            (trace.last_item, trace.was_drilled) = (item, false);
            if term.idle_seconds >= SHORTEST_GAP {
                trace.survived_days = survived_days(trace.survived_days, term.idle_seconds, correct);
            }
        }

        if let Some(slopes) = self.lapse_slopes {
            let derivatives = LapseEvidence::new(slopes, self.blend, right, correct);
            learner.learn_forgetting(&derivatives);
            model.to_update().into_iter().for_each(|population| population.learn_forgetting(skills, &derivatives));
        }
        if let Some(population) = model.to_update() {
            population.learn_ease(item, skills, normalised(self.blend * chances), right, correct);
        }
        self.follow(model, learner, correct);
        is_whole.then(|| CoarserPart { stages, own_weight: weights.lane(own) })
    }
}

/// Once an answer is learned: what the coarser lanes add to the belief on each of the item's skills. It takes the item's
/// coarser nodes for the skill's own, so [`Model::belief_on`] has the last word where they differ.
#[derive(Clone, Copy)]
pub(crate) struct CoarserPart {
    stages: f32x4,
    own_weight: f32,
}

impl CoarserPart {
    #[inline(always)]
    pub fn belief_on(&self, model: &Model, learner: &Learner, term: &NodeTerm) -> NodeBelief {
        let is_alone = model.speaks_for_itself(term.node, &learner.traces[term.place as usize]);
        model.node_belief(
            term.node,
            if is_alone { term.stages } else { self.stages + term.stages.times(self.own_weight) },
        )
    }
}

impl Learner {
    /// A bit for each of an item's skills on which it is the item that they last had, although the skill has others.
    /// A right answer may then be memory of the item, and no knowledge of the skill.
    #[inline(always)]
    pub fn drilled(&self, curriculum: &Curriculum, item: ItemId, skills: &[NodeTerm]) -> u64 {
        let is_drilled = |skill: &NodeTerm| {
            self.traces[skill.place as usize].last_item == item
                && curriculum.originals_of(skill.node).any(|other| other != item)
        };
        skills.iter().rev().fold(0, |bits, skill| bits << 1 | u64::from(is_drilled(skill)))
    }

    /// Takes a right answer out of the streaks of the skills that it drilled, where it counted for the item's others.
    #[cold]
    pub fn discount_drilled(&mut self, skills: &[NodeTerm], drilled: u64) {
        for (_, skill) in (0..u64::BITS).zip(skills).filter(|(place, _)| drilled >> place & 1 == 1) {
            let trace = &mut self.traces[skill.place as usize];
            (trace.streak, trace.was_drilled) = (trace.streak - 1, true);
        }
    }
}

impl Population {
    #[inline(always)]
    fn learn_ease(&mut self, item: ItemId, skills: &[Node], belief: f32x4, right: f32x4, correct: bool) {
        let weights = grown(&mut self.items, item, &self.new_item);
        let (before, is_new, mut gradient) =
            (weights.ease, weights.is_unlearned(), f32::from(correct) - dot(belief, right));
        let mut information = dot(belief, right * (f32x4::ONE - right));
        if weights.guess.mean > 0.0 {
            let unaided = learn_guess(&mut weights.guess, belief, right, correct);
            (gradient, information) = (gradient * unaided, information * unaided * unaided);
        }
        weights.ease =
            stepped(before, ITEM_EASE.prior, gradient, EASE_INFORMATION * (gradient * gradient + information));
        // An item's prior joins the centre with its first answer.
        let change = weights.ease.mean - if is_new { 0.0 } else { before.mean };
        for skill in skills {
            grown(&mut self.nodes, skill.id, &self.new_node).centre.follow(change, is_new);
        }
    }
}

/// Returns the share of the answer's evidence that is left for the item's ease.
#[inline(never)]
fn learn_guess(guess: &mut Normal<f32>, belief: f32x4, right: f32x4, correct: bool) -> f32 {
    let unguessed = 1.0 - guess.mean;
    let unaided = (right - f32x4::splat(guess.mean)).times(1.0 / unguessed);
    let gradient = if correct { dot(belief, (f32x4::ONE - unaided) / right) } else { -1.0 / unguessed };
    let Normal { mean, var } = stepped(*guess, ITEM_GUESS.prior, gradient, gradient * gradient);
    *guess = Normal { mean: mean.clamp(LEAST_GUESS, MOST_GUESS), var };
    dot(belief, unaided / right)
}
