//! What the model believes before any response. A preset is a set of these; a variance of 0 turns a term off.

use super::belief::Shared;
use crate::Preset;

/// How a student's own effects on a node start and move.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dynamics {
    /// The variance of the lasting effect among students, and what each response to the node adds to it.
    pub lasting: f32,
    pub drift: f32,
    /// The variance of the passing effect, and the share of it that outlasts a response; time fades it further.
    pub passing: f32,
    pub kept_per_response: f32,
    pub fade_per_log_hour: f32,
}

/// Variances, in squared logits. The features of each set of four are listed in `population.rs`.
#[derive(Clone, Debug)]
pub(super) struct Priors {
    pub item: [Shared; 2],
    pub node_curve: Shared,
    pub skill_recency: Shared,
    pub typical: Shared,
    pub root_curve: Shared,
    pub level_curve: Shared,
    pub level_spacing: Shared,
    pub repeat: f32,
    pub root_history: f32,
    pub skill_history: f32,
    /// Of the gains on lasting and passing effects: at the root, and at other depths.
    pub root_gain: [f32; 2],
    pub node_gain: [f32; 2],
    pub traits: Shared,
    pub growth: f32,
    pub root: Dynamics,
    pub node: Dynamics,
    /// How much the items of one node differ.
    pub item_spread: f32,
    /// Each level has its own population effects, as if it had been fitted alone, and months follow the calendar.
    pub like_the_paper: bool,
}

const OFF: Shared = Shared::prior([0.0; 4]);
const STILL: Dynamics =
    Dynamics { lasting: 0.0, drift: 0.0, passing: 0.0, kept_per_response: 0.0, fade_per_log_hour: 0.0 };

/// Chosen on the training students of the real logs in `docs/model.md`, and on simulated students.
static DEFAULT: Priors = Priors {
    item: [Shared::prior([1.0, 0.03, 0.045, 0.01]), Shared::prior([0.1, 0.08, 0.002, 0.075])],
    node_curve: Shared::prior([0.25, 0.008, 0.1, 0.001]),
    skill_recency: Shared::prior([0.01, 0.002, 0.002, 0.02]),
    typical: Shared::prior([0.5; 4]),
    root_curve: Shared::prior([4.0, 0.06, 0.1, 0.0]),
    level_curve: Shared::prior([0.05, 0.06, 0.1, 0.0]),
    level_spacing: Shared::prior([0.0, 0.02, 0.01, 0.02]),
    repeat: 0.1,
    root_history: 0.025,
    skill_history: 0.05,
    root_gain: [0.1, 0.1],
    node_gain: [0.04, 0.1],
    traits: Shared::prior([0.03, 0.1, 0.03, 0.0]),
    growth: 0.002,
    root: Dynamics { lasting: 0.7, drift: 0.0005, passing: 0.06, kept_per_response: 0.95, fade_per_log_hour: 0.3 },
    node: Dynamics { lasting: 0.75, drift: 0.003, passing: 0.1, kept_per_response: 0.89, fade_per_log_hour: 0.02 },
    item_spread: 0.6,
    like_the_paper: false,
};

static PAPER: Priors = Priors {
    item: [OFF; 2],
    node_curve: Shared::prior([1.0, 0.0, 0.0, 0.01]),
    skill_recency: OFF,
    typical: OFF,
    root_curve: Shared::prior([1.0, 0.0, 0.0, 0.01]),
    level_curve: Shared::prior([1.0, 0.0, 0.0, 0.01]),
    level_spacing: OFF,
    repeat: 0.0,
    root_history: 0.0,
    skill_history: 0.0,
    root_gain: [0.0; 2],
    node_gain: [0.0; 2],
    traits: OFF,
    growth: 0.01,
    root: Dynamics { lasting: 0.6, ..STILL },
    node: STILL,
    item_spread: 0.0,
    like_the_paper: true,
};

impl Priors {
    pub fn of(preset: Preset) -> &'static Self {
        match preset {
            Preset::Default => &DEFAULT,
            Preset::Paper => &PAPER,
        }
    }
}
