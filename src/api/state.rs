//! Questions about the whole state.

use serde::{Deserialize, Serialize};

use super::request::{Api, Request};
use crate::{
    engine::{Changes, Cursor, Export, Settings, Status},
    report::{self, PageOptions},
    types::{Result, Time},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct GetStatus;

impl Request for GetStatus {
    type Reply = Status;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        Ok(api.engine.status())
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct GetSettings;

impl Request for GetSettings {
    type Reply = Settings;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        Ok(api.engine.settings())
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct GetChanges {
    pub after: Cursor,
    pub limit: usize,
}

impl Request for GetChanges {
    type Reply = Changes;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        api.engine.changes(self.after, self.limit)
    }
}

/// The CSV goes to the stream.
#[derive(Serialize, Deserialize)]
pub(crate) struct ExportTable {
    pub table: Export,
    pub student: Option<String>,
    pub at: Option<Time>,
}

impl Request for ExportTable {
    type Reply = ();

    fn answer(self, api: Api) -> Result<Self::Reply> {
        api.engine.export_at(self.table, self.student.as_deref(), self.at, api.stream)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct GetPage(pub PageOptions);

impl Request for GetPage {
    type Reply = String;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        report::page(api.engine, &self.0)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Check;

impl Request for Check {
    type Reply = Status;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        api.engine.check().map(|()| api.engine.status())
    }
}
