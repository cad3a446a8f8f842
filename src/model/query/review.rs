//! What is due for review.

use serde::{Deserialize, Serialize};

use super::{skill_set::SkillSet, view::View};
use crate::types::Time;

/// One student's skills that are due for review.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Reviews {
    /// The student.
    pub student: String,
    /// How many skills are due, listed or not.
    pub count: usize,
    /// The skills, from the one least likely to be known still.
    pub skills: Vec<Review>,
}

/// A mastered or excused skill that has faded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Review {
    /// The skill.
    pub skill: String,
    /// When it fell due; none without times.
    pub due: Option<Time>,
    /// The probability that the student still knows it.
    pub known: f32,
}

impl View<'_> {
    pub fn reviews(&self, student: &str, skill_set: &SkillSet, limit: usize, at: Option<Time>) -> Reviews {
        let done = skill_set.skills.iter().filter(|&&skill| self.learner.record(skill).can_fall_due());
        let review = |&skill| {
            let known = self.belief(skill, at).known;
            let (due, is_due) = self.due(skill, known, at);
            is_due.then(|| Review { skill: self.curriculum.node_name(skill).into(), due, known })
        };
        let mut skills: Vec<Review> = done.filter_map(review).collect();
        skills.sort_by(|one, other| one.known.total_cmp(&other.known));
        let count = skills.len();
        skills.truncate(limit);
        Reviews { student: student.into(), count, skills }
    }
}
