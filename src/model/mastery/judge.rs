//! After an answer: the status and progress of its skills and tracked nodes.

use crate::{
    curriculum::{Curriculum, Node},
    model::{
        knowledge::CoarserPart,
        live::Model,
        logit::{NodeTerm, TypicalLogit},
        math::Real,
        observation::Event,
        student::{Learner, MasteryStatus, StudentClock, Trace},
    },
    types::{NodeId, Time},
};

/// An answer seldom moves the logit of `p` further than this. Where it does, the status waits for the next.
const LARGEST_RISE: f32 = 0.25;
const LARGEST_FALL: f32 = 0.6;
/// Progress is in hundredths, and stays under this until a node is done with.
const NEARLY: u8 = 95;
pub(super) const DONE: u8 = 100;

/// A response that has just been learned.
#[derive(Clone, Copy)]
pub(crate) struct Answered<'a> {
    pub curriculum: &'a Curriculum,
    pub nodes: &'a [Node],
    pub time: Option<Time>,
    pub clock: StudentClock,
    pub correct: bool,
}

impl Model {
    /// Gives about the node's `known`.
    #[inline(always)]
    pub fn judge(
        &self,
        learner: &mut Learner,
        (term, coarser): (&NodeTerm, Option<CoarserPart>),
        answered: Answered,
        changes: &mut Vec<Event>,
    ) -> f32 {
        let Answered { curriculum, clock, correct, .. } = answered;
        let belief = match coarser {
            Some(coarser) => coarser.belief_on(self, learner, term),
            None => self.belief_on(curriculum, learner, term.node, clock),
        };
        let trace = &learner.traces[term.place as usize];
        // Few answers can change a status, and only those pay for a second look.
        let reach = if correct { LARGEST_RISE } else { -LARGEST_FALL };
        let may_clear =
            |under_bar| term.before.map_or(correct, |before| before + reach >= self.mastery_bar() - under_bar);
        let to = match self.rule_on(term.node).status(trace, correct, belief.known, may_clear) {
            same if same == trace.status => same,
            to => self.decide(
                learner,
                (term, (!to.is_done() && !trace.status.is_done()).then_some(belief.known)),
                answered,
                changes,
            ),
        };
        let earned = (belief.headway() * self.rule.share_shown(trace) * f32::from(NEARLY)) as u8;
        let progress = match (to.is_done(), correct) {
            (true, _) => DONE,
            (false, true) => trace.progress.max(earned),
            (false, false) => trace.progress.min(earned),
        };
        learner.set_status(term.place as usize, to, progress);
        belief.known
    }

    /// Mastery is won and lost on the exact `known`; for other changes, it may be given.
    #[inline(never)]
    fn decide(
        &self,
        learner: &Learner,
        (term, known): (&NodeTerm, Option<f32>),
        answered: Answered,
        changes: &mut Vec<Event>,
    ) -> MasteryStatus {
        let known =
            known.unwrap_or_else(|| self.belief_on(answered.curriculum, learner, term.node, answered.clock).known);
        let (trace, logit) = (&learner.traces[term.place as usize], self.logit_now(learner, term.node, answered));
        let clears = |under_bar: f32| logit >= self.mastery_bar() - under_bar;
        let (from, to) = (trace.status, self.rule_on(term.node).status(trace, answered.correct, known, clears));
        if from != to {
            changes.push(Event::Mastery {
                node: term.node.id,
                from,
                to,
                p: logit.logistic(),
                known,
                overridden: false,
            });
        }
        to
    }

    /// Puts a status in the place of one that was worked out again.
    pub fn restore_status(&self, learner: &mut Learner, node: NodeId, status: MasteryStatus) {
        let place = self.place_of(learner, node);
        learner.set_status(
            place,
            status,
            if status.is_done() { DONE } else { learner.traces[place].progress.min(NEARLY) },
        );
    }

    /// The place of a student's trace on a node, which is made if they have none.
    pub(super) fn place_of(&self, learner: &mut Learner, node: NodeId) -> usize {
        learner.find(node).unwrap_or_else(|| learner.insert(node, &self.new_trace) as usize)
    }

    /// The logit of a node's `p`.
    #[inline(never)]
    pub(super) fn logit_now(&self, learner: &Learner, node: Node, Answered { curriculum, time, .. }: Answered) -> f32 {
        let TypicalLogit { others, own } = self.typical_logit_on(curriculum, learner, node, learner.level, time);
        learner.ceilings.cap(node, self.mastery_logit(others + own))
    }
}

impl Trace {
    /// From 0 to 1, as users see it.
    pub fn shown_progress(&self) -> f32 {
        f32::from(if self.shown().is_done() { DONE } else { self.progress.min(NEARLY) }) / 100.0
    }
}

impl Learner {
    #[inline(always)]
    pub(super) fn set_status(&mut self, place: usize, status: MasteryStatus, progress: u8) {
        let trace = &mut self.traces[place];
        self.excusals.count += u32::from(status == MasteryStatus::Excused);
        self.excusals.count -= u32::from(trace.status == MasteryStatus::Excused);
        (trace.status, trace.progress) = (status, progress);
    }
}
