//! Settings that turn estimates into statuses.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The `[mastery]` table of the configuration. `p` is the chance of a right answer to a typical item of a node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MasterySettings {
    /// A node is mastered when `p` is at least this high both before and after a right answer.
    pub mastered_at: f64,
    /// Mastery is lost when `p` is under this both before and after a wrong answer that is no lone slip.
    pub lost_under: f64,
    /// A node's status is unknown until it has this many responses.
    pub min_responses: u16,
    /// A student can be struggling on a node after this many responses to it.
    pub struggling_after: u16,
    /// They are struggling when most of those were wrong, and `p` is under this before and after a wrong answer.
    pub struggling_under: f64,
}

impl Default for MasterySettings {
    fn default() -> Self {
        Self { mastered_at: 0.85, lost_under: 0.75, min_responses: 3, struggling_after: 10, struggling_under: 0.4 }
    }
}

impl MasterySettings {
    /// Refuses thresholds that are out of range or out of order.
    pub fn check(&self) -> Result<()> {
        let Self { mastered_at, lost_under, struggling_under, min_responses, .. } = *self;
        if !([0.0, struggling_under, lost_under, mastered_at].is_sorted() && mastered_at < 1.0) {
            return Err(Error::Input(format!(
                "mastery has struggling_under = {struggling_under}, lost_under = {lost_under} and mastered_at = \
                 {mastered_at}; they are chances, so set them in that rising order, from 0 to less than 1"
            )));
        }
        if min_responses == 0 {
            return Err(Error::Input("mastery.min_responses is 0; set it to 1 or more".into()));
        }
        Ok(())
    }
}
