//! The forgetting curve: the chance that a known node has lapsed over a gap, and the date on which it is due.

use smallvec::SmallVec;
use wide::f32x4;

use super::{
    chances::{dot, stepped},
    moves::last_stage,
};
use crate::{
    curriculum::{Curriculum, Node},
    model::{
        live::Model,
        math::{LOGIT_LIMIT, Normal, Real, TermGroup, rough_log1p},
        student::{Learner, StudentClock, Trace},
        weights::{Forgetting, Population, Stages, terms},
    },
    types::grown,
};

const HOUR: i32 = 3600;
const DAY: i32 = 24 * HOUR;
/// Nothing is forgotten within a sitting.
pub(super) const SHORTEST_GAP: i32 = 4 * HOUR;
/// A skill that nobody forgets is due after this long.
const LONGEST_GAP: i32 = 3650 * DAY;
/// Before anything is learned, one known node in four lapses in a month, and each gap survived lengthens the next.
const FIRST_CURVE: Forgetting = Forgetting { lapse: -1.25, gap: 1.0, survived: -0.5 };
/// Time never helps, and neither does a lapse follow from having remembered.
const LEAST: Forgetting = Forgetting { lapse: f32::MIN, gap: 0.3, survived: f32::MIN };
const MOST: Forgetting = Forgetting { lapse: f32::MAX, gap: f32::MAX, survived: 0.0 };
/// A lapse is never certain, so that answers after a long gap can still correct the curve.
const MOST_HAZARD: f32 = 3.0;
/// The share of its curvature that an answer adds. The curve may start far from the log's, where slopes are steeper.
const INFORMATION: f32 = 0.6;
/// Where a lapse takes a student, less where they were.
const LAPSE: Stages = Stages { unaware: 0.4, beginning: 0.4, near: 0.2, known: -1.0 };

/// The weights of the logarithm of the hazard of a lapse, for one student on one skill.
#[derive(Clone, Copy)]
pub(super) struct Curve(f32x4);

impl Curve {
    pub fn of(model: &Model, learner: &Learner, skills: &[Node]) -> Self {
        let learned = model.population.over_skills(skills, |skill| &skill.forgetting);
        let own = Forgetting { lapse: learned.lapse + learner.forgetfulness.mean, ..learned };
        Self(bounded(FIRST_CURVE.vector() + own.vector()))
    }

    #[inline(always)]
    pub fn has_gap(trace: &Trace, clock: StudentClock) -> bool {
        clock.seconds_since(trace.time) >= SHORTEST_GAP
    }

    fn features(trace: &Trace, clock: StudentClock) -> f32x4 {
        const LOG_OF_A_MONTH: f32 = 6.52;
        let hours = clock.seconds_since(trace.time) as f32 / HOUR as f32;
        let logs = rough_log1p(Forgetting { lapse: 0.0, gap: hours, survived: trace.survived_days.into() }.vector());
        logs + Forgetting { lapse: 1.0, gap: -LOG_OF_A_MONTH, survived: 0.0 }.vector()
    }

    /// The hazard summed over the gap. With a weight of 1 on the gap's logarithm, memories decay exponentially.
    fn hazard(self, trace: &Trace, clock: StudentClock) -> f32 {
        let logarithm = dot(self.0, Self::features(trace, clock)).within(LOGIT_LIMIT);
        if Self::has_gap(trace, clock) { logarithm.exponential().at_most(MOST_HAZARD) } else { 0.0 }
    }

    fn kept(self, trace: &Trace, clock: StudentClock) -> f32 {
        (-self.hazard(trace, clock)).exponential()
    }

    /// A belief after a gap, and the derivatives of what it has lost by each weight.
    pub fn faded(self, belief: f32x4, trace: &Trace, clock: StudentClock) -> (f32x4, f32x4) {
        let (known, hazard) = (last_stage(belief), self.hazard(trace, clock));
        let kept = known * (-hazard).exponential();
        (belief + LAPSE.vector().times(known - kept), Self::features(trace, clock).times(kept * hazard))
    }
}

/// The longest gap that a student has survived on a node, in days, once they have answered after `seconds`.
#[inline(always)]
pub(super) fn survived_days(before: u8, seconds: i32, correct: bool) -> u8 {
    if correct { before.max((seconds / DAY).min(u8::MAX.into()) as u8) } else { before / 2 }
}

/// What the first answer after a gap says about the curve.
pub(super) struct LapseEvidence {
    gradient: f32x4,
    curvature: f32x4,
}

impl LapseEvidence {
    /// `right` is each stage's chance of a right answer, and `belief` is the blend of the lanes.
    pub fn new(lapse_slopes: f32x4, belief: f32x4, right: f32x4, correct: bool) -> Self {
        let (p, slopes) = (dot(belief, right), lapse_slopes.times(dot(LAPSE.vector(), right)));
        let noise = p * (1.0 - p);
        Self {
            gradient: slopes.times((f32::from(correct) - p) / noise),
            curvature: (slopes * slopes).times(INFORMATION / noise),
        }
    }
}

impl Learner {
    pub(super) fn learn_forgetting(&mut self, evidence: &LapseEvidence) {
        let [gradient, curvature] = [evidence.gradient, evidence.curvature].map(|all| Forgetting::of(all).lapse);
        self.forgetfulness = stepped(self.forgetfulness, terms::FORGETFULNESS, gradient, curvature);
    }
}

impl Population {
    pub(super) fn learn_forgetting(&mut self, skills: &[Node], evidence: &LapseEvidence) {
        let learn = |before: Normal<f32x4>, terms: Forgetting<terms::Term>| {
            stepped(before, terms.map(|term| term.prior).vector(), evidence.gradient, evidence.curvature)
        };
        let every = &mut self.knowledge.every_skill.forgetting;
        let Normal { mean, var } = learn(every.get(), terms::EVERY_SKILL_KNOWLEDGE.1);
        every.set(Normal { mean: bounded(FIRST_CURVE.vector() + mean) - FIRST_CURVE.vector(), var });
        for skill in skills {
            let own = &mut grown(&mut self.nodes, skill.id, &self.new_node).knowledge.forgetting;
            own.set(learn(own.get(), terms::EACH_SKILL_KNOWLEDGE.1));
        }
    }
}

fn bounded(weights: f32x4) -> f32x4 {
    weights.at_least(LEAST.vector()).at_most(MOST.vector())
}

impl Model {
    /// When `known` falls under `limit`, if the student gives no more responses. None without times.
    pub fn falls_under(
        &self,
        curriculum: &Curriculum,
        learner: &Learner,
        node: Node,
        limit: f32,
    ) -> Option<StudentClock> {
        let mut sources = SmallVec::<(f32, Trace), 8>::new();
        self.each_source(curriculum, learner, node, |share, trace, belief| {
            sources.push((share * last_stage(belief), *trace))
        });
        let practised = sources.iter().map(|(_, trace)| trace.time).find(|&time| time != StudentClock::UNKNOWN)?;
        let curve = Curve::of(self, learner, &[node]);
        let holds = |hours: i32| {
            let kept = |(share, trace): &(f32, Trace)| share * curve.kept(trace, practised.plus(hours * HOUR));
            self.known(node, sources.iter().map(kept).sum()) >= limit
        };
        let (mut low, mut high) = (0, LONGEST_GAP / HOUR);
        while low < high {
            let middle = low.midpoint(high);
            if holds(middle) { low = middle + 1 } else { high = middle }
        }
        Some(practised.plus(high * HOUR))
    }
}
