//! The estimates as of one place in the journal, and the one path by which entries change them.

mod accounts;
mod apply;
mod catalog;
mod changes;
mod checkpoints;
mod classes;
mod difference;
mod lookahead;
mod membership;
mod parts;
mod past;
pub(crate) mod recover;
mod revise;
mod schedule;
mod settings;

pub(crate) use self::{
    accounts::Accounts,
    apply::{Applied, SLICE},
    catalog::Catalog,
    classes::ClassTokens,
    membership::{Membership, SharedEpoch, TopicPosition},
    parts::State,
    past::{in_order, sorted},
    settings::StoredSettings,
};
pub use self::{
    changes::{Change, ChangeKind, Changes, Cursor},
    difference::Difference,
    settings::{Options, Settings},
};
