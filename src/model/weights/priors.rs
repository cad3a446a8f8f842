//! What the model believes before any response. A preset is a set of these; a variance of 0 turns a term off.

use super::terms::{TREND, Term};
use crate::config::Preset;

/// How a student's own effects on a node start and move.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dynamics {
    /// The variance of the lasting effect among students, and what each response to the node adds to it.
    pub lasting: f32,
    pub drift: f32,
    /// The variance of the passing effect, and the share of it that outlasts a response.
    pub passing: f32,
    pub kept_per_response: f32,
}

/// Variances are in squared logits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Priors {
    /// 1 to learn the terms of `terms.rs` from their priors there, or 0 to leave them out.
    pub terms: f32,
    /// Of the intercept and the slope by month.
    pub root_trend: [f32; 2],
    pub node_trend: [f32; 2],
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
    terms: 1.0,
    root_trend: [4.0, TREND[1].prior],
    node_trend: [TREND[0].prior, TREND[1].prior],
    growth: 0.002,
    root: Dynamics { lasting: 0.9, drift: 0.0005, passing: 0.08, kept_per_response: 0.95 },
    fade_per_log_hour: 0.3,
    node: Dynamics { lasting: 0.75, drift: 0.003, passing: 0.1, kept_per_response: 0.89 },
    item_spread: 0.6,
    like_the_paper: false,
};

const STILL: Dynamics = Dynamics { lasting: 0.0, drift: 0.0, passing: 0.0, kept_per_response: 0.0 };

const PAPER: Priors = Priors {
    terms: 0.0,
    root_trend: [1.0, 0.01],
    node_trend: [1.0, 0.01],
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

    /// A term's prior variance under this preset.
    pub fn variance(&self, term: &Term) -> f32 {
        self.terms * term.prior
    }
}
