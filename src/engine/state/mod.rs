//! The estimates as of one place in the journal, and the one path by which entries change them.

mod apply;
mod catalog;
mod changes;
mod checkpoints;
mod difference;
mod lookahead;
mod parts;
mod past;
pub(crate) mod recover;
mod settings;

pub(crate) use self::{
    apply::{Applied, SLICE},
    catalog::Catalog,
    parts::State,
    past::sorted,
    settings::StoredSettings,
};
pub use self::{
    changes::{Change, ChangeKind, Changes, Cursor},
    difference::Difference,
    settings::{Options, Settings},
};
