//! What a student knows: on each node, a belief over four stages, of which the last is knowing it.
//!
//! Each response moves a student one stage up or down with some chance, and each stage has its chance of a right
//! answer. The lane of a level supposes that all the skills under one of its nodes share a stage.

mod belief;
mod chances;
mod forgetting;
mod item;
mod moves;
mod run;

pub(crate) use self::{belief::NodeBelief, item::CoarserPart};
