//! What has been learned about items, nodes and levels: everything that is not one student's.

use super::{
    belief::{ByLane, Shared},
    ceilings::Tried,
    pair::Pair,
    priors::Priors,
};
use crate::MAX_LEVELS;

/// A history is a 1 followed by a bit for each of the latest outcomes, up to this many.
pub(super) const HISTORY_LENGTH: u32 = 5;
pub(super) const HISTORIES: usize = 2 << HISTORY_LENGTH;
/// One for no repeat, then a wrong and a right earlier answer at each of six distances.
pub(super) const REPEATS: usize = 13;

/// An item's weights.
#[derive(Clone, Copy, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct ItemWeights {
    /// Its easiness, and how it depends on the previous outcome, the last outcome on its skill, and practice.
    pub main: Shared,
    /// How it depends on being a repeat and on a change of skill; [`USUAL`]; and its gain, which is how much more
    /// than other items it tells students apart.
    pub context: Shared,
}

/// The place in [`ItemWeights::context`] of a running mean, with its rate: what practice, spacing and context have
/// usually added when the item was answered.
pub(super) const USUAL: usize = 2;

/// Weights on the features of a skill; see `Features`.
#[derive(Clone, Copy, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct SkillWeights {
    pub amounts: Shared,
    /// The last place holds the skill's gain.
    pub flags: Shared,
}

/// A node's weights.
#[derive(Clone, Copy, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct NodeWeights {
    /// Its intercept and its slope by month.
    pub trend: Pair,
    /// Running means, with their rates, of what makes an item of the node typical: the item's easiness, its
    /// context, finer nodes, and spacing.
    pub typical: Shared,
    pub skill: SkillWeights,
    pub tried: Tried,
}

/// All that has been learned, other than about single students. Restoring it gives the same bits.
#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Population {
    pub(super) frozen: bool,
    /// These two grow on demand: what lies past their ends is at its prior.
    pub(super) items: Vec<ItemWeights>,
    pub(super) nodes: Vec<NodeWeights>,
    pub(super) new_item: ItemWeights,
    pub(super) new_node: NodeWeights,
    /// On the root's amounts, and on those features of a skill that act alike on every skill.
    pub(super) root_spacing: Shared,
    pub(super) every_skill: SkillWeights,
    /// How much each lane makes of a student's ability and passing form, of their lasting and passing effects on its
    /// own level, and of those that the coarser lanes have found.
    pub(super) gains: [ByLane; 5],
    /// By the history of the root, and of a skill.
    pub(super) histories: [[ByLane; HISTORIES]; 2],
    /// By kind of repeat. Only the first weight of each is used.
    pub(super) repeats: [Shared; REPEATS],
    /// Corrections to the intercept and the slope of mastery's logit.
    pub(super) calibration: Pair,
}

impl Population {
    pub(super) fn new(priors: &Priors, level_count: usize) -> Self {
        let skill = |[amounts, flags]: [[f32; 4]; 2]| SkillWeights {
            amounts: Shared::prior(amounts),
            flags: Shared::prior(flags),
        };
        let typical = Shared::prior([priors.mean_rate; 4]);
        let new_node = NodeWeights {
            trend: Pair::prior(priors.node_trend),
            typical,
            skill: skill(priors.each_skill),
            tried: Tried::Never,
        };
        let mut new_item = ItemWeights { main: Shared::prior(priors.item[0]), context: Shared::prior(priors.item[1]) };
        new_item.context.var[USUAL] = priors.mean_rate;
        let from_lane = |first: usize, var: f32| {
            ByLane::prior(std::array::from_fn(|lane| if (first..level_count).contains(&lane) { var } else { 0.0 }))
        };
        let gain = |(index, (first, mean)): (usize, (usize, f32))| ByLane {
            mean: [mean; MAX_LEVELS],
            ..from_lane(first, priors.gains[index])
        };
        let starts = [(0, 1.0), (0, 1.0), (1, 1.0), (1, 1.0), (2, 0.0)];
        // Only the finest lane may know how a student has lately done on a skill; a first response has its own flag.
        let skill_history = |bits| from_lane(level_count - 1, if bits > 1 { priors.histories[1] } else { 0.0 });
        Self {
            frozen: false,
            items: Vec::new(),
            nodes: vec![NodeWeights { trend: Pair::prior(priors.root_trend), ..new_node }],
            new_item,
            new_node,
            root_spacing: Shared::prior(priors.root_spacing),
            every_skill: skill(priors.every_skill),
            gains: std::array::from_fn(|index| gain((index, starts[index]))),
            histories: [[from_lane(0, priors.histories[0]); HISTORIES], std::array::from_fn(skill_history)],
            repeats: std::array::from_fn(|kind| Shared::prior([f32::from(kind > 0) * priors.repeat, 0.0, 0.0, 0.0])),
            calibration: Pair::prior(priors.calibration),
        }
    }

    #[inline(always)]
    pub(super) fn item(&self, item: Option<u32>) -> &ItemWeights {
        item.and_then(|item| self.items.get(item as usize)).unwrap_or(&self.new_item)
    }

    #[inline(always)]
    pub(super) fn node(&self, number: u32) -> &NodeWeights {
        self.nodes.get(number as usize).unwrap_or(&self.new_node)
    }
}

/// The entry at `number`, once the table has been filled that far with `prior`.
#[inline(always)]
pub(super) fn grown<'a, T: Clone>(table: &'a mut Vec<T>, number: u32, prior: &T) -> &'a mut T {
    #[cold]
    fn grow<T: Clone>(table: &mut Vec<T>, length: usize, prior: &T) {
        table.resize(length, prior.clone());
    }
    if table.len() <= number as usize {
        grow(table, number as usize + 1, prior);
    }
    &mut table[number as usize]
}
