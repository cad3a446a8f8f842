//! One student at a glance.

use serde::{Deserialize, Serialize};

use super::{feedback::SkillFeedback, mastery::NodeMastery, skill_set::SkillSet, view::View};
use crate::{curriculum::Node, model::observation::Ability, types::Time};

const WEAKEST_SHOWN: usize = 5;

/// A student's level and why, their ability and growth, their tracked nodes and their weakest skills.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Profile {
    /// The student.
    pub student: String,
    /// What stands for them in the change feed, even once they are erased.
    pub student_key: u32,
    /// How many responses they have given.
    pub responses: u64,
    /// When they gave the latest.
    pub last_response: Option<Time>,
    /// The level at which their mastery is tracked.
    pub level: String,
    /// The probability that this level fits them best.
    pub level_probability: f32,
    /// Whether an operator has fixed the level.
    pub pinned: bool,
    /// Why they are at this level, in words.
    pub reason: String,
    /// Every level's probability, coarsest first.
    pub fit: Vec<LevelFit>,
    /// Their ability against the population.
    pub ability: Ability,
    /// The nodes of their level that they have practised.
    pub tracked: Vec<NodeMastery>,
    /// The nodes of any level whose status a teacher has set.
    pub overrides: Vec<NodeMastery>,
    /// The practised skills on which they compare worst with the others.
    pub weakest: Vec<SkillFeedback>,
}

/// How well one level has predicted a student.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct LevelFit {
    /// The level.
    pub level: String,
    /// The probability that it fits the student best.
    pub probability: f32,
}

impl View<'_> {
    pub fn profile(&self, (student, student_key): (&str, u32), at: Option<Time>) -> Profile {
        let practised = self.practised_nodes();
        let at_depth = |depth| practised.iter().copied().filter(move |node| node.depth == depth);
        let overridden = practised.iter().filter(|&&node| self.learner.record(node).overridden.is_some());
        let skills = SkillSet { skills: at_depth(self.curriculum.finest()).collect(), is_everything: false };
        Profile {
            student: student.into(),
            student_key,
            responses: self.learner.responses(),
            last_response: self.learner.last_time(Node::ROOT),
            level: self.level_name(),
            level_probability: self.level_probability(),
            pinned: self.learner.pinned().is_some(),
            reason: self.reason(),
            fit: self.fit(),
            ability: self.model.ability(self.learner),
            tracked: at_depth(self.learner.level()).map(|node| self.mastery(node, at)).collect(),
            overrides: overridden.map(|&node| self.mastery(node, at)).collect(),
            weakest: self.weakest(&skills, WEAKEST_SHOWN, at),
        }
    }

    pub fn fit(&self) -> Vec<LevelFit> {
        let levels = self.curriculum.level_names().zip(self.learner.fit());
        levels.map(|(level, probability)| LevelFit { level: level.into(), probability }).collect()
    }

    fn reason(&self) -> String {
        let (level, own) = (self.level_name(), self.level_probability());
        let others = self.fit().into_iter().filter(|other| other.level != level);
        let Some(rival) = others.max_by(|a, b| a.probability.total_cmp(&b.probability)) else {
            return format!("{level} is the only level");
        };
        let evidence = if own >= rival.probability {
            format!("{level} is {:.1} times as probable as the next best, {}", own / rival.probability, rival.level)
        } else {
            format!("{} is now {:.1} times as probable as {level}", rival.level, rival.probability / own)
        };
        let needed = self.model.settings.switch_odds;
        match (self.learner.pinned(), self.learner.responses(), self.learner.level_since) {
            (Some(_), ..) => format!("pinned by an operator; {evidence}"),
            (_, 0, _) => "no responses yet, so this is where a new student starts".into(),
            (.., 0) => format!("started here, and no level has become {needed} times as probable; {evidence}"),
            (.., since) if own < rival.probability => {
                format!("here since response {since}; {evidence}, and a switch needs {needed}")
            }
            (.., since) => format!("here since response {since}; {evidence}"),
        }
    }
}
