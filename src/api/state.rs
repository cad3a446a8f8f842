//! Questions about the whole state.

use serde::{Deserialize, Serialize};

use super::{
    confinement::Confinement,
    request::{Api, Request},
};
use crate::{
    engine::{ChangeFilter, Changes, Cursor, Export, Settings, Status},
    types::{Result, TextWriter, Time},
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
    pub filter: ChangeFilter,
    pub after: Cursor,
    pub limit: usize,
}

impl Request for GetChanges {
    type Reply = Changes;

    fn confine(&mut self, class: Confinement) -> Result<()> {
        class.narrow(&mut self.filter.class).and_then(|()| class.check_students(self.filter.student.as_slice()))
    }

    fn answer(self, api: Api) -> Result<Self::Reply> {
        api.engine.changes_of(&self.filter, self.after, self.limit)
    }
}

/// The table goes to the stream.
#[derive(Serialize, Deserialize)]
pub(crate) struct ExportTable {
    pub table: Export,
    pub student: Option<String>,
    pub at: Option<Time>,
    pub json: bool,
}

impl Request for ExportTable {
    type Reply = ();

    fn answer(self, api: Api) -> Result<Self::Reply> {
        let out = &mut TextWriter::new(api.stream, self.json);
        api.engine.state_reader().export(self.table, self.student.as_deref(), self.at, out)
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
