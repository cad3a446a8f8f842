//! What a student needs before the skills that they are asked about.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::{skill_set::SkillSet, view::View};
use crate::{curriculum::Node, model::student::MasteryStatus, types::Time};

/// A struggle casts doubt on a prerequisite, which then has to be this many times as sure as its mastery had to be.
const SURER: f32 = 5.0;
/// After so many right answers in a row, it need be no surer than that.
const CONVINCING: i16 = 6;

/// Why a prerequisite is worked on.
#[derive(Clone, Copy)]
pub(super) struct Need {
    pub of: Node,
    /// The student is struggling with that skill.
    pub is_urgent: bool,
}

impl View<'_> {
    /// Whether a skill waits for a prerequisite.
    pub(super) fn is_locked(&self, skill: Node) -> bool {
        self.unmet(skill).next().is_some() && !self.learner.record(skill).shown().is_done()
    }

    fn unmet(&self, skill: Node) -> impl Iterator<Item = Node> {
        let required = self.curriculum.prerequisites(skill).iter().copied();
        required.filter(|&required| !self.learner.record(required).shown().is_done())
    }

    /// The prerequisites that can be worked on now, in `skill_set` or outside it.
    pub(super) fn needs(&self, skill_set: &SkillSet, at: Option<Time>) -> BTreeMap<Node, Need> {
        let is_struggling = |skill: Node| self.learner.record(skill).shown() == MasteryStatus::Struggling;
        let mut dependent: Vec<Node> = skill_set
            .skills
            .iter()
            .copied()
            .filter(|&skill| !self.curriculum.prerequisites(skill).is_empty())
            .collect();
        dependent.sort_by_key(|&skill| !is_struggling(skill));
        let (mut needs, mut visited) = (BTreeMap::new(), HashSet::new());
        for of in dependent {
            let mut open = vec![of];
            while let Some(skill) = open.pop() {
                if self.is_locked(skill) {
                    open.extend(self.unmet(skill).filter(|&required| visited.insert(required)));
                    continue;
                }
                if skill != of {
                    needs.entry(skill).or_insert(Need { of, is_urgent: is_struggling(of) });
                }
                if is_struggling(skill)
                    && let Some(shaky) = self.shakiest_under(skill, at)
                {
                    needs.insert(shaky, Need { of: skill, is_urgent: true });
                }
            }
        }
        needs
    }

    /// Of a skill's prerequisites, which are all done with, the one most in doubt. A teacher's word is not doubted.
    fn shakiest_under(&self, skill: Node, at: Option<Time>) -> Option<Node> {
        let doubt = |&required: &Node| {
            let (trace, known) = (self.learner.record(required), self.belief(required, at).known);
            let (rule, surer) = (self.model.rule_on(required), if trace.streak < CONVINCING { SURER } else { 1.0 });
            let is_sure = trace.status == MasteryStatus::Mastered
                && ((1.0 - known) * surer <= 1.0 - rule.confidence
                    || trace.streak.max(0) as u32 >= rule.mastered_after);
            (trace.overridden.is_none() && !is_sure).then_some((required, known))
        };
        let doubted = self.curriculum.prerequisites(skill).iter().filter_map(doubt);
        doubted.min_by(|one, other| one.1.total_cmp(&other.1)).map(|(required, _)| required)
    }
}
