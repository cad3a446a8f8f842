//! The estimates in sled. Nothing else imports sled.

mod archive;
mod generations;
mod key_values;
mod paged_log;
mod scratch;
mod sled_tree;

pub(crate) use self::{
    archive::{decode, encode},
    generations::{Checkpoint, ESTIMATES_VERSION, Estimates, PageKey, Retention, Urgency},
    paged_log::PagedLog,
    scratch::Scratch,
};
