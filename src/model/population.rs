//! What has been learned about items, nodes and levels: everything that is not one student's.

use super::{
    belief::{ByLane, Normal, Shared, Weights},
    effects::Effects,
    lanes::Lanes,
    priors::Priors,
};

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
    /// How it depends on being a repeat, a change of skill, and the distance to its skill's last response; and its
    /// gain: how much more than other items it tells students apart.
    pub context: Shared,
}

/// A node's weights.
#[derive(Clone, Copy, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct NodeWeights {
    /// Its intercept, and the weights of practice, of a first response, and of months.
    pub curve: Shared,
    /// For a skill: the weights of its last outcome, of the distance and the hours since then; and its gain.
    pub recency: Shared,
    /// Running means, over the node's responses, of the terms that make an item typical: the item's easiness, its
    /// context, finer nodes, and spacing. The variances hold the means' learning rate.
    pub typical: Shared,
}

/// The weights that the nodes of one level have in common.
#[derive(Clone, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct LevelWeights {
    /// As [`NodeWeights::curve`].
    pub curve: Shared,
    /// The weights of the node's last outcome (always 0), and of the responses, hours and minutes since then.
    pub spacing: Shared,
    /// How much each lane makes of a student's effects on these nodes: at first all in the level's own lane.
    pub lasting_gain: ByLane,
    pub passing_gain: ByLane,
    /// By history. Only the root's level and the finest have these.
    pub history: Vec<ByLane>,
}

/// All that has been learned, other than about single students. Restoring it gives the same bits.
#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Population {
    pub(super) frozen: bool,
    /// These two grow on demand: what lies past their ends is at its prior.
    pub(super) items: Vec<ItemWeights>,
    pub(super) nodes: Vec<NodeWeights>,
    pub(super) levels: Vec<LevelWeights>,
    /// Only the first weight of each is used.
    pub(super) repeats: [Shared; REPEATS],
    pub(super) new_item: ItemWeights,
    pub(super) new_node: NodeWeights,
}

impl Population {
    pub(super) fn new(priors: &Priors, level_count: usize) -> Self {
        let repeat = |kind| Shared::prior([if kind == 0 { 0.0 } else { priors.repeat }, 0.0, 0.0, 0.0]);
        Self {
            frozen: false,
            items: Vec::new(),
            nodes: Vec::new(),
            levels: (0..level_count).map(|depth| LevelWeights::new(priors, depth, level_count)).collect(),
            repeats: std::array::from_fn(repeat),
            new_item: ItemWeights { main: priors.item[0], context: priors.item[1] },
            new_node: NodeWeights { curve: priors.node_curve, recency: priors.skill_recency, typical: priors.typical },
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
    if table.len() <= number as usize {
        table.resize(number as usize + 1, prior.clone());
    }
    &mut table[number as usize]
}

impl LevelWeights {
    /// Each lane's gains on the lasting and the passing effect.
    #[inline(always)]
    pub fn gains<V: Lanes>(&self) -> [V; 2] {
        [V::load(&self.lasting_gain.mean), V::load(&self.passing_gain.mean)]
    }

    /// What a student's effects on a node add to each lane's logit.
    #[inline(always)]
    pub fn own<V: Lanes>(&self, effects: Effects<V>) -> Normal<V> {
        let [lasting, passing] = self.gains();
        effects.lasting.times(lasting) + effects.passing.times(passing)
    }

    fn new(priors: &Priors, depth: usize, level_count: usize) -> Self {
        // A coarser lane knows nothing of these nodes.
        let in_reach = |var| std::array::from_fn(|lane| if (depth..level_count).contains(&lane) { var } else { 0.0 });
        let own_lanes = std::array::from_fn(|lane| f32::from(lane == depth || depth == 0));
        let (curve, gain, history) = match depth {
            0 => (priors.root_curve, priors.root_gain, Some(priors.root_history)),
            _ => (priors.level_curve, priors.node_gain, (depth + 1 == level_count).then_some(priors.skill_history)),
        };
        let [lasting_gain, passing_gain] = gain.map(|var| Weights { mean: own_lanes, var: in_reach(var) });
        // The empty history is the curve's first response.
        let history =
            history.into_iter().flat_map(|var| (0..HISTORIES).map(move |bits| if bits > 1 { var } else { 0.0 }));
        let history = history.map(|var| ByLane::prior(in_reach(var))).collect();
        Self { curve, spacing: priors.level_spacing, lasting_gain, passing_gain, history }
    }
}
