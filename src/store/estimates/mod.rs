//! The estimates in sled. Nothing else imports sled.

mod archive;
mod generations;
mod key_values;
mod paged_log;
mod scratch;
mod shards;
mod sled_tree;
mod spill;

pub(crate) use self::{
    archive::{decode, decode_aligned, encode},
    generations::{Checkpoint, ESTIMATES_VERSION, Estimates, PageKey, Retention},
    paged_log::PagedLog,
    scratch::Scratch,
    spill::{Records, note_live_writes},
};
