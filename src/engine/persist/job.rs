//! What the writer hands to the threads that store estimates.

use std::sync::Arc;

use crossbeam_channel::Sender;

use super::{history::Student, metadata::Manifest};
use crate::{
    store::{Checkpoint, Position},
    types::StudentId,
};

pub(super) const STUDENTS_PER_JOB: usize = 512;

pub(crate) struct Outgoing {
    pub number: StudentId,
    pub student: Arc<Student>,
    /// They have a record of an earlier generation, to be removed once this one counts.
    pub supersedes: bool,
}

/// Whether anybody would be kept waiting by a busy disk or processor.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Urgency {
    Serving,
    Rest,
}

/// Where students go ahead of a checkpoint.
#[derive(Clone, Copy)]
pub(crate) enum Destination {
    Sled,
    /// `is_final` if they are not expected to change again.
    Spill {
        is_final: bool,
    },
}

pub(super) enum Work {
    Write(Destination),
    /// Closes the generation, and is answered once it counts.
    Commit(Box<Manifest>, Urgency, Sender<Checkpoint>),
}

pub(super) struct CheckpointJob {
    pub generation: u32,
    pub position: Position,
    pub students: Vec<Outgoing>,
    /// Those of them who have a record of an earlier generation. They stay listed once they are spilled.
    pub superseding: Vec<StudentId>,
    pub work: Work,
}

impl CheckpointJob {
    pub fn new(generation: u32, position: Position, students: Vec<Outgoing>, work: Work) -> Self {
        let superseding =
            students.iter().filter(|outgoing| outgoing.supersedes).map(|outgoing| outgoing.number).collect();
        Self { generation, position, students, superseding, work }
    }
}
