//! Which responses are new. It reads no estimate, and has a lock of its own.

mod duplicates;
mod frame_builder;
mod index;
mod intake;
mod prefix_index;
mod tombstones;

pub(crate) use self::{
    frame_builder::{Admission, FrameBuilder, conflict_reason},
    index::{Histories, Identity},
    intake::Intake,
    tombstones::Tombstones,
};
