//! The courses of one state directory, and what spans them: erasures, backups and restores.

mod backup;
mod erasure;
mod open;
mod registry;
mod restore;

pub(crate) use self::registry::Courses;
pub use self::{erasure::Erasure, restore::LaterErasures};
