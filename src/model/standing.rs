//! Mastery: a student's chance on a typical item of a node, and the statuses that follow from it.

use smallvec::SmallVec;

use super::{
    Event, Learner, MasteryStatus, Model, Prediction,
    belief::Normal,
    features::Occasion,
    lanes::{Lanes, Real},
    observe::rare_step,
    step::{LEAST_GAIN, Term, Terms},
};
use crate::{
    MAX_LEVELS,
    curriculum::{Curriculum, Node},
};

/// Nothing is inferred from a tracked node with fewer responses than this.
const INFERENCE_RESPONSES: u32 = 10;

/// The logit of a right answer to a typical item of a node, in one lane.
#[derive(Clone, Copy)]
pub(super) struct Standing {
    /// For an average student with the same practice, and what this student's own effects add.
    pub others: Normal<f32>,
    pub own: Normal<f32>,
}

/// The nodes that a response puts up for judgment, each with the logit of its `p` beforehand.
pub(super) type Standings = SmallVec<[(Node, f32); 6]>;

impl Model {
    /// The standing on the node of `terms[at]`, from its own term and those of the nodes above it.
    #[inline(always)]
    pub(super) fn standing<V: Lanes>(
        &self,
        curriculum: &Curriculum,
        learner: &Learner,
        terms: &[Term<V>],
        at: usize,
        level: u8,
    ) -> Standing {
        let Term { node, mut shared, mut own, .. } = terms[at];
        let mut coarser = &terms[..at];
        while let Some((term, rest)) = coarser.split_first().filter(|(term, _)| term.node.depth < node.depth) {
            if term.weight == 1.0 {
                (shared, own, coarser) = (shared + term.shared, own + term.own, rest);
                continue;
            }
            // Of several nodes on a level, some are there for the item's other skills.
            let siblings;
            (siblings, coarser) =
                coarser.split_at(1 + rest.iter().take_while(|t| t.node.depth == term.node.depth).count());
            let above = || siblings.iter().filter(|term| curriculum.ancestors(node).contains(&term.node));
            let weight = V::all(1.0 / above().count() as f32);
            for term in above() {
                (shared, own) = (shared + term.shared.times(weight), own + term.own.times(weight));
            }
        }
        // A finer lane than the node's own would need its finer nodes' terms.
        let lane = level.min(node.depth);
        let weights = self.population.node(node.number);
        let [easiness, context, finer, _] = weights.typical.mean;
        let gain = (1.0 + weights.recency.mean[3]).at_least(LEAST_GAIN);
        Standing {
            others: shared.lane(lane) + Normal { mean: easiness + context + finer, var: 0.0 },
            own: own.lane(lane).times(gain) + Normal { mean: learner.usual_context, var: 0.0 },
        }
    }

    /// The logit of the chance over all of a node's items, for a belief about a typical one.
    #[inline(always)]
    pub(super) fn over_items(&self, logit: Normal<f32>) -> f32 {
        Normal { var: logit.var + self.priors.item_spread, ..logit }.damped()
    }

    /// Also lists in `standings` the item's skills and tracked nodes.
    #[inline(always)]
    pub(super) fn prediction<V: Lanes>(
        &self,
        curriculum: &Curriculum,
        learner: &Learner,
        terms: &[Term<V>],
        p: V,
        standings: &mut Standings,
    ) -> Prediction {
        let (level, finest) = (learner.level, terms.last().map_or(0, |term| term.node.depth));
        let (mut weakest, mut mastered, mut practice, mut skills) = (f32::MAX, true, [0; 8], 0);
        for (at, term) in terms.iter().enumerate() {
            let Node { depth, .. } = term.node;
            if depth != level && depth != finest {
                continue;
            }
            let Standing { others, own } = self.standing(curriculum, learner, terms, at, level);
            let logit = self.over_items(others + own);
            if depth == level || self.is_skill(term.node) {
                standings.push((term.node, logit));
            }
            if depth == finest {
                let trace = term.place.map_or(&self.new_trace, |place| &learner.traces[place as usize]);
                weakest = weakest.at_most(logit);
                mastered &=
                    trace.status == MasteryStatus::Mastered || self.infers(curriculum, learner, term.node, logit);
                if let Some(count) = practice.get_mut(skills) {
                    *count = trace.responses.min(u8::MAX.into()) as u8;
                }
                skills += 1;
            }
        }
        let mut p_at = [0.0; MAX_LEVELS];
        p.store(&mut p_at);
        let (p_correct, level_count) = ((p * learner.fit_lanes()).sum(), self.level_count as u8);
        Prediction { p_correct, level, p_at, level_count, mastery: weakest.logistic(), mastered, practice }
    }

    /// Whether a skill counts as mastered without practice, because the tracked nodes above it are.
    #[inline(always)]
    pub(super) fn infers(&self, curriculum: &Curriculum, learner: &Learner, skill: Node, logit: f32) -> bool {
        if logit < self.rule.mastered_at || learner.level >= skill.depth || !self.is_skill(skill) {
            return false;
        }
        let record = learner.record(skill);
        let above = curriculum.ancestors(skill).iter().chain([&Node::ROOT]);
        let mut tracked = above.filter(|node| node.depth == learner.level).map(|&node| learner.record(node)).peekable();
        record.status == MasteryStatus::Unknown
            && record.right == record.responses
            && tracked.peek().is_some()
            && tracked.all(|node| node.status == MasteryStatus::Mastered && node.responses >= INFERENCE_RESPONSES)
    }

    /// Moves the statuses of the nodes in `before`, now that the answer has been learned.
    #[inline(always)]
    pub(super) fn judge<V: Lanes>(
        &self,
        curriculum: &Curriculum,
        learner: &mut Learner,
        occasion: Occasion,
        before: &Standings,
        correct: bool,
        changes: &mut Vec<Event>,
    ) {
        // Few answers can change a status, and only those pay for a second look.
        let mut terms = Terms::<V>::new();
        for &(node, logit_before) in before {
            let record = learner.record(node);
            if !self.rule.may_change(record, correct, logit_before) {
                continue;
            }
            if terms.is_empty() {
                rare_step(self, learner, occasion, &mut terms);
            }
            // Credit-blame may have left the node out.
            let Some(at) = terms.iter().position(|term| term.node == node) else { continue };
            let Standing { others, own } = self.standing(curriculum, learner, &terms, at, learner.level);
            let logit = self.over_items(others + own);
            let (from, to) = (record.status, self.rule.status(record, correct, logit_before, logit));
            if let Some(place) = terms[at].place.filter(|_| from != to) {
                learner.traces[place as usize].status = to;
                changes.push(Event::Mastery { node: node.number, from, to, p: logit.logistic() });
            }
        }
    }
}
