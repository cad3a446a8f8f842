//! Whatever copies the journal: rebuilds, erasures and backups.

mod backup;
mod erase;
mod journal;
mod rebuild;
mod rewriter;

pub use self::erase::Erasure;
pub(crate) use self::{rebuild::adopt_levels, rewriter::Rewriter};
