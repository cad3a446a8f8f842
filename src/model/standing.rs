//! Mastery: a student's chance on a typical item of a node, and the statuses that follow from it.

use wide::f32x4;

use super::{
    Event, Learner, MasteryStatus, Model, Prediction,
    belief::{Lesson, Normal},
    features::Occasion,
    lanes::{LOGIT_LIMIT, Lanes, Real, with_lanes},
    pair::{self, Pair},
    population::Population,
    sums::{NodeSums, NodeTerm, NodeTerms},
    terms::{LEAST_GAIN, Typical},
};
use crate::{
    MAX_LEVELS, Time,
    curriculum::{Curriculum, Node, Nodes},
};

/// Nothing is inferred from a tracked node with fewer responses than this.
const INFERENCE_RESPONSES: u32 = 10;
/// How far calibration may move the intercept and the slope of mastery's logit.
const MOST_CORRECTION: f32x4 = f32x4::from_array([1.0, 0.5, f32::MAX, f32::MAX]);

/// The logit of a right answer to a typical item of a node, in one lane.
#[derive(Clone, Copy)]
pub(super) struct Standing {
    /// For an average student with the same practice, and what this student's own effects add.
    pub others: Normal<f32>,
    pub own: Normal<f32>,
}

/// An item's weakest skill: its logit before calibration, and its chance after.
#[derive(Clone, Copy)]
pub(super) struct Rated {
    plain: f32,
    p: f32,
}

impl Model {
    /// The standing on one of an item's nodes: its own term takes the place of its level's mean, and finer ones drop out.
    #[inline(always)]
    fn standing<V: Lanes>(&self, sums: &NodeSums<V>, term: &NodeTerm, level: u8) -> Standing {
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
        let weights = self.population.node(term.node.number);
        let Typical { easiness, context, finer, .. } = weights.typical.mean;
        let own = own.times((1.0 + weights.skill.flags.mean().gain).at_least(LEAST_GAIN));
        Standing { others: Normal { mean: shared.mean + easiness + context + finer, ..shared }, own }
    }

    /// The standing on a node at the student's `level`, from its own term and those of the nodes above it.
    #[inline(never)]
    pub(super) fn standing_on(
        &self,
        curriculum: &Curriculum,
        learner: &Learner,
        node: Node,
        level: u8,
        time: Option<Time>,
    ) -> Standing {
        let mut nodes = Nodes::from_slice(&[Node::ROOT]);
        nodes.extend_from_slice(curriculum.ancestors(node));
        if nodes.len() > usize::from(node.depth) {
            // Where levels do not nest, no sum may depend on the order of a table's rows.
            nodes.sort_unstable_by_key(|&node| (node.depth, curriculum.node_name(node)));
        }
        nodes.extend(Some(node).filter(|&node| node != Node::ROOT));
        let mut terms = NodeTerms::default();
        with_lanes!(self.level_count, V => {
            let sums = self.sum_nodes::<V>(learner, Occasion { item: None, nodes: &nodes, time, is_exam: false }, &mut terms);
            self.standing(&sums, &terms[nodes.len() - 1], level)
        })
    }

    /// The logit of the chance over all of a node's items, for a belief about a typical one, before calibration.
    #[inline(always)]
    fn over_items(&self, logit: Normal<f32>) -> f32 {
        Normal { var: logit.var + self.priors.item_spread, ..logit }.damped()
    }

    #[inline(always)]
    fn calibrated(&self, logit: f32) -> f32 {
        let [intercept, slope, ..] = self.population.calibration.0;
        intercept + (1.0 + slope) * logit
    }

    /// The logit of a node's `p`, for a belief about a typical item of it.
    pub(super) fn mastery_logit(&self, logit: Normal<f32>) -> f32 {
        self.calibrated(self.over_items(logit))
    }

    /// Also fills in `before` for the terms that are judged.
    #[inline(always)]
    pub(super) fn prediction<V: Lanes>(
        &self,
        curriculum: &Curriculum,
        learner: &Learner,
        sums: &NodeSums<V>,
        terms: &mut [NodeTerm],
        p: V,
    ) -> (Prediction, Rated) {
        let (level, finest) = (learner.level, terms.last().map_or(0, |term| term.node.depth));
        let (mut weakest, mut weakest_plain, mut mastered, mut practice) = (f32::MAX, f32::MAX, true, 0_u64);
        for term in judged(terms, level) {
            let Standing { others, own } = self.standing(sums, term, level);
            let plain = self.over_items(others + own);
            let logit = learner.ceilings.cap(term.node, self.calibrated(plain));
            term.before = logit;
            if term.node.depth == finest {
                let trace = learner.traces.get(term.place as usize).unwrap_or(&self.new_trace);
                (weakest, weakest_plain) = (weakest.at_most(logit), weakest_plain.at_most(plain));
                mastered &=
                    (trace.status == MasteryStatus::Mastered) | self.infers(curriculum, learner, term.node, logit);
                practice = practice << 8 | u64::from(trace.responses.min(u8::MAX.into()));
            }
        }
        let mut p_at = [0.0; MAX_LEVELS];
        p.store(&mut p_at);
        let (p_correct, level_count) = ((p * learner.fit_lanes()).sum(), self.finest + 1);
        // Calibration learns from the chance under no ceiling.
        let uncapped = self.calibrated(weakest_plain);
        let rated = Rated { plain: weakest_plain, p: uncapped.logistic() };
        let (mastery, practice) =
            (if weakest < uncapped { weakest.logistic() } else { rated.p }, practice.to_le_bytes());
        (Prediction { p_correct, level, p_at, level_count, mastery, mastered, practice }, rated)
    }

    /// Whether a skill counts as mastered without practice, because the tracked nodes above it are.
    #[inline(always)]
    pub(super) fn infers(&self, curriculum: &Curriculum, learner: &Learner, skill: Node, logit: f32) -> bool {
        let is_candidate =
            (logit >= self.rule.mastered_at) & (learner.level < skill.depth) & (skill.depth == self.finest);
        is_candidate && is_covered(curriculum, learner, skill)
    }

    /// Moves the statuses of a response's skills and tracked nodes, now that it has been learned.
    #[inline(always)]
    pub(super) fn judge(
        &self,
        curriculum: &Curriculum,
        learner: &mut Learner,
        term: &NodeTerm,
        observation: super::Observation,
        changes: &mut Vec<Event>,
    ) {
        let (record, correct) = (&learner.traces[term.place as usize], observation.correct);
        // Few answers can change a status, and only those pay for a second look.
        if !self.rule.may_change(record, correct, term.before) {
            return;
        }
        let Standing { others, own } =
            self.standing_on(curriculum, learner, term.node, learner.level, observation.time);
        let after = learner.ceilings.cap(term.node, self.mastery_logit(others + own));
        let (from, to) = (record.status, self.rule.status(record, correct, term.before, after));
        if from != to {
            learner.traces[term.place as usize].status = to;
            changes.push(Event::Mastery { node: term.node.number, from, to, p: after.logistic() });
        }
    }
}

/// The terms of an item's own finest nodes and of its nodes at `level`, last first.
#[inline(always)]
pub(super) fn judged(terms: &mut [NodeTerm], level: u8) -> impl Iterator<Item = &mut NodeTerm> {
    let finest = terms.last().map_or(0, |term| term.node.depth);
    let near = terms.iter_mut().rev().take_while(move |term| term.node.depth >= level.min(finest));
    near.filter(move |term| term.node.depth == finest || term.node.depth == level)
}

#[inline(never)]
fn is_covered(curriculum: &Curriculum, learner: &Learner, skill: Node) -> bool {
    let record = learner.record(skill);
    let above = curriculum.ancestors(skill).iter().chain([&Node::ROOT]);
    let mut tracked = above.filter(|node| node.depth == learner.level).map(|&node| learner.record(node)).peekable();
    record.status == MasteryStatus::Unknown
        && record.right == record.responses
        && tracked.peek().is_some()
        && tracked.all(|node| node.status == MasteryStatus::Mastered && node.responses >= INFERENCE_RESPONSES)
}

impl Population {
    /// A logistic regression of outcomes on the weakest skill's logit keeps `p` honest on any log.
    #[inline(always)]
    pub(super) fn learn_calibration(&mut self, Rated { plain, p }: Rated, correct: bool) {
        let lesson = Lesson { gradient: f32::from(correct) - p, curvature: p * (1.0 - p) };
        let learned = Pair::taught(
            self.calibration.get(),
            f32x4::from_array(pair::lesson([1.0, plain.within(LOGIT_LIMIT)], lesson)),
        );
        self.calibration = Pair(learned.get().at_most(MOST_CORRECTION).at_least(-MOST_CORRECTION).to_array());
    }
}
