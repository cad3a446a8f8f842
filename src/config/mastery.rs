//! Settings that turn estimates into statuses.

use serde::{Deserialize, Serialize};

use crate::types::{Invalid, Result};

/// The `[mastery]` table of the configuration. `known` is the probability that a student knows a node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MasterySettings {
    /// A node is mastered, or a skill excused, when `known` is at least this high.
    pub confidence: f64,
    /// How often answers on mastered skills should be right. Where the log falls short of it, mastery takes more.
    pub mastered_at: f64,
    /// This many right answers in a row are mastery, whatever the estimates say.
    pub mastered_after: u16,
    /// Mastery is lost when a wrong answer that is no lone slip leaves `known` under this.
    pub lost_under: f64,
    /// A mastered skill is due for review when `known` has faded under this.
    pub due_under: f64,
    /// A node's status is unknown until it has this many responses, unless it is excused.
    pub min_responses: u16,
    /// This many wrong answers in a row are struggling, and so are this many responses of which most were wrong.
    pub struggling_after: u16,
    /// The latter needs `known` under this, and a struggle ends at a right answer that lifts it to this.
    pub struggling_under: f64,
}

impl Default for MasterySettings {
    fn default() -> Self {
        Self {
            confidence: 0.95,
            mastered_at: 0.85,
            mastered_after: 15,
            lost_under: 0.75,
            due_under: 0.7,
            min_responses: 3,
            struggling_after: 10,
            struggling_under: 0.4,
        }
    }
}

impl MasterySettings {
    /// Refuses thresholds that are out of range or out of order.
    pub fn check(&self) -> Result<()> {
        let Self { confidence, mastered_at, lost_under, due_under, struggling_under, .. } = *self;
        if !([0.0, struggling_under, lost_under].is_sorted() && lost_under < 1.0) {
            return Err(Invalid::setting("mastery.lost_under").error(format!(
                "mastery has struggling_under = {struggling_under} and lost_under = {lost_under}; they are chances, so \
                 set them in that rising order, from 0 to less than 1"
            )));
        }
        if !([0.0, due_under, confidence].is_sorted() && confidence < 1.0) {
            return Err(Invalid::setting("mastery.confidence").error(format!(
                "mastery has due_under = {due_under} and confidence = {confidence}; they are chances, so set them in \
                 that rising order, from 0 to less than 1"
            )));
        }
        if !(0.0..1.0).contains(&mastered_at) {
            return Err(Invalid::setting("mastery.mastered_at")
                .error(format!("mastery.mastered_at is {mastered_at}; set it from 0 to less than 1")));
        }
        if self.min_responses == 0 {
            return Err(
                Invalid::setting("mastery.min_responses").error("mastery.min_responses is 0; set it to 1 or more")
            );
        }
        if !(2..=1000).contains(&self.mastered_after) {
            return Err(Invalid::setting("mastery.mastered_after")
                .error(format!("mastery.mastered_after is {}; set it from 2 to 1000", self.mastered_after)));
        }
        Ok(())
    }
}
