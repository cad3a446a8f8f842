//! The watched folder: whatever is complete in it is read once, and its files are never changed.

mod bookmark;
mod folder;
mod follow;
mod hints;
mod visit;

pub(crate) use self::folder::Inbox;
