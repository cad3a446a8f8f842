//! What an item, or a set of skills, is like just after another. Each remembers only its commonest predecessors.

use crate::model::math::{Pair, places_of};

/// Weights by the key of what came before. A free place has the key 0 and the prior.
#[derive(Clone, Copy, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Transitions<const N: usize> {
    keys: [u32; N],
    weights: [Pair; N],
}

pub(crate) type ItemTransitions = Transitions<4>;
pub(crate) type SkillTransitions = Transitions<8>;

impl<const N: usize> Transitions<N> {
    pub fn new(prior: Pair) -> Self {
        Self { keys: [0; N], weights: [prior; N] }
    }

    /// `N` or more if there is none.
    #[inline(always)]
    fn place_of(&self, key: u32) -> usize {
        places_of(key, &self.keys).trailing_zeros() as usize
    }

    #[inline(always)]
    pub fn get(&self, key: u32, prior: &Pair) -> Pair {
        *self.weights.get(self.place_of(key)).unwrap_or(prior)
    }

    /// A new predecessor takes the place of the one about which least is known.
    #[inline(always)]
    pub fn set(&mut self, key: u32, weights: Pair) -> &mut Pair {
        let wider = |widest: (usize, f32), (place, pair): (usize, &Pair)| {
            std::hint::select_unpredictable(pair.0[2] > widest.1, (place, pair.0[2]), widest)
        };
        let ((widest, _), own) = (self.weights.iter().enumerate().fold((0, 0.0), wider), self.place_of(key));
        let place = std::hint::select_unpredictable(own < N, own, widest) % N;
        (self.keys[place], self.weights[place]) = (key, weights);
        &mut self.weights[place]
    }

    pub fn keys(&self) -> impl Iterator<Item = u32> {
        self.keys.into_iter().filter(|&key| key != 0)
    }
}
