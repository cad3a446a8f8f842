//! A node's `p`: a student's chance on a typical item of it.

use wide::f32x4;

use super::{
    features::Encounter,
    sums::{NodeSums, NodeTerm, NodeTerms},
};
use crate::{
    curriculum::{Curriculum, Node},
    model::{
        live::Model,
        math::{Derivatives, LOGIT_LIMIT, Lanes, Normal, Pair, Real, pair, with_lanes},
        observation::Prediction,
        student::{Beginning, Learner, MasteryStatus},
        weights::{LEAST_GAIN, Population, Typical},
    },
    types::Time,
};

/// How far calibration may move the intercept and the slope of mastery's logit.
const MOST_CORRECTION: f32x4 = f32x4::from_array([1.0, 0.5, f32::MAX, f32::MAX]);

/// The logit of a right answer to a typical item of a node, in one lane.
#[derive(Clone, Copy)]
pub(crate) struct TypicalLogit {
    /// For an average student with the same practice, and what this student's own effects add.
    pub others: Normal<f32>,
    pub own: Normal<f32>,
}

/// An item's weakest skill: the logit of its `p`, and that before calibration and under no ceiling.
#[derive(Clone, Copy)]
pub(crate) struct Rated {
    plain: f32,
    pub logit: f32,
}

impl Model {
    /// The typical logit of one of an item's nodes: its own term takes the place of its level's mean, and finer ones drop out.
    #[inline(always)]
    fn typical_logit<V: Lanes>(&self, sums: &NodeSums<V>, term: &NodeTerm, level: u8) -> TypicalLogit {
        // A finer lane than the node's own would need its finer nodes' terms.
        let (depth, lane) = (term.node.depth, level.min(term.node.depth));
        let (mut own, of_node) = (sums.own.lane(lane), pair::total(term.shared, [1.0; 2]));
        if lane == depth {
            let gains = [sums.gains.lasting.lane(lane), sums.gains.passing.lane(lane)];
            let of_level = sums.lasting.lane(lane).times(gains[0]) + sums.passing.lane(lane).times(gains[1]);
            let alone = pair::total(term.effects, gains);
            own = Normal { mean: own.mean - of_level.mean + alone.mean, var: own.var - of_level.var + alone.var };
        }
        let shared = match (self.priors.like_the_paper, lane == depth) {
            (true, false) => sums.shared.lane(lane),
            (is_paper, _) => {
                sums.by_level.times(V::coarser_than(if is_paper { depth.min(1) } else { depth })).sum() + of_node
            }
        };
        let weights = self.population.node(term.node.id);
        let Typical { easiness, context, finer, .. } = weights.typical.mean;
        let own = own.times((1.0 + weights.skill.flags.mean().gain).at_least(LEAST_GAIN));
        TypicalLogit { others: Normal { mean: shared.mean + easiness + context + finer, ..shared }, own }
    }

    /// The typical logit of a node at the student's `level`, from its own term and those of the nodes above it.
    #[inline(never)]
    pub fn typical_logit_on(
        &self,
        curriculum: &Curriculum,
        learner: &Learner,
        node: Node,
        level: u8,
        time: Option<Time>,
    ) -> TypicalLogit {
        let nodes = curriculum.path(node);
        let mut terms = NodeTerms::default();
        with_lanes!(self.level_count, V => {
            let sums = self.sum_nodes::<V>(learner, Encounter { item: None, nodes, time, is_exam: false }, &mut terms);
            self.typical_logit(&sums, &terms[nodes.len() - 1], level)
        })
    }

    /// The logit of the chance over all of a node's items, for a belief about a typical one, before calibration.
    #[inline(always)]
    fn over_items(&self, logit: Normal<f32>) -> f32 {
        Normal { var: logit.var + self.priors.item_spread, ..logit }.damped()
    }

    /// The logit of a node's `p`, for a belief about a typical item of it.
    pub fn mastery_logit(&self, logit: Normal<f32>) -> f32 {
        self.population.calibrated(self.over_items(logit))
    }

    /// All but the parts that [`Self::rate`] and the stages give.
    #[inline(always)]
    pub fn prediction<V: Lanes>(&self, learner: &Learner, skills: &[NodeTerm], p: V) -> Prediction {
        let (mut mastered, mut has_excused, mut decided, mut practice) = (true, false, false, 0_u64);
        for term in skills.iter().rev() {
            let trace = learner.traces.get(term.place as usize).unwrap_or(&self.new_trace);
            let status = trace.shown();
            mastered &= status.is_done();
            has_excused |= status == MasteryStatus::Excused;
            decided |= trace.overridden.is_some() | (trace.beginning == Beginning::Placed);
            practice = practice << 8 | u64::from(trace.responses.min(u8::MAX.into()));
        }
        let mut prediction = Prediction {
            p_correct: (p * learner.blend()).sum(),
            level: learner.level,
            level_count: self.finest + 1,
            mastered,
            excused: mastered & has_excused,
            decided,
            practice: practice.to_le_bytes(),
            ..Prediction::default()
        };
        p.store(&mut prediction.p_at);
        prediction
    }

    /// Rates an item's weakest skill, and fills in `before` for the terms that are judged.
    #[inline(always)]
    pub fn rate<V: Lanes>(&self, learner: &Learner, sums: &NodeSums<V>, terms: &mut [NodeTerm]) -> Rated {
        let (level, finest) = (learner.level, terms.last().map_or(0, |term| term.node.depth));
        let mut weakest = Rated { plain: f32::MAX, logit: f32::MAX };
        for term in judged(terms, level) {
            let TypicalLogit { others, own } = self.typical_logit(sums, term, level);
            let plain = self.over_items(others + own);
            let logit = learner.ceilings.cap(term.node, self.population.calibrated(plain));
            term.before = Some(logit);
            if term.node.depth == finest {
                weakest = Rated { plain: weakest.plain.at_most(plain), logit: weakest.logit.at_most(logit) };
            }
        }
        weakest
    }

    /// Whether this response is one from which calibration learns: at first all, and then about one in four.
    #[inline(always)]
    pub fn calibrates_on(&self, learner: &Learner) -> bool {
        const SETTLED_VARIANCE: f32 = 5e-4;
        // Steps of the golden ratio fall evenly on every place in a block of practice.
        const GOLDEN: u32 = 0x9e37_79b9;
        let [_, _, intercept_variance, _] = self.population.calibration.0;
        (intercept_variance > SETTLED_VARIANCE) | ((learner.responses as u32).wrapping_mul(GOLDEN) >> 30 == 1)
    }
}

/// The terms of an item's own finest nodes and of its nodes at `level`, last first.
#[inline(always)]
pub(crate) fn judged(terms: &mut [NodeTerm], level: u8) -> impl Iterator<Item = &mut NodeTerm> {
    let finest = terms.last().map_or(0, |term| term.node.depth);
    let near = terms.iter_mut().rev().take_while(move |term| term.node.depth >= level.min(finest));
    near.filter(move |term| term.node.depth == finest || term.node.depth == level)
}

impl Population {
    #[inline(always)]
    fn calibrated(&self, logit: f32) -> f32 {
        let [intercept, slope, ..] = self.calibration.0;
        intercept + (1.0 + slope) * logit
    }

    /// A logistic regression of outcomes on the weakest skill's logit keeps `p` honest on any log.
    #[inline(always)]
    pub fn learn_calibration(&mut self, Rated { plain, .. }: Rated, correct: bool) {
        let p = self.calibrated(plain).logistic();
        let derivatives = Derivatives { gradient: f32::from(correct) - p, curvature: p * (1.0 - p) };
        let learned = Pair::updated(
            self.calibration.get(),
            f32x4::from_array(pair::derivatives([1.0, plain.within(LOGIT_LIMIT)], derivatives)),
        );
        self.calibration = Pair(learned.get().at_most(MOST_CORRECTION).at_least(-MOST_CORRECTION).to_array());
    }
}
