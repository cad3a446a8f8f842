//! Which responses are new. It reads no estimate, and has a lock of its own.

mod duplicates;
mod frame_builder;
mod prefix_index;

pub(crate) use self::{
    duplicates::DuplicateIndex,
    frame_builder::{Admission, FrameBuilder, Numbering, conflict_reason},
    prefix_index::{PrefixIndex, PrefixMatch},
};
