//! The chance of a right answer to an item, and items ranked by it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{skill_set::SkillSet, view::View};
use crate::types::{Invalid, ItemId, Result, Tag, Time};

/// What the model expects if the student answers this item next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ItemPrediction {
    /// The item.
    pub item: String,
    /// Whether the item is in the skills table or has been answered. If not, it is taken as typical of its tags.
    pub known: bool,
    /// Its skills.
    pub skills: Vec<String>,
    /// The chance of a right answer, over all levels.
    pub p_correct: f32,
    /// The lower end of a 90% interval for that chance.
    pub low: f32,
    /// The upper end of that interval.
    pub high: f32,
    /// The student's level.
    pub level: String,
    /// The `p` of the item's weakest skill.
    pub mastery: f32,
    /// Whether all its skills are mastered or excused.
    pub mastered: bool,
    /// The chance at each level, coarsest first.
    pub p_at: Vec<LevelChance>,
}

/// One level's prediction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct LevelChance {
    /// The level.
    pub level: String,
    /// The chance of a right answer.
    pub p: f32,
}

pub(super) fn check_target(target: f64) -> Result<()> {
    if !(0.0..=1.0).contains(&target) {
        return Err(
            Invalid::Argument.error(format!("the target chance is {target}; give one from 0 to 1, such as 0.7"))
        );
    }
    Ok(())
}

impl View<'_> {
    /// `tags` matter only for an item that the skills table does not list.
    pub fn predict(&self, item: &str, tags: &[Tag], at: Option<Time>) -> ItemPrediction {
        let (number, nodes) = self.curriculum.look_up(item, tags);
        let (prediction, [low, high]) = self.model.predict(self.curriculum, self.learner, number, &nodes, at);
        let levels = self.curriculum.level_names().zip(prediction.p_at);
        ItemPrediction {
            item: item.into(),
            known: number.is_some(),
            skills: nodes
                .iter()
                .filter(|node| node.depth == self.curriculum.finest())
                .map(|&skill| self.curriculum.node_name(skill).into())
                .collect(),
            p_correct: prediction.p_correct,
            low,
            high,
            level: self.level_name(),
            mastery: prediction.mastery,
            mastered: prediction.mastered,
            p_at: levels.map(|(level, p)| LevelChance { level: level.into(), p }).collect(),
        }
    }

    /// How far an item's chance of a right answer is from `target`.
    pub(super) fn distance(&self, item: &str, tags: &[Tag], target: f64, at: Option<Time>) -> f64 {
        let (number, nodes) = self.curriculum.look_up(item, tags);
        (f64::from(self.model.predict(self.curriculum, self.learner, number, &nodes, at).0.p_correct) - target).abs()
    }

    /// Up to `limit` of the candidates, from the one whose chance of a right answer is nearest to `target`.
    pub fn rank<'i>(
        &self,
        candidates: impl IntoIterator<Item = &'i str>,
        target: f64,
        limit: usize,
        at: Option<Time>,
    ) -> Result<Vec<ItemPrediction>> {
        check_target(target)?;
        let mut ranked: Vec<_> =
            candidates.into_iter().map(|item| (self.distance(item, &[], target, at), item)).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(ranked.into_iter().take(limit).map(|(_, item)| self.predict(item, &[], at)).collect())
    }

    /// Candidates for [`Self::rank`]: the items, scaffolds aside, on the skills that are advised.
    pub fn items_to_practise(&self, skill_set: &SkillSet, at: Option<Time>) -> Vec<&str> {
        let steps = self.advice(skill_set, usize::MAX, at).next;
        let skills = steps.iter().filter_map(|step| self.curriculum.find_node(self.curriculum.finest(), &step.skill));
        let items: BTreeSet<ItemId> = skills.flat_map(|skill| self.curriculum.originals_of(skill)).collect();
        items.into_iter().map(|item| self.curriculum.item_name(item)).collect()
    }
}
