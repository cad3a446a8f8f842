//! Excusal by transfer: a skill that a student need not practise, because they know the node above it as a whole.
//!
//! It is won only at a right answer and lost only at a wrong one, or by an operator's pin.

use super::judge::{Answered, DONE};
use crate::{
    curriculum::{Curriculum, Node},
    model::{
        live::Model,
        logit::NodeTerm,
        math::Real,
        observation::Event,
        rule::KEPT_UNDER_BAR,
        student::{
            Beginning, Learner,
            MasteryStatus::{self, Excused, Unknown},
        },
        weights::Tried,
    },
};

/// A node with more skills than this is looked through seldom enough to cost about two of them for each response.
/// After a right answer that changed nothing, any node costs one.
const FEW_SKILLS: usize = 8;
/// Where the table has no subjects, a student must have shown this many skills before any other is excused.
const SKILLS_SHOWN: usize = 3;
/// An excusal is steady: mistakes on related skills end it only when `known` falls under this, or `p` this many logits
/// under its bar.
const KEPT_KNOWN: f32 = 0.25;
const KEPT_UNDER_EXCUSAL_BAR: f32 = 0.8;

impl Model {
    /// Whether a skill just practised stands high enough for it or others to be excused. Those that the student has not
    /// practised seldom stand higher.
    #[inline(always)]
    pub fn promises_excusal(&self, learner: &Learner, term: &NodeTerm, known: f32) -> bool {
        let is_candidate =
            (learner.level < self.finest) & (term.node.depth == self.finest) & (known >= self.rule.due_under);
        is_candidate && {
            let (least_known, least_logit) = self.excusal_bars(&self.rule);
            known >= least_known && term.before.is_some_and(|before| before >= least_logit - KEPT_UNDER_BAR)
        }
    }

    /// After a response. `is_news` if it switched the student's level, or won or lost them a node.
    #[inline(always)]
    pub fn review_excusals(
        &self,
        learner: &mut Learner,
        (answered, is_news, is_promising): (Answered, bool, bool),
        changes: &mut Vec<Event>,
    ) {
        if if answered.correct { is_promising } else { learner.excusals.count > 0 } {
            self.review_near(learner, answered, is_news, changes);
        }
    }

    #[inline(never)]
    fn review_near(&self, learner: &mut Learner, answered: Answered, is_news: bool, changes: &mut Vec<Event>) {
        let Answered { curriculum, nodes, correct, .. } = answered;
        if !correct
            && std::mem::replace(&mut learner.excusals.reviewed_since, learner.level_since) != learner.level_since
        {
            let excused = learner.traces.iter().filter(|trace| trace.status == Excused);
            for skill in excused.map(|trace| curriculum.node(trace.node)).collect::<Vec<_>>() {
                self.review(learner, skill, answered, changes);
            }
            return;
        }
        let earlier_changes = changes.len();
        for &skill in nodes.iter().filter(|node| correct && node.depth == self.finest) {
            self.review(learner, skill, answered, changes);
        }
        let (depth, is_news) = (self.shown_depth(curriculum, learner), is_news || changes.len() > earlier_changes);
        let waited = (learner.responses as u32).wrapping_sub(learner.excusals.looked[usize::from(correct)]) as usize;
        let most = if is_news || !correct { FEW_SKILLS + 2 * waited } else { waited };
        let shown = nodes.iter().filter(|node| node.depth == depth).map(|&node| curriculum.skills_under(node));
        for skills in shown.filter(|skills| skills.len() <= most) {
            learner.excusals.looked[usize::from(correct)] = learner.responses as u32;
            skills.iter().for_each(|&skill| self.review(learner, skill, answered, changes));
        }
    }

    /// Brings every excusal into line with a level that an operator has set.
    pub fn review_every_excusal(&self, curriculum: &Curriculum, learner: &mut Learner) {
        let time = learner.last_time(Node::ROOT);
        for correct in [false, true] {
            let answered = Answered { curriculum, nodes: &[], time, clock: learner.clock(time), correct };
            for &skill in curriculum.nodes_at(self.finest) {
                self.review(learner, skill, answered, &mut Vec::new());
            }
        }
    }

    /// The depth of the nodes that a student must have practised: their own level's, but nothing above a subject.
    fn shown_depth(&self, curriculum: &Curriculum, learner: &Learner) -> u8 {
        let subjects = (1..self.finest).find(|&depth| curriculum.nodes_at(depth).len() > 1);
        learner.level.max(subjects.unwrap_or(0))
    }

    fn review(&self, learner: &mut Learner, skill: Node, answered: Answered, changes: &mut Vec<Event>) {
        let (trace, is_coarse) = (learner.record(skill), learner.level < self.finest);
        let is_open = trace.status == Unknown && trace.right == trace.responses && is_coarse;
        if trace.beginning != Beginning::Natural || !if answered.correct { is_open } else { trace.status == Excused } {
            return;
        }
        let known = self.belief_on(answered.curriculum, learner, skill, answered.clock).known;
        let (least_known, least_logit) = self.excusal_bars(self.rule_on(skill));
        let logit = std::cell::LazyCell::new(|| self.logit_now(learner, skill, answered));
        let to = match answered.correct {
            true if known >= least_known
                && self.has_shown(answered.curriculum, learner, skill)
                && *logit >= least_logit =>
            {
                Excused
            }
            false if !is_coarse || known < KEPT_KNOWN || *logit < least_logit - KEPT_UNDER_EXCUSAL_BAR => {
                self.rule.unproven(trace)
            }
            _ => return,
        };
        changes.push(Event::Mastery {
            node: skill.id,
            from: trace.status,
            to,
            p: logit.logistic(),
            known,
            overridden: false,
        });
        let place = self.place_of(learner, skill.id);
        learner.set_status(place, to, if to == Excused { DONE } else { 0 });
    }

    /// Whether the student has practised enough near a skill to speak for it.
    fn has_shown(&self, curriculum: &Curriculum, learner: &Learner, skill: Node) -> bool {
        let depth = self.shown_depth(curriculum, learner);
        let mut above = curriculum.path(skill).iter().filter(|node| node.depth == depth).peekable();
        let is_near = above.peek().is_some() && above.all(|&node| self.rule.has_enough(learner.record(node)));
        // The root may hold several subjects.
        let is_broad = || {
            let is_mastered_skill = |status: MasteryStatus, node| {
                status == MasteryStatus::Mastered && curriculum.node(node).depth == self.finest
            };
            self.population.node(skill.id).tried == Tried::Solved
                && learner
                    .traces
                    .iter()
                    .filter(|trace| is_mastered_skill(trace.status, trace.node))
                    .nth(SKILLS_SHOWN - 1)
                    .is_some()
        };
        is_near && (depth > 0 || is_broad())
    }
}
