//! What every request is, and what it is answered with.

use std::io::Write;

use serde::{Serialize, de::DeserializeOwned};

use super::{confinement::Confinement, limits::Limits};
use crate::{engine::Engine, types::Result};

/// Both it and its reply can travel as JSON, since the engine may be another process's.
pub(crate) trait Request: Serialize + DeserializeOwned {
    type Reply: Serialize + DeserializeOwned;

    /// Narrows a request that a class's token has made to that class, or refuses it. None is open to a class unless it
    /// says how.
    fn confine(&mut self, _class: Confinement) -> Result<()> {
        Err(Confinement::refusal())
    }

    /// Refuses a request that is over the limits, and else says how many cells its reply will have.
    fn cells(&self, _api: &Api) -> Result<usize> {
        Ok(0)
    }

    /// The caller has gone through [`Api::admit`].
    fn answer(self, api: Api) -> Result<Self::Reply>;
}

pub(crate) struct Api<'a> {
    pub engine: &'a Engine,
    pub limits: Limits,
    /// The class whose token asks, if one's does.
    pub class: Option<&'a str>,
    /// Takes what is too large to be a reply.
    pub stream: &'a mut dyn Write,
}

impl Api<'_> {
    /// Refuses a request that is not the asker's to make, or is over the limits. Else says how many cells its reply has.
    pub fn admit(&self, request: &mut impl Request) -> Result<usize> {
        self.class.map(|name| request.confine(Confinement { engine: self.engine, name })).transpose()?;
        request.cells(self)
    }

    pub fn ask<R: Request>(self, mut request: R) -> Result<R::Reply> {
        self.admit(&mut request)?;
        request.answer(self)
    }
}

pub(crate) fn answer_as_owner<R: Request>(request: R, engine: &Engine, stream: &mut dyn Write) -> Result<R::Reply> {
    Api { engine, limits: Limits::OWNER, class: None, stream }.ask(request)
}
