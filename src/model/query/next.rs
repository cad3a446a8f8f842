//! What a tutor should serve next: skills in order, and items for them.

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    advice::{Action, Advice, Suggestion},
    placement::Placement,
    predict::{ItemPrediction, check_target},
    skill_set::SkillSet,
    view::View,
};
use crate::{
    curriculum::Node,
    types::{Invalid, ItemId, Result, Tag, TaggedItem, Time},
};

/// The chance of a right answer that a tutor's own candidates are ranked by, unless it gives another.
const USUAL_TARGET: f64 = 0.7;
/// An item this far from the target is served about a third as often as one on it, and none under this share as often.
const TARGET_WIDTH: f64 = 0.1;
const LEAST_WEIGHT: f64 = 0.02;
/// An item answered within this many responses comes after all others.
const SOON: u32 = 8;
/// A skill waits for the others this many responses after its only item, or after yet another failure.
const PAUSE: u32 = 3;
/// A skill has its failures made to wait once it has had this many times the practice of a struggling one.
const LONG_STRUGGLE: u32 = 3;

/// What [`Engine::next`](crate::Engine::next) may choose from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NextOptions {
    /// The most skills to list.
    pub skills: usize,
    /// The most items to list.
    pub items: usize,
    /// Items to rank in place of those of the listed skills.
    pub candidates: Option<Vec<TaggedItem>>,
    /// Items never to list.
    pub exclude: Vec<String>,
    /// The chance of a right answer to aim for. Without it, a skill's items are served evenly.
    pub target: Option<f64>,
    /// Find out what the student knows instead of teaching, in at most so many items; usually [`PLACEMENT_ITEMS`](crate::PLACEMENT_ITEMS).
    pub placement: Option<u32>,
}

impl Default for NextOptions {
    fn default() -> Self {
        Self { skills: 5, items: 5, candidates: None, exclude: Vec::new(), target: None, placement: None }
    }
}

/// The skills to work on, and the items to serve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Next {
    /// The skills.
    #[serde(flatten)]
    pub advice: Advice,
    /// The items, from the one to serve now. They take the listed skills in turn.
    pub items: Vec<ItemPrediction>,
    /// How placement stands, if it was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub placement: Option<Placement>,
}

/// By item: how many responses the student has given since they last answered it.
pub(crate) type Recency = HashMap<ItemId, u32>;

struct Chooser<'a> {
    view: &'a View<'a>,
    recency: Recency,
    excluded: HashSet<&'a str>,
    target: Option<f64>,
    /// Gives each student their own order of a pool.
    seed: u64,
    at: Option<Time>,
}

impl View<'_> {
    pub fn next(
        &self,
        student: &str,
        skill_set: &SkillSet,
        (options, at): (&NextOptions, Option<Time>),
        recency: impl FnOnce() -> Result<Recency>,
    ) -> Result<Next> {
        options.target.into_iter().try_for_each(check_target)?;
        let mut advice = self.advice(skill_set, usize::MAX, at);
        let chooser = Chooser {
            view: self,
            recency: if advice.next.is_empty() && options.candidates.is_none() && options.placement.is_none() {
                Recency::new()
            } else {
                recency()?
            },
            excluded: options.exclude.iter().map(String::as_str).collect(),
            target: options.target,
            seed: xxh3_64(student.as_bytes()),
            at,
        };
        if let Some(most) = options.placement {
            if options.candidates.is_some() || options.target.is_some() {
                return Err(
                    Invalid::Argument.error("placement chooses its own items; leave out the candidates and the target")
                );
            }
            let unseen = |skill| {
                chooser
                    .pool(skill)
                    .filter(|(item, _)| !chooser.recency.contains_key(item))
                    .map(|(item, name)| (item, chooser.lot(name)))
                    .collect()
            };
            let (placement, questions) = self.placement(skill_set, most, unseen);
            advice.next = questions
                .iter()
                .take(options.skills)
                .map(|&(skill, _)| Suggestion::new(self.mastery(skill, at), Action::Place))
                .collect();
            let items = questions
                .iter()
                .take(options.items)
                .map(|&(_, item)| self.predict(self.curriculum.item_name(item), &[], at));
            return Ok(Next { advice, items: items.collect(), placement: Some(placement) });
        }
        let skill = |name: &str| self.curriculum.find_node(self.curriculum.finest(), name).unwrap_or(Node::ROOT);
        advice.next.sort_by_cached_key(|step| chooser.readiness(skill(&step.skill)));
        advice.next.truncate(options.skills);
        let tags: HashMap<_, _> =
            options.candidates.iter().flatten().map(|given| (&*given.item, &*given.tags)).collect();
        let tags = |item: &str| tags.get(item).copied().unwrap_or_default();
        let items = match &options.candidates {
            Some(candidates) => chooser.rank(candidates, tags),
            None => {
                in_turn(advice.next.iter().take(options.items).map(|step| chooser.draw(skill(&step.skill))).collect())
            }
        };
        let items = items.into_iter().take(options.items).map(|item| self.predict(item, tags(item), at)).collect();
        Ok(Next { advice, items, placement: None })
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Readiness {
    Ready,
    Waiting,
    Locked,
    NoItem,
}

impl<'a> Chooser<'a> {
    fn pool(&self, skill: Node) -> impl Iterator<Item = (ItemId, &'a str)> {
        let curriculum = self.view.curriculum;
        let named = curriculum.originals_of(skill).map(|item| (item, curriculum.item_name(item)));
        named.filter(|(_, name)| !self.excluded.contains(name))
    }

    fn readiness(&self, skill: Node) -> Readiness {
        let (trace, rule) = (self.view.learner.record(skill), &self.view.model.mastery);
        let is_fresh = |item| self.recency.get(&item).is_none_or(|&since| since >= PAUSE);
        // No answer can end an override, so a skill that is held open must not keep out the others.
        let is_held_open = trace.overridden.is_some() && trace.status.is_done();
        let is_spinning =
            is_held_open || (trace.responses >= LONG_STRUGGLE * u32::from(rule.struggling_after) && trace.streak < 0);
        if self.pool(skill).next().is_none() {
            Readiness::NoItem
        } else if self.view.is_locked(skill) {
            Readiness::Locked
        } else if (is_spinning && !is_fresh(trace.last_item)) || !self.pool(skill).any(|(item, _)| is_fresh(item)) {
            Readiness::Waiting
        } else {
            Readiness::Ready
        }
    }

    /// Over 0 and up to 1, and the same whenever this student is asked about.
    fn lot(&self, item: &str) -> f64 {
        ((xxh3_64_with_seed(item.as_bytes(), self.seed) >> 11) + 1) as f64 / (1_u64 << 53) as f64
    }

    /// A skill's items in an order that is drawn by lot. Serving each student the best item for them would leave the
    /// others unlearned, and confound the easiness of those served with whom they were served to.
    fn draw(&self, skill: Node) -> Vec<&'a str> {
        let lot = |name: &str| {
            let nearness = |target| {
                LEAST_WEIGHT + (-(self.view.distance(name, &[], target, self.at) / TARGET_WIDTH).powi(2)).exp()
            };
            -self.lot(name).ln() / self.target.map_or(1.0, nearness)
        };
        // Once all have been seen they come round in turn, unless there is a target to aim for.
        let soon = if self.target.is_some() { SOON } else { u32::MAX };
        self.ordered(self.pool(skill).map(|(item, name)| (Some(item), name)), soon, lot)
    }

    fn rank(&self, candidates: &'a [TaggedItem], tags: impl Fn(&str) -> &'a [Tag]) -> Vec<&'a str> {
        let allowed = candidates.iter().map(|given| &*given.item).filter(|name| !self.excluded.contains(name));
        let numbered = allowed.map(|name| (self.view.curriculum.find_item(name), name));
        let mut ranked = self.ordered(numbered, SOON, |name| {
            self.view.distance(name, tags(name), self.target.unwrap_or(USUAL_TARGET), self.at)
        });
        let is_locked =
            |name| self.view.curriculum.look_up(name, tags(name)).1.iter().any(|&node| self.view.is_locked(node));
        ranked.sort_by_cached_key(|name| is_locked(name));
        ranked
    }

    /// Unseen items by `key`, then seen ones by `key`, then those seen within `soon` responses from the earliest.
    fn ordered(
        &self,
        items: impl Iterator<Item = (Option<ItemId>, &'a str)>,
        soon: u32,
        key: impl Fn(&str) -> f64,
    ) -> Vec<&'a str> {
        let place = |(item, name): (Option<ItemId>, &'a str)| match item.and_then(|item| self.recency.get(&item)) {
            None => (0, key(name), name),
            Some(&since) if since >= soon => (1, key(name), name),
            Some(&since) => (2, -f64::from(since), name),
        };
        let mut places: Vec<_> = items.map(place).collect();
        places.sort_by(|one, other| one.0.cmp(&other.0).then(one.1.total_cmp(&other.1)));
        places.into_iter().map(|(.., name)| name).collect()
    }
}

/// The first of each list, then the second of each, and so on, without repeats.
fn in_turn(lists: Vec<Vec<&str>>) -> Vec<&str> {
    let mut turns: Vec<(usize, &str)> = lists.into_iter().flat_map(|list| list.into_iter().enumerate()).collect();
    turns.sort_by_key(|&(turn, _)| turn);
    let mut listed = HashSet::new();
    turns.into_iter().map(|(_, item)| item).filter(|&item| listed.insert(item)).collect()
}
