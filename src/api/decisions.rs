//! What a teacher decides about a student.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::request::{Api, Request};
use crate::{
    engine::Merge,
    model::{Override, Profile, Within},
    types::Result,
};

/// Without a status, the answers decide again.
#[derive(Serialize, Deserialize)]
pub(crate) struct SetOverride {
    pub student: String,
    pub node: String,
    pub status: Option<Override>,
}

impl Request for SetOverride {
    type Reply = Profile;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        api.engine.set_override(&self.student, &self.node, self.status)?;
        api.engine.student(&self.student, None)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ResetStudent {
    pub student: String,
    pub within: Within,
}

impl Request for ResetStudent {
    type Reply = Profile;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        api.engine.reset(&self.student, &self.within)?;
        api.engine.student(&self.student, None)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AcceptPlacement {
    pub student: String,
    pub within: Option<Within>,
}

impl Request for AcceptPlacement {
    type Reply = Placed;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        Ok(Placed { excused: api.engine.accept_placement(&self.student, self.within.as_ref())? })
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Placed {
    /// The skills that the student may now skip.
    pub excused: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct MergeStudents {
    pub from: String,
    pub into: String,
}

impl Request for MergeStudents {
    type Reply = Merge;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        api.engine.merge(&self.from, &self.into)
    }
}
