//! Placement: what a new student probably knows, and what to ask them next.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{skill_set::SkillSet, view::View};
use crate::{
    curriculum::Node,
    model::{
        placement::{Draws, MOST_OBSERVED, Skill},
        preprocess::skills,
        student::Override,
    },
    types::ItemId,
};

/// The most items that placement asks, unless it is given another number.
pub const PLACEMENT_ITEMS: u32 = 30;
/// It ends sooner once it expects to have sorted this share of the skills right.
const SURE_ENOUGH: f32 = 0.95;
/// Accepting a placement excuses the skills that are this likely to be known.
const EXCUSED_FROM: f32 = 0.8;
/// Of a large course, only so many of the skills most in doubt are weighed as questions, and against so many others.
const MOST_CANDIDATES: usize = 128;
const MOST_COMPARED: usize = 1024;
/// What a status that is done with, or an override, counts for, in nats.
const STATUS_EVIDENCE: f32 = 4.0;
/// An item with further skills says less of any one.
const SHARED_ITEM: f32 = 0.5;
/// How much the lot may take from an item's worth, so that not every student gets the same ones.
const LOT: f32 = 0.15;

/// How placement stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Placement {
    /// It has asked enough, and lists no more items.
    pub done: bool,
    /// The student's responses to these skills so far.
    pub asked: u32,
    /// The share of the skills that it expects to have sorted right.
    pub certainty: f32,
    /// The skills that the student more likely knows than not.
    pub known: Vec<PlacedSkill>,
    /// The others.
    pub unknown: Vec<PlacedSkill>,
}

/// One skill of a [`Placement`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct PlacedSkill {
    /// The skill.
    pub skill: String,
    /// The probability that the student knows it, given their answers to all the skills.
    pub probability: f32,
}

/// The skills asked about and all that they rest on, each after its prerequisites, with states of knowledge of them.
struct Survey {
    skills: Vec<Node>,
    draws: Draws,
    /// Those asked about, in their own order: the place in `skills`, and the probability of being known.
    wanted: Vec<(usize, f32)>,
}

impl View<'_> {
    /// Also gives the questions to ask, from the best. `pool` has a skill's items that may be served, each with its lot.
    pub(super) fn placement(
        &self,
        skill_set: &SkillSet,
        most: u32,
        pool: impl Fn(Node) -> Vec<(ItemId, f64)>,
    ) -> (Placement, Vec<(Node, ItemId)>) {
        let survey = self.survey(skill_set);
        let asked = self.asked(skill_set);
        let errors: f32 = survey.wanted.iter().map(|&(_, known)| known.min(1.0 - known)).sum();
        let certainty = 1.0 - errors / survey.wanted.len().max(1) as f32;
        let questions =
            if asked < most && certainty < SURE_ENOUGH { self.questions(&survey, pool) } else { Vec::new() };
        let named = |&(place, probability): &(usize, f32)| PlacedSkill {
            skill: self.curriculum.node_name(survey.skills[place]).into(),
            probability,
        };
        let (known, unknown) = survey.wanted.iter().map(named).partition(|skill| skill.probability > 0.5);
        (Placement { done: questions.is_empty(), asked, certainty, known, unknown }, questions)
    }

    /// The skills that accepting the placement would excuse: those of `skill_set`, and what they rest on.
    pub fn placed_skills(&self, skill_set: &SkillSet) -> Vec<Node> {
        let Survey { skills, draws, .. } = self.survey(skill_set);
        let is_placed = |&(place, skill): &(usize, Node)| {
            let (trace, least) = (self.learner.record(skill), self.curriculum.confidence(skill).unwrap_or(0.0));
            draws.known(place) >= least.max(EXCUSED_FROM) && !trace.status.is_done() && trace.overridden.is_none()
        };
        skills.iter().copied().enumerate().filter(is_placed).map(|(_, skill)| skill).collect()
    }

    /// An item with several skills is in each one's count.
    fn asked(&self, skill_set: &SkillSet) -> u32 {
        let shares =
            skill_set.skills.iter().map(|&skill| self.learner.record(skill)).filter(|trace| trace.responses > 0);
        shares.map(|trace| trace.responses as f32 / self.skill_count(trace.last_item)).sum::<f32>().round() as u32
    }

    fn skill_count(&self, item: ItemId) -> f32 {
        if self.curriculum.has_item(item) { skills(self.curriculum.item_nodes(item)).len() as f32 } else { 1.0 }
    }

    fn survey(&self, skill_set: &SkillSet) -> Survey {
        let (mut nodes, mut next) = (skill_set.skills.clone(), 0);
        let mut listed: HashSet<Node> = nodes.iter().copied().collect();
        while let Some(&skill) = nodes.get(next) {
            nodes.extend(self.curriculum.prerequisites(skill).iter().filter(|&&required| listed.insert(required)));
            next += 1;
        }
        nodes.sort_unstable();
        let as_listed = nodes.clone();
        nodes.sort_by_key(|&skill| self.curriculum.chain_length(skill));
        let places: HashMap<Node, usize> = nodes.iter().copied().zip(0..).collect();

        let mut evidence: Vec<(Node, f32)> =
            nodes.iter().filter_map(|&skill| Some((skill, self.evidence(skill)?))).collect();
        evidence.sort_by_key(|&(skill, _)| Reverse(self.learner.record(skill).time));
        let unheard: HashMap<Node, f32> = evidence.split_off(evidence.len().min(MOST_OBSERVED)).into_iter().collect();
        let evidence: HashMap<Node, f32> = evidence.into_iter().collect();

        let hardness: Vec<f32> = nodes.iter().map(|&skill| self.hardness(skill)).collect();
        let (least, most) =
            hardness.iter().fold((f32::MAX, f32::MIN), |(least, most), &one| (one.min(least), one.max(most)));
        let mut groups = HashMap::new();
        let mut group = |&node: &Node| {
            let count = groups.len() as u32;
            *groups.entry(node).or_insert(count)
        };
        let describe = |(&skill, hardness): (&Node, f32)| Skill {
            prerequisites: self
                .curriculum
                .prerequisites(skill)
                .iter()
                .map(|required| places[required] as u32)
                .collect(),
            groups: self.curriculum.ancestors(skill).iter().map(&mut group).collect(),
            places: [
                // Small differences in difficulty must not be stretched over the whole course.
                0.5 + (hardness - least.midpoint(most)) / (most - least).max(4.0),
                as_listed.partition_point(|&other| other < skill) as f32 / as_listed.len() as f32,
            ],
            evidence: evidence.get(&skill).copied(),
        };
        let draws = Draws::of(&nodes.iter().zip(hardness).map(describe).collect::<Vec<_>>());
        let known = |skill: &Node| {
            let (drawn, factor) = (draws.known(places[skill]), unheard.get(skill).map(|evidence| evidence.exp()));
            let doubted = drawn.clamp(0.02, 0.98);
            (places[skill], factor.map_or(drawn, |factor| doubted * factor / (doubted * factor + 1.0 - doubted)))
        };
        Survey { wanted: skill_set.skills.iter().map(known).collect(), skills: nodes, draws }
    }

    /// A link in a chain of prerequisites counts as a logit of difficulty does.
    fn hardness(&self, skill: Node) -> f32 {
        let difficulties = self.curriculum.originals_of(skill).map(|item| self.curriculum.item_prior(item).difficulty);
        let (sum, count) = difficulties.fold((0.0, 0.0), |(sum, count), one| (sum + one, count + 1.0));
        self.curriculum.chain_length(skill) as f32 + sum / f32::max(count, 1.0)
    }

    /// The chances of a right answer if the skill is not known, and if it is.
    fn chances(&self, item: ItemId, skill: Node) -> [f32; 2] {
        self.model.population.item_stages(item, &[skill]).extremes()
    }

    /// From the latest few outcomes, which are all taken as answers to the last item.
    fn evidence(&self, skill: Node) -> Option<f32> {
        let trace = self.learner.record(skill);
        if trace.overridden.is_some() || trace.status.is_done() {
            return Some(if trace.overridden == Some(Override::Learning) { -STATUS_EVIDENCE } else { STATUS_EVIDENCE });
        }
        let [unknown, known] = (trace.responses > 0).then(|| self.chances(trace.last_item, skill))?;
        let (outcomes, right) = (trace.history.ilog2(), trace.history.count_ones() - 1);
        let against = ((1.0 - known) / (1.0 - unknown)).ln() / self.skill_count(trace.last_item);
        Some(right as f32 * (known / unknown).ln() + (outcomes - right) as f32 * against)
    }

    fn questions(&self, survey: &Survey, pool: impl Fn(Node) -> Vec<(ItemId, f64)>) -> Vec<(Node, ItemId)> {
        let mut doubtful: Vec<(usize, f32)> =
            survey.wanted.iter().copied().filter(|&(_, known)| 0.0 < known && known < 1.0).collect();
        let compared: Vec<_> =
            doubtful.iter().copied().step_by(doubtful.len().div_ceil(MOST_COMPARED).max(1)).collect();
        doubtful.sort_by(|one, other| (one.1 - 0.5).abs().total_cmp(&(other.1 - 0.5).abs()));
        let question = |&(place, known): &(usize, f32)| {
            let skill = survey.skills[place];
            let worth = |(item, lot): (ItemId, f64)| {
                let [low, high] = self.chances(item, skill);
                let (right, is_shared) = (low + (high - low) * known, self.skill_count(item) > 1.0);
                let luck = (1.0 - LOT * lot as f32) * if is_shared { SHARED_ITEM } else { 1.0 };
                (item, luck, luck * (high - low).powi(2) / (right * (1.0 - right)))
            };
            let (item, luck, _) = pool(skill).into_iter().map(worth).max_by(|one, other| one.2.total_cmp(&other.2))?;
            Some((skill, item, luck * survey.draws.gain(place, self.chances(item, skill), &compared)))
        };
        let mut questions: Vec<_> = doubtful.iter().filter_map(question).take(MOST_CANDIDATES).collect();
        questions.sort_by(|one, other| other.2.total_cmp(&one.2));
        let mut listed = HashSet::new();
        questions
            .into_iter()
            .filter(|&(_, item, _)| listed.insert(item))
            .map(|(skill, item, _)| (skill, item))
            .collect()
    }
}
