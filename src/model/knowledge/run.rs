//! Looking back over a run of answers to one skill.
//!
//! One answer hardly shows where a student started, whether they moved, or whether it was a guess or a slip. The
//! answers after it do. So those weights learn once a run has ended, from its whole likelihood.

use wide::f32x4;

use super::{
    chances::{GUESS_REACH, SLIP_REACH, START_REACH, dot, logits, stepped, with_guess},
    item::ItemBeliefs,
    moves::{from_above, from_below, likelihood, normalised},
};
use crate::{
    curriculum::{Curriculum, MAX_LEVELS, Node},
    model::{
        live::Updatable,
        math::{Lanes, Normal, Real, SharedWeights, TermGroup},
        student::{LONGEST_RUN, Learner, Run, Runs},
        weights::{Population, Shape, Stages, Term, terms},
    },
    types::{NodeId, grown},
};

/// A run ends after this many responses to other skills.
const IDLE: u16 = 8;
const EASE_STEPS: f32 = 32.0;
const GUESS_STEPS: f32 = 256.0;
/// The curvature of a run's likelihood by a head start: this share of its squared gradient, and this much more.
const HEAD_START_CURVATURE: [f32; 2] = [0.3, 0.02];
/// The stages keep their order, and the plateau at which students settle is the last of them.
const EACH_SKILL_BOUNDS: [Shape; 2] = [
    Shape { guess: -1.5, slip: -1.2, start: -4.0, rate: -4.0 },
    Shape { guess: 1.0, slip: 1.5, start: 4.0, rate: 4.0 },
];
const EVERY_SKILL_BOUNDS: [Shape; 2] = [
    Shape { guess: -1.5, slip: -0.6, start: -7.0, rate: -7.0 },
    Shape { guess: 0.7, slip: 1.0, start: 7.0, rate: 7.0 },
];
const LEAST_UPS: Stages = Stages { unaware: f32::MIN, beginning: f32::MIN, near: -0.8, known: f32::MIN };

/// The gradient of a run's log likelihood, stage by stage.
#[derive(Default)]
struct RunGradient {
    starts: f32x4,
    ups: f32x4,
    downs: f32x4,
    logits: f32x4,
}

impl<V: Lanes> ItemBeliefs<'_, V> {
    /// Adds an answer to its skill's run, or begins one if there is room.
    #[inline(always)]
    pub(super) fn follow(&self, model: &mut impl Updatable, learner: &mut Learner, correct: bool) {
        // The skills of an item take turns.
        let skills = self.item.skills;
        let skill =
            if let [only] = skills { *only } else { skills[learner.responses as usize / LONGEST_RUN % skills.len()] };
        let open = learner.runs.place_of(skill.id);
        let place = match open {
            Some(place) if self.lapse_slopes.is_none() => place,
            _ => {
                open.into_iter().for_each(|place| look_back(model, learner, place));
                let Some(place) = learner.runs.0.iter().position(|run| run.length == 0) else { return };
                learner.runs.0[place] = self.begin(skill);
                place
            }
        };
        let run = &mut learner.runs.0[place];
        run.eases[usize::from(run.length)] = (self.item.ease * EASE_STEPS) as i8;
        run.guesses[usize::from(run.length)] = (self.item.guess * GUESS_STEPS) as u8;
        run.outcomes |= u16::from(correct) << run.length;
        (run.length, run.position) = (run.length + 1, learner.responses as u16);
        if usize::from(run.length) == LONGEST_RUN {
            look_back(model, learner, place);
        }
    }

    fn begin(&self, skill: Node) -> Run {
        let carried = (self.blend - self.starts).at_least(f32x4::ZERO).to_array();
        let mut run = Run { skill: skill.id, carried, ..Run::default() };
        self.new_shares.store(&mut run.new_lanes);
        run
    }
}

impl Runs {
    /// The place of a skill's open run.
    #[inline(always)]
    fn place_of(&self, skill: NodeId) -> Option<usize> {
        self.0.iter().position(|run| run.length > 0 && run.skill == skill)
    }

    /// Before a response to `nodes`: ends the runs that it leaves idle, and those whose skill it would teach unseen,
    /// through the student's tracked node.
    #[inline(always)]
    pub fn end_interrupted(model: &mut impl Updatable, curriculum: &Curriculum, learner: &mut Learner, nodes: &[Node]) {
        for place in 0..learner.runs.0.len() {
            let Run { skill, length, position, .. } = learner.runs.0[place];
            if length == 0 || nodes.iter().any(|node| node.id == skill) {
                continue;
            }
            let shares_tracked = || {
                let mut tracked = nodes.iter().filter(|node| node.depth == learner.level);
                tracked.any(|node| curriculum.path(curriculum.node(skill)).contains(node))
            };
            if (learner.responses as u16).wrapping_sub(position) >= IDLE
                || (learner.level < model.finest && shares_tracked())
            {
                look_back(model, learner, place);
            }
        }
    }

    /// Ends a skill's run, since a tutor will now leave it.
    pub fn end(model: &mut impl Updatable, learner: &mut Learner, skill: NodeId) {
        if let Some(place) = learner.runs.place_of(skill) {
            look_back(model, learner, place);
        }
    }
}

#[inline(never)]
fn look_back(model: &mut impl Updatable, learner: &mut Learner, place: usize) {
    let run = learner.runs.0[place];
    learner.runs.0[place].length = 0;
    let population = &model.population;
    let shape = population.shape(&[Node { id: run.skill, depth: model.finest }]);
    let new_lanes = || (0..).zip(run.new_lanes).filter(|&(_, weight)| weight > 0.0);
    let (mut starts, mut first) = ([f32x4::ZERO; MAX_LEVELS], f32x4::from_array(run.carried));
    for (depth, weight) in new_lanes() {
        starts[usize::from(depth)] = population.start(shape, learner.head_start(depth).mean);
        first += starts[usize::from(depth)].times(weight);
    }
    let (mut scores, by_start) = run.scores(population, shape, first);
    for (depth, weight) in new_lanes() {
        let start = starts[usize::from(depth)];
        let in_lane = dot(start, by_start);
        let shift = start * (by_start - f32x4::splat(in_lane));
        scores.starts += shift.times(weight / dot(first, by_start));
        let (gradient, [share, least]) = (dot(shift, START_REACH.vector()) / in_lane, HEAD_START_CURVATURE);
        let learned =
            stepped(learner.head_start(depth), terms::HEAD_START, gradient, share * gradient * gradient + least);
        learner.set_head_start(depth, learned);
    }
    if let Some(population) = model.to_update() {
        population.learn_run(run.skill, &scores);
    }
}

impl Run {
    /// The forward and backward passes. Also gives the run's likelihood from each first stage, up to a factor.
    #[inline(always)]
    fn scores(&self, population: &Population, shape: Shape, first: f32x4) -> (RunGradient, f32x4) {
        let (logits, moves) = (logits(shape), population.moves(shape));
        let correct = |at: usize| self.outcomes >> at & 1 == 1;
        let (mut steps, mut belief) = ([[f32x4::ZERO; 3]; LONGEST_RUN], first);
        let steps = &mut steps[..self.length.into()];
        for (at, (step, ease)) in steps.iter_mut().zip(self.eases).enumerate() {
            let unaided = (logits + f32x4::splat(f32::from(ease) / EASE_STEPS)).logistic();
            let right = with_guess(unaided, f32::from(self.guesses[at]) / GUESS_STEPS);
            *step = [normalised(belief * likelihood(right, correct(at))), right, unaided / right];
            belief = moves.forward(step[0]);
        }
        // From each stage, the likelihood of the answers after the one in hand.
        let (mut scores, mut later) = (RunGradient::default(), f32x4::ONE);
        for (at, &[belief, right, unguessed]) in steps.iter().enumerate().rev() {
            let (above, below) = (from_above(later), from_below(later));
            let ahead = moves.stay * later + moves.up * above + moves.down * below;
            let weights = belief / f32x4::splat(dot(belief, ahead));
            scores.ups += weights * moves.up * (above - ahead);
            scores.downs += weights * moves.down * (below - ahead);
            scores.logits += weights * ahead * (f32x4::splat(correct(at).into()) - right) * unguessed;
            later = normalised(ahead * likelihood(right, correct(at)));
        }
        (scores, later)
    }
}

impl Population {
    #[inline(always)]
    fn learn_run(&mut self, skill: NodeId, scores: &RunGradient) {
        const FREE: [f32x4; 2] = [f32x4::splat(f32::MIN), f32x4::splat(f32::MAX)];
        let prior = |terms: Stages<Term>| terms.map(|term| term.prior);
        let shared = &mut self.knowledge;
        learn(&mut shared.starts, prior(terms::STARTS), scores.starts, FREE);
        learn(&mut shared.ups, prior(terms::UPS), scores.ups, [LEAST_UPS.vector(), FREE[1]]);
        learn(&mut shared.downs, prior(terms::DOWNS), scores.downs, FREE);
        let gradient = Shape {
            guess: dot(scores.logits, GUESS_REACH.vector()),
            slip: dot(scores.logits, SLIP_REACH.vector()),
            start: dot(scores.starts, START_REACH.vector()),
            rate: scores.ups.sum(),
        };
        for (weights, (terms, _), bounds) in [
            (&mut shared.every_skill, terms::EVERY_SKILL_KNOWLEDGE, EVERY_SKILL_BOUNDS),
            (
                &mut grown(&mut self.nodes, skill, &self.new_node).knowledge,
                terms::EACH_SKILL_KNOWLEDGE,
                EACH_SKILL_BOUNDS,
            ),
        ] {
            learn(&mut weights.shape, terms.map(|term| term.prior), gradient.vector(), bounds.map(TermGroup::vector));
        }
    }
}

/// A squared gradient stands for the curvature, as its expectation is.
#[inline(always)]
fn learn<G: TermGroup>(weights: &mut SharedWeights<G>, prior: G, gradient: f32x4, [least, most]: [f32x4; 2]) {
    let Normal { mean, var } = stepped(weights.get(), prior.vector(), gradient, gradient * gradient);
    weights.set(Normal { mean: mean.at_least(least).at_most(most), var });
}
