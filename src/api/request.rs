//! What every request is, and what it is answered with.

use std::io::Write;

use serde::{Serialize, de::DeserializeOwned};

use super::limits::Limits;
use crate::{engine::Engine, types::Result};

/// Both it and its reply can travel as JSON, since the engine may be another process's.
pub(crate) trait Request: Serialize + DeserializeOwned {
    type Reply: Serialize + DeserializeOwned;

    /// Refuses a request that is over the limits, and else says how many cells its reply will have.
    fn cells(&self, _api: &Api) -> Result<usize> {
        Ok(0)
    }

    /// The caller has asked for [`Self::cells`].
    fn answer(self, api: Api) -> Result<Self::Reply>;
}

pub(crate) struct Api<'a> {
    pub engine: &'a Engine,
    pub limits: Limits,
    /// Takes what is too large to be a reply.
    pub stream: &'a mut dyn Write,
}

impl Api<'_> {
    /// Answers a request that is within the limits.
    pub fn ask<R: Request>(self, request: R) -> Result<R::Reply> {
        request.cells(&self)?;
        request.answer(self)
    }
}
