//! Which responses are new. It reads no estimate, and has a lock of its own.

mod by_order;
mod by_time;
mod chances;
mod decision;
mod frame_builder;
mod index;
mod intake;
mod judge;
mod known;
mod marks;
mod offsets;
mod overlaps;
mod resemblance;
mod shared;
mod tombstones;

pub(crate) use self::{
    frame_builder::FrameBuilder,
    index::{Access, Histories, Identity},
    intake::{Admission, Intake},
    judge::Background,
    known::{Extent, Unjournaled},
    tombstones::Tombstones,
};
