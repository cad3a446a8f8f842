//! What every part of a page is made from.

use super::{links::Address, options::PageOptions};
use crate::{
    curriculum::{Curriculum, Node},
    engine::Engine,
    model::{SkillSet, Within},
    types::{Result, Time},
};

pub(super) struct Context<'a> {
    pub engine: &'a Engine,
    pub options: &'a PageOptions,
    pub address: Address,
    pub now: Time,
}

impl<'a> Context<'a> {
    pub fn new(engine: &'a Engine, options: &'a PageOptions) -> Self {
        Self { engine, options, address: Address::of(options), now: Time::now() }
    }

    /// The root, unless a unit is chosen.
    pub fn unit(&self, curriculum: &Curriculum) -> Result<Node> {
        self.options.within.as_ref().map_or(Ok(Node::ROOT), |name| curriculum.require_node(name))
    }

    pub fn skill_set(&self, curriculum: &Curriculum) -> Result<SkillSet> {
        SkillSet::new(curriculum, self.options.within.clone().map(Within::Node).as_ref())
    }
}
