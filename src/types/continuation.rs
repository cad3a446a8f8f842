//! A log as one part of an input that goes on.

use super::{log::Summary, prefix::PrefixState};

/// How a log stands in the input that it was read from.
pub(crate) struct Continuation<'a> {
    /// What the earlier parts of the same input say about its rows' identity.
    pub prefix: &'a mut PrefixState,
    /// Journaled with the last of its rows.
    pub position: Option<SourcePosition>,
    /// The caller will sync, as it may to share one sync among many small logs.
    pub syncs_later: bool,
}

/// How far a source has read one part of its input, such as a file. Only the source knows what the bytes mean.
pub(crate) struct SourcePosition {
    /// All sources share the keys, so it is a hash of what names the part.
    pub key: u64,
    pub bytes: Vec<u8>,
}

pub(crate) enum Ingested {
    Done {
        summary: Summary,
        /// The log's last row was new.
        is_last_new: bool,
    },
    /// Nothing was done: the file's earlier part was taken for another file's. Read it from its start.
    Reread,
}
