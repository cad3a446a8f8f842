//! Every setting, as plain data.

pub(crate) mod input;
mod mastery;
mod model;

pub use input::{DateOrder, Format, InputSettings, TimeUnit};
pub use mastery::MasterySettings;
pub use model::{ModelSettings, Preset};
