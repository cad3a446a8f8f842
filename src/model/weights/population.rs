//! What has been learned about items, nodes and levels: everything that is not one student's.

use std::collections::HashMap;

use foldhash::fast::FixedState;

use super::{
    level_mix::LevelMix,
    priors::Priors,
    stages::{Centre, KnowledgeWeights, SkillKnowledge},
    terms::{self, Amounts, BARS, Flags, Gain, Gains, ItemContext, ItemTerms, Repeat, Sequence, Term, Typical},
    transitions::{ItemTransitions, SkillTransitions, Transitions},
};
use crate::{
    curriculum::MAX_LEVELS,
    model::math::{ByLane, Normal, Pair, Running, SharedWeights},
    types::{Id, ItemId, NodeId, prefetch},
};

/// A history is a 1 followed by a bit for each of the latest outcomes, up to this many.
pub(crate) const HISTORY_LENGTH: u32 = 5;
pub(crate) const HISTORIES: usize = 2 << HISTORY_LENGTH;
/// One for no repeat, then a wrong and a right earlier answer at each of six distances.
pub(crate) const REPEATS: usize = 13;

/// An item's weights.
#[derive(Clone, Copy, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct ItemWeights {
    pub main: SharedWeights<ItemTerms>,
    pub context: SharedWeights<ItemContext>,
    /// What practice, spacing and context have usually added when the item was answered.
    pub conditions: Running<f32>,
    pub ease: Normal<f32>,
    pub guess: Normal<f32>,
    pub transitions: ItemTransitions,
}

impl ItemWeights {
    #[inline(always)]
    pub fn is_unlearned(&self) -> bool {
        self.ease.var == terms::ITEM_EASE.prior
    }
}

/// Weights on a student's record on a skill.
#[derive(Clone, Copy, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct SkillWeights {
    pub amounts: SharedWeights<Amounts>,
    pub flags: SharedWeights<Flags>,
}

/// A node's weights.
#[derive(Clone, Copy, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct NodeWeights {
    /// Its intercept and its slope by month.
    pub trend: Pair,
    pub typical: Running<Typical>,
    pub skill: SkillWeights,
    pub tried: Tried,
    pub knowledge: SkillKnowledge,
    pub centre: Centre,
}

/// All that has been learned, other than about single students. Restoring it gives the same bits.
#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Population {
    pub frozen: bool,
    /// These two grow on demand: what lies past their ends is at its prior.
    pub items: Vec<ItemWeights>,
    pub nodes: Vec<NodeWeights>,
    pub new_item: ItemWeights,
    pub new_node: NodeWeights,
    pub root_amounts: SharedWeights<Amounts>,
    pub every_skill: SkillWeights,
    pub gains: Gains<ByLane>,
    /// By pattern of the latest outcomes.
    pub root_histories: [ByLane; HISTORIES],
    pub skill_histories: [ByLane; HISTORIES],
    /// By kind of repeat.
    pub repeats: [SharedWeights<Repeat>; REPEATS],
    /// By the key of a set of skills.
    pub by_skills: HashMap<u32, SkillTransitions, FixedState>,
    /// The priors of a transition to an item, and to a set of skills.
    pub new_transitions: [Pair; 2],
    pub sequence: SharedWeights<Sequence>,
    /// Corrections to the intercept and the slope of mastery's logit.
    pub calibration: Pair,
    pub knowledge: KnowledgeWeights,
    pub mix: LevelMix,
    pub bars: Bars,
}

impl Population {
    pub fn new(priors: &Priors, level_count: usize) -> Self {
        let variance = |term: &Term| priors.variance(term);
        let skill = |(amounts, flags): (Amounts<Term>, Flags<Term>)| SkillWeights {
            amounts: SharedWeights::prior(amounts.map(variance)),
            flags: SharedWeights::prior(flags.map(variance)),
        };
        let pair = |terms: [Term; 2]| Pair::prior(terms.each_ref().map(variance));
        let new_node = NodeWeights {
            trend: Pair::prior(priors.node_trend),
            typical: Running { mean: Typical::default(), rate: terms::TYPICAL.map(variance) },
            skill: skill(terms::EACH_SKILL),
            tried: Tried::Never,
            knowledge: SkillKnowledge::new(terms::EACH_SKILL_KNOWLEDGE),
            centre: Centre::NEW,
        };
        let new_item = ItemWeights {
            main: SharedWeights::prior(terms::ITEM.map(variance)),
            context: SharedWeights::prior(terms::ITEM_CONTEXT.map(variance)),
            conditions: Running { mean: 0.0, rate: variance(&terms::ITEM_CONDITIONS) },
            ease: Normal::around_zero(terms::ITEM_EASE.prior),
            guess: Normal::around_zero(terms::ITEM_GUESS.prior),
            transitions: Transitions::new(pair(terms::AFTER_ITEM)),
        };
        let from_lane = |first: usize, mean: f32, var: f32| {
            let var = std::array::from_fn(|lane| if (first..level_count).contains(&lane) { var } else { 0.0 });
            ByLane::new([mean; MAX_LEVELS], var)
        };
        let gain = |gain: &Gain| from_lane(gain.first_lane, gain.start, variance(&gain.term));
        // Only the finest lane may know how a student has lately done on a skill; a first response has its own flag.
        let skill_history =
            |bits| from_lane(level_count - 1, 0.0, f32::from(bits > 1) * variance(&terms::SKILL_HISTORY));
        let repeat = |kind| SharedWeights::prior(terms::REPEAT.map(|term| f32::from(kind > 0) * variance(term)));
        Self {
            frozen: false,
            items: Vec::new(),
            nodes: vec![NodeWeights { trend: Pair::prior(priors.root_trend), ..new_node }],
            new_item,
            new_node,
            root_amounts: SharedWeights::prior(terms::ROOT_AMOUNTS.map(variance)),
            every_skill: skill(terms::EVERY_SKILL),
            gains: terms::GAINS.map(gain),
            root_histories: [from_lane(0, 0.0, variance(&terms::ROOT_HISTORY)); HISTORIES],
            skill_histories: std::array::from_fn(skill_history),
            repeats: std::array::from_fn(repeat),
            by_skills: HashMap::default(),
            new_transitions: [terms::AFTER_ITEM, terms::AFTER_SKILLS].map(pair),
            sequence: SharedWeights::prior(terms::SEQUENCE.map(variance)),
            calibration: pair(terms::CALIBRATION),
            knowledge: KnowledgeWeights::new(),
            mix: LevelMix::new(level_count),
            bars: Bars::NEW,
        }
    }

    #[inline(always)]
    pub fn item(&self, item: Option<ItemId>) -> &ItemWeights {
        item.and_then(|item| self.items.get(item.index())).unwrap_or(&self.new_item)
    }

    #[inline(always)]
    pub fn prefetch_item(&self, item: ItemId) {
        self.items.get(item.index()).into_iter().for_each(prefetch);
    }

    #[inline(always)]
    pub fn node(&self, id: NodeId) -> &NodeWeights {
        self.nodes.get(id.index()).unwrap_or(&self.new_node)
    }

    #[inline(always)]
    pub fn skill_transitions_mut(&mut self, key: u32) -> &mut SkillTransitions {
        self.by_skills.entry(key).or_insert_with(|| Transitions::new(self.new_transitions[1]))
    }
}

/// How strict mastery and excusal have become, each with the size of its steps in place of a variance.
#[derive(Clone, Copy, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Bars(pub Pair);

impl Bars {
    pub const NEW: Self = Self(Pair::prior([BARS[0].prior, BARS[1].prior]));
}

/// What all students together have done on a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) enum Tried {
    Never,
    OnlyFailed,
    Solved,
}

impl Tried {
    #[inline(always)]
    pub fn after(self, correct: bool) -> Self {
        self.max(if correct { Self::Solved } else { Self::OnlyFailed })
    }
}
