//! Feedback on skills. It comes from the finest lane, whatever the student's level.

use serde::{Deserialize, Serialize};

use super::{skill_set::SkillSet, view::View};
use crate::{
    curriculum::Node,
    model::preprocess::skills,
    types::{Missing, Result, Tag, Time},
};

/// A student is behind when their `p` is this far under that of an average student with the same practice.
const BEHIND_BY: f32 = 0.1;

/// How a student compares with the others on one skill.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct SkillFeedback {
    /// The skill.
    pub skill: String,
    /// The student's chance of a right answer to a typical item of it.
    pub p: f32,
    /// That chance for an average student with the same practice: low if the skill is hard for everybody.
    pub p_others: f32,
    /// Whether the student is clearly under the others, on enough responses to say so.
    pub behind: bool,
    /// The student's responses to the skill.
    pub responses: u32,
    /// How many of them were right.
    pub right: u32,
}

/// One skill's part in a wrong answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Blame {
    /// The skill.
    pub skill: String,
    /// The chance that it is the one at fault, if just one is. An item's shares sum to 1.
    pub share: f32,
    /// The student's chance of a right answer to a typical item of it.
    pub p: f32,
}

impl View<'_> {
    /// Up to `limit` practised skills of `skill_set`, from where the student is furthest behind the others.
    pub fn weakest(&self, skill_set: &SkillSet, limit: usize, at: Option<Time>) -> Vec<SkillFeedback> {
        let practised = skill_set.skills.iter().filter(|&&skill| self.learner.record(skill).responses > 0);
        let mut skills: Vec<_> = practised.map(|&skill| self.feedback(skill, at)).collect();
        let odds_ratio = |skill: &SkillFeedback| odds(skill.p) / odds(skill.p_others);
        skills.sort_by(|a, b| b.behind.cmp(&a.behind).then(odds_ratio(a).total_cmp(&odds_ratio(b))));
        skills.truncate(limit);
        skills
    }

    /// An item's skills, from the one most likely at fault for a wrong answer.
    pub fn blame(&self, item: &str, tags: &[Tag], at: Option<Time>) -> Result<Vec<Blame>> {
        let (_, nodes) = self.curriculum.look_up(item, tags);
        if nodes.len() == 1 {
            return Err(Missing::Item(item.into())
                .error(format!("item {item:?} has no known skill; list it in the skills table")));
        }
        let suspects: Vec<_> = skills(&nodes).iter().map(|&skill| self.feedback(skill, at)).collect();
        let total: f32 = suspects.iter().map(|suspect| odds(suspect.p).recip()).sum();
        let blame = |SkillFeedback { skill, p, .. }| Blame { skill, share: odds(p).recip() / total, p };
        let mut blames: Vec<_> = suspects.into_iter().map(blame).collect();
        blames.sort_by(|a, b| b.share.total_cmp(&a.share));
        Ok(blames)
    }

    pub(super) fn feedback(&self, skill: Node, at: Option<Time>) -> SkillFeedback {
        let record = self.learner.record(skill);
        let outlook = self.model.outlook(self.curriculum, self.learner, skill, self.curriculum.finest(), at);
        let enough = record.responses >= u32::from(self.model.mastery.min_responses);
        SkillFeedback {
            skill: self.curriculum.node_name(skill).into(),
            p: outlook.p,
            p_others: outlook.p_others,
            behind: enough && record.right < record.responses && outlook.p < outlook.p_others - BEHIND_BY,
            responses: record.responses,
            right: record.right,
        }
    }
}

fn odds(p: f32) -> f32 {
    p / (1.0 - p)
}
