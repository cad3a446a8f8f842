//! What the model believes before any response. A preset is a set of these; a variance of 0 turns a term off.

use crate::Preset;

/// How a student's own effects on a node start and move.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dynamics {
    /// The variance of the lasting effect among students, and what each response to the node adds to it.
    pub lasting: f32,
    pub drift: f32,
    /// The variance of the passing effect, and the share of it that outlasts a response.
    pub passing: f32,
    pub kept_per_response: f32,
}

/// Variances, in squared logits. `population.rs` says which feature each belongs to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Priors {
    pub item: [[f32; 4]; 2],
    pub root_trend: [f32; 2],
    pub node_trend: [f32; 2],
    pub root_spacing: [f32; 4],
    pub every_skill: [[f32; 4]; 2],
    pub each_skill: [[f32; 4]; 2],
    pub repeat: f32,
    pub histories: [f32; 2],
    pub gains: [f32; 5],
    pub calibration: [f32; 2],
    /// The first learning rate of running means.
    pub mean_rate: f32,
    pub traits: [f32; 4],
    pub growth: f32,
    pub root: Dynamics,
    /// How fast time fades the root's passing effect.
    pub fade_per_log_hour: f32,
    pub node: Dynamics,
    /// How much the items of one node differ.
    pub item_spread: f32,
    /// A lane has the trends of its own level only, and months follow the calendar.
    pub like_the_paper: bool,
}

/// Chosen on the training students of the real logs in `docs/model.md`, and on simulated students.
const DEFAULT: Priors = Priors {
    item: [[0.8, 0.03, 0.045, 0.01], [0.1, 0.08, 0.0, 0.075]],
    root_trend: [4.0, 0.001],
    node_trend: [0.2, 0.001],
    root_spacing: [0.06, 0.0, 0.01, 0.02],
    every_skill: [[0.06, 0.02, 0.01, 0.02], [0.5, 0.0, 0.05, 0.0]],
    each_skill: [[0.008, 0.002, 0.002, 0.0], [0.06, 0.01, 0.0, 0.02]],
    repeat: 0.1,
    histories: [0.025, 0.05],
    gains: [0.1, 0.1, 0.04, 0.1, 0.04],
    calibration: [0.01, 0.01],
    mean_rate: 0.5,
    traits: [0.1, 0.03, 0.03, 0.0],
    growth: 0.002,
    root: Dynamics { lasting: 0.9, drift: 0.0005, passing: 0.08, kept_per_response: 0.95 },
    fade_per_log_hour: 0.3,
    node: Dynamics { lasting: 0.75, drift: 0.003, passing: 0.1, kept_per_response: 0.89 },
    item_spread: 0.6,
    like_the_paper: false,
};

const STILL: Dynamics = Dynamics { lasting: 0.0, drift: 0.0, passing: 0.0, kept_per_response: 0.0 };

const PAPER: Priors = Priors {
    item: [[0.0; 4]; 2],
    root_trend: [1.0, 0.01],
    node_trend: [1.0, 0.01],
    root_spacing: [0.0; 4],
    every_skill: [[0.0; 4]; 2],
    each_skill: [[0.0; 4]; 2],
    repeat: 0.0,
    histories: [0.0; 2],
    gains: [0.0; 5],
    calibration: [0.0; 2],
    mean_rate: 0.0,
    traits: [0.0; 4],
    growth: 0.01,
    root: Dynamics { lasting: 0.6, ..STILL },
    fade_per_log_hour: 0.0,
    node: STILL,
    item_spread: 0.0,
    like_the_paper: true,
};

impl Priors {
    pub fn of(preset: Preset) -> Self {
        match preset {
            Preset::Default => DEFAULT,
            Preset::Paper => PAPER,
        }
    }
}
