//! What a student should work on next.

use serde::{Deserialize, Serialize};

use super::{mastery::NodeMastery, prerequisites::Need, skill_set::SkillSet, view::View};
use crate::{
    curriculum::Node,
    model::{mastery::Reason, student::MasteryStatus},
    types::Time,
};

/// What to do about a skill, from the most pressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// It was mastered, and has faded.
    Review,
    /// It is a shaky prerequisite of a skill that the student is struggling with.
    StepBack,
    /// Much practice has not helped: it needs teaching.
    Help,
    /// It is begun and not yet mastered.
    Practise,
    /// It is not yet begun.
    Start,
    /// Placement asks about it.
    Place,
}

impl Action {
    /// The action as it is written in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Review => "review",
            Self::StepBack => "step_back",
            Self::Help => "help",
            Self::Practise => "practise",
            Self::Start => "start",
            Self::Place => "place",
        }
    }
}

/// One skill to work on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Suggestion {
    /// The skill.
    pub skill: String,
    /// What to do about it.
    pub action: Action,
    /// The probability that the student knows it.
    pub known: f32,
    /// The chance of a right answer to a typical item of it.
    pub p: f32,
    /// From 0 to 1, for a student to see.
    pub progress: f32,
    /// About how many right answers in a row it will take.
    pub right_answers_needed: u32,
    /// Why it needs work.
    #[schema(value_type = String)]
    pub reason: Reason,
    /// The student's responses to it so far.
    pub responses: u32,
    /// Whether a teacher has set its status.
    pub overridden: bool,
    /// The skill that it is listed for, if the student is struggling with that, or if it lies outside the unit itself.
    pub needed_for: Option<String>,
}

impl Suggestion {
    pub(super) fn new(skill: NodeMastery, action: Action) -> Self {
        let NodeMastery {
            node: skill, known, p, progress, right_answers_needed, reason, responses, overridden, ..
        } = skill;
        Self {
            skill,
            action,
            known,
            p,
            progress,
            right_answers_needed,
            reason,
            responses,
            overridden,
            needed_for: None,
        }
    }
}

/// The next steps within a course or unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Advice {
    /// The student's level.
    pub level: String,
    /// The probability that this level fits them best.
    pub level_probability: f32,
    /// The skills to work on, by action, and within an action from the nearest to mastery. Empty when all is done.
    pub next: Vec<Suggestion>,
    /// How many skills need work, listed in `next` or not.
    pub remaining: usize,
    /// The skills mastered by practice, or by an override.
    pub mastered: Vec<String>,
    /// The skills that need no practice because the student knows the nodes above them, or was placed past them.
    pub excused: Vec<String>,
    /// The skills that need work, and wait for a prerequisite.
    pub locked: Vec<String>,
    /// The skills of any of these lists whose status a teacher has set.
    pub overridden: Vec<String>,
}

impl View<'_> {
    /// `limit` bounds the suggestions.
    pub fn advice(&self, skill_set: &SkillSet, limit: usize, at: Option<Time>) -> Advice {
        let (mut steps, mut mastered, mut excused, mut locked, mut overridden): (
            Vec<_>,
            Vec<_>,
            Vec<_>,
            Vec<_>,
            Vec<_>,
        ) = Default::default();
        let mut needs = self.needs(skill_set, at);
        let mut list = |node: Node, need: Option<Need>| {
            let skill = self.mastery(node, at);
            overridden.extend(skill.overridden.then(|| skill.node.clone()));
            let action = match (action(&skill), need) {
                (own @ Some(Action::Review | Action::Help), _) => own,
                (_, Some(Need { is_urgent: true, .. })) => Some(Action::StepBack),
                (own, _) => own,
            };
            match action {
                Some(Action::Practise | Action::Start) if self.is_locked(node) => locked.push(skill.node),
                Some(action) => {
                    let needed_for = need.map(|need| self.curriculum.node_name(need.of).into());
                    // Of two skills in trouble, the one that the other rests on comes first.
                    let is_trouble = matches!(action, Action::StepBack | Action::Help);
                    let chain = if is_trouble { self.curriculum.chain_length(node) } else { 0 };
                    steps.push((chain, Suggestion { needed_for, ..Suggestion::new(skill, action) }));
                }
                None if skill.inferred => excused.push(skill.node),
                None => mastered.push(skill.node),
            }
        };
        for &node in &skill_set.skills {
            list(node, needs.remove(&node).filter(|need| need.is_urgent));
        }
        needs.into_iter().for_each(|(outside, need)| list(outside, Some(need)));
        steps.sort_by(|(chain, a), (other, b)| {
            (a.action, chain).cmp(&(b.action, other)).then(b.known.total_cmp(&a.known))
        });
        Advice {
            level: self.level_name(),
            level_probability: self.level_probability(),
            remaining: steps.len() + locked.len(),
            next: steps.into_iter().take(limit).map(|(_, step)| step).collect(),
            mastered,
            excused,
            locked,
            overridden,
        }
    }
}

fn action(skill: &NodeMastery) -> Option<Action> {
    match skill {
        NodeMastery { due_for_review: true, .. } => Some(Action::Review),
        NodeMastery { mastered: true, .. } => None,
        NodeMastery { status: MasteryStatus::Struggling, .. } => Some(Action::Help),
        NodeMastery { responses: 0, .. } => Some(Action::Start),
        _ => Some(Action::Practise),
    }
}
