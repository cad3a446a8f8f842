//! What a student should work on next.

use serde::{Deserialize, Serialize};

use super::{mastery::NodeMastery, skill_set::SkillSet, view::View};
use crate::{
    model::{mastery::Reason, student::MasteryStatus},
    types::Time,
};

/// What to do about a skill, from the most pressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// It was mastered, and has faded.
    Review,
    /// Much practice has not helped: it needs teaching.
    Help,
    /// It is begun and not yet mastered.
    Practise,
    /// It is not yet begun.
    Start,
}

impl Action {
    /// The action as it is written in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Review => "review",
            Self::Help => "help",
            Self::Practise => "practise",
            Self::Start => "start",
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
    /// The skills mastered by practice.
    pub mastered: Vec<String>,
    /// The skills that need no practice because the student knows the nodes above them.
    pub excused: Vec<String>,
}

impl View<'_> {
    /// `limit` bounds the suggestions.
    pub fn advice(&self, skill_set: &SkillSet, limit: usize, at: Option<Time>) -> Advice {
        let (mut next, mut mastered, mut excused) = (Vec::new(), Vec::new(), Vec::new());
        for skill in self.skills(skill_set, at) {
            match action(&skill) {
                Some(action) => {
                    let NodeMastery {
                        node: skill, known, p, progress, right_answers_needed, reason, responses, ..
                    } = skill;
                    next.push(Suggestion {
                        skill,
                        action,
                        known,
                        p,
                        progress,
                        right_answers_needed,
                        reason,
                        responses,
                    });
                }
                None if skill.inferred => excused.push(skill.node),
                None => mastered.push(skill.node),
            }
        }
        next.sort_by(|a, b| a.action.cmp(&b.action).then(b.known.total_cmp(&a.known)));
        let remaining = next.len();
        next.truncate(limit);
        Advice {
            level: self.level_name(),
            level_probability: self.level_probability(),
            next,
            remaining,
            mastered,
            excused,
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
