//! A teacher's decisions about one student: overrides, resets, and accepting a placement.

use super::{enrolment::Enrolment, writer::Writer};
use crate::{
    model::{Decision, Override, Within},
    store::Entry,
    types::{Invalid, Result},
};

impl Writer<'_> {
    pub fn set_override(&mut self, student: &str, node: &str, status: Option<Override>) -> Result<()> {
        let nodes = self.prepare(|state| {
            let curriculum = &state.catalog.curriculum;
            status.is_none().then(|| state.catalog.students.require(student)).transpose()?;
            Ok(curriculum.key_of(&[curriculum.require_skill_or_node(node)?]))
        })?;
        self.decide(student, Decision::Override(status), &nodes)
    }

    pub fn reset(&mut self, student: &str, within: &Within) -> Result<()> {
        let nodes = self.prepare(|state| {
            state.catalog.students.require(student)?;
            Ok(state.catalog.curriculum.key_of(&within.nodes(&state.catalog.curriculum)?))
        })?;
        if nodes.is_empty() {
            return Err(Invalid::Argument.error("`within` is empty; name the unit or the skills to reset"));
        }
        self.decide(student, Decision::Reset, &nodes)
    }

    /// `skills` is their key.
    pub fn place(&mut self, student: &str, skills: &str) -> Result<()> {
        // They may have been erased since the skills were worked out.
        self.core.state.read().catalog.students.require(student)?;
        self.decide(student, Decision::Place, skills)
    }

    fn decide(&mut self, student: &str, decision: Decision, nodes: &str) -> Result<()> {
        let mut enrolment = Enrolment::default();
        let student = enrolment.number(&self.core.state.read().catalog.students, student)?;
        self.commit_entries(enrolment.entries().chain([Entry::Decision { student, decision, nodes, after: None }]))
    }
}
