//! Whatever copies the journal: rebuilds, erasures and backups.

mod backup;
mod chronology;
mod journal;
mod levels;
mod rebuild;
mod rewriter;
mod salvage;
mod scrub;
mod start;

pub use self::salvage::Repair;
pub(crate) use self::{
    levels::{adopt_levels, brings_nodes, revised_levels, with_too_many_levels},
    rewriter::Rewriter,
    salvage::salvage,
    start::CourseStart,
};
