//! Whatever copies the journal: rebuilds, erasures and backups.

mod backup;
mod chronology;
mod erase;
mod journal;
mod levels;
mod rebuild;
mod restore;
mod rewriter;
mod salvage;

pub use self::{erase::Erasure, restore::LaterErasures, salvage::Repair};
pub(crate) use self::{
    levels::{adopt_levels, revised_levels, with_too_many_levels},
    rewriter::Rewriter,
    salvage::salvage,
};
