//! What is learned from everybody about the stages.

use super::terms::{self, Forgetting, Shape, Stages, Term};
use crate::model::math::SharedWeights;

/// What one skill, or every skill alike, adds.
#[derive(Clone, Copy, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct SkillKnowledge {
    pub shape: SharedWeights<Shape>,
    pub forgetting: SharedWeights<Forgetting>,
}

impl SkillKnowledge {
    pub fn new((shape, forgetting): (Shape<Term>, Forgetting<Term>)) -> Self {
        Self {
            shape: SharedWeights::prior(shape.map(|term| term.prior)),
            forgetting: SharedWeights::prior(forgetting.map(|term| term.prior)),
        }
    }
}

/// The mean ease of a skill's items. Ease counts from here, or hard items would explain away a skill that nobody knows.
#[derive(Clone, Copy, Debug, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Centre {
    pub mean: f32,
    /// Each item's share in the mean.
    pub share: f32,
}

impl Centre {
    /// As if it had a few items at zero.
    pub const NEW: Self = Self { mean: 0.0, share: terms::CENTRE.prior };

    /// Hears that an item's ease has moved.
    #[inline(always)]
    pub fn follow(&mut self, change: f32, is_new_item: bool) {
        if is_new_item {
            (self.mean, self.share) = (self.mean / (1.0 + self.share), self.share / (1.0 + self.share));
        }
        self.mean += self.share * change;
    }
}

/// The weights that all skills share.
#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct KnowledgeWeights {
    /// What is added to the logarithms of the prior odds.
    pub starts: SharedWeights<Stages>,
    pub ups: SharedWeights<Stages>,
    pub downs: SharedWeights<Stages>,
    pub every_skill: SkillKnowledge,
}

impl KnowledgeWeights {
    pub fn new() -> Self {
        let [starts, ups, downs] =
            [terms::STARTS, terms::UPS, terms::DOWNS].map(|terms| SharedWeights::prior(terms.map(|term| term.prior)));
        Self { starts, ups, downs, every_skill: SkillKnowledge::new(terms::EVERY_SKILL_KNOWLEDGE) }
    }
}
