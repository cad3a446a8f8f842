//! What the model makes of authors' knowledge: where items start, and each skill's own rule of mastery.

use super::{
    live::Model,
    math::{Normal, Real, TermGroup},
    rule::least_logit,
    weights::{ItemTerms, ItemWeights},
};
use crate::{
    curriculum::{Curriculum, ItemPrior},
    types::{Id, ItemId, grown},
};

impl Model {
    /// After any change to the skills table. An item whose prior changes has no responses, or there would be a rebuild.
    pub fn take_annotations(&mut self, curriculum: &Curriculum) {
        for item in ItemId::all(curriculum.item_count()) {
            let prior = curriculum.item_prior(item);
            if prior != self.item_priors.get(item.index()).copied().unwrap_or_default() {
                *grown(&mut self.item_priors, item, &ItemPrior::default()) = prior;
                // Imported parameters know more than a prior does.
                if self.population.item(Some(item)).is_unlearned() {
                    self.reset_item(item);
                }
            }
        }
        self.skill_rules.clear();
        for &skill in curriculum.nodes_at(self.finest) {
            if let Some(confidence) = curriculum.confidence(skill) {
                *grown(&mut self.skill_rules, skill.id, &self.rule) = self.rule.with_confidence(confidence);
            }
        }
    }

    /// Forgets what was learned about an item.
    pub fn reset_item(&mut self, item: ItemId) {
        let (population, prior) = (&mut self.population, self.item_priors.get(item.index()));
        *grown(&mut population.items, item, &population.new_item) =
            prior.map_or(population.new_item, |&prior| population.new_item.with_prior(prior));
    }
}

impl ItemWeights {
    fn with_prior(mut self, ItemPrior { difficulty, guess }: ItemPrior) -> Self {
        let chance = guess + (1.0 - guess) * (-difficulty).logistic();
        let Normal { var, .. } = self.main.get();
        // The paper's preset has no term for items, and responses could not move one.
        if ItemTerms::of(var).easiness > 0.0 {
            let easiness = if guess > 0.0 { least_logit(chance.into()) } else { -difficulty };
            self.main.set(Normal { mean: ItemTerms { easiness, ..ItemTerms::default() }.vector(), var });
        }
        (self.ease.mean, self.guess.mean) = (-difficulty, guess);
        self
    }
}
