//! Questions about one student.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    confinement::Confinement,
    request::{Api, Request},
};
use crate::{
    engine::{Focus, PastResponse},
    model::{NodeMastery, Profile},
    types::{Result, Time},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct GetProfile {
    pub student: String,
    pub at: Option<Time>,
}

impl Request for GetProfile {
    type Reply = Profile;

    fn confine(&mut self, class: Confinement) -> Result<()> {
        class.check_students(&[&self.student])
    }

    fn answer(self, api: Api) -> Result<Self::Reply> {
        api.engine.student(&self.student, self.at)
    }
}

/// Whether the student had no responses at that moment.
#[derive(Serialize, Deserialize)]
pub(crate) struct IsNew {
    pub student: String,
    pub at: Option<Time>,
}

impl Request for IsNew {
    type Reply = bool;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        api.engine.state_reader().with_view(&self.student, self.at, |view| Ok(view.learner.responses() == 0))
    }
}

/// Mastery of each skill, or of the nodes that are `tracked` at the student's level.
#[derive(Serialize, Deserialize)]
pub(crate) struct GetMastery {
    pub student: String,
    pub focus: Focus,
    pub tracked: bool,
}

impl Request for GetMastery {
    type Reply = Vec<NodeMastery>;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        let Self { student, focus, tracked } = self;
        if tracked { api.engine.tracked(&student, &focus) } else { api.engine.mastery(&student, &focus) }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct GetResponses {
    pub student: String,
}

impl Request for GetResponses {
    type Reply = StudentHistory;

    fn confine(&mut self, class: Confinement) -> Result<()> {
        class.check_students(&[&self.student])
    }

    fn answer(self, api: Api) -> Result<Self::Reply> {
        Ok(StudentHistory { responses: api.engine.responses(&self.student)?, student: self.student })
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct StudentHistory {
    /// The student.
    pub student: String,
    /// Their responses, in the order applied.
    pub responses: Vec<PastResponse>,
}
