//! Whatever copies the journal: rebuilds, erasures and backups.

mod backup;
mod erase;
mod journal;
mod rebuild;

pub use self::erase::Erasure;
