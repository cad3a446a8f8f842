//! Every setting, as plain data.

mod mastery;
mod model;

pub use mastery::MasterySettings;
pub use model::{ModelSettings, Preset};
