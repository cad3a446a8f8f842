//! An operator's changes.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::request::{Api, Request};
use crate::{
    engine::{Difference, Erasure, Options},
    input::{Document, Reader},
    model::{ParameterRow, Parameters, Profile},
    types::{Result, Time},
};

/// Without a level, the evidence decides again.
#[derive(Serialize, Deserialize)]
pub(crate) struct SetPin {
    pub student: String,
    pub level: Option<String>,
}

impl Request for SetPin {
    type Reply = Profile;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        api.engine.pin(&self.student, self.level.as_deref())?;
        api.engine.student(&self.student, None)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct VoidResponse {
    pub student: String,
    pub id: String,
}

impl Request for VoidResponse {
    type Reply = Voided;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        Ok(Voided { voided: api.engine.void(&self.student, &self.id)? })
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Voided {
    /// False if the response was void already.
    pub voided: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SetFrozen(pub bool);

impl Request for SetFrozen {
    type Reply = ();

    fn answer(self, api: Api) -> Result<Self::Reply> {
        api.engine.freeze(self.0)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ResetItem(pub String);

impl Request for ResetItem {
    type Reply = ();

    fn answer(self, api: Api) -> Result<Self::Reply> {
        api.engine.reset_item(&self.0)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ImportParameters(pub Parameters);

impl ImportParameters {
    pub fn read(reader: &Reader, table: &Document) -> Result<Self> {
        reader.rows_in(table, &ParameterRow::COLUMNS).map(|rows| Self(Parameters { rows }))
    }
}

impl Request for ImportParameters {
    type Reply = Imported;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        api.engine.import_parameters(&self.0).map(|()| Imported { parameters: self.0.rows.len() as u64 })
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Imported {
    /// How many estimates the table gave.
    pub parameters: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Backup(pub PathBuf);

impl Request for Backup {
    type Reply = ();

    fn answer(self, api: Api) -> Result<Self::Reply> {
        api.engine.backup(self.0)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Erase {
    Students(Vec<String>),
    /// They are taken out of the files after the reply.
    Later(Vec<String>),
    InactiveSince(Time),
}

impl Request for Erase {
    type Reply = Erasure;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        match self {
            Self::Students(students) => api.engine.erase(&students),
            Self::Later(students) => api.engine.erase_later(&students),
            Self::InactiveSince(since) => api.engine.erase_inactive(since),
        }
    }
}

/// Who would be erased.
#[derive(Serialize, Deserialize)]
pub(crate) struct ListErasable(pub Erase);

impl Request for ListErasable {
    type Reply = Vec<String>;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        match self.0 {
            Erase::Students(students) | Erase::Later(students) => api.engine.held_anywhere(students),
            Erase::InactiveSince(since) => api.engine.inactive_students(since),
        }
    }
}

/// New skills or settings.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reconfigure {
    pub options: Box<Options>,
    pub dry_run: bool,
    /// Even if nothing needs it.
    pub rebuilds: bool,
}

impl Request for Reconfigure {
    type Reply = Difference;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        match self {
            Self { dry_run: true, .. } => api.engine.difference(&self.options),
            Self { rebuilds: true, .. } => api.engine.rebuild(&self.options),
            _ => api.engine.reconfigure(&self.options),
        }
    }
}
