//! Whom a request is about, which part of the curriculum, and which moment.

use serde::{Deserialize, Serialize};

use super::request::Api;
use crate::{engine::Focus, types::Result};

#[derive(Serialize, Deserialize)]
pub(crate) struct Scope {
    /// `None` is everybody.
    pub students: Option<Vec<String>>,
    pub focus: Focus,
}

impl Scope {
    pub(super) fn resolve(self, api: &Api) -> Result<(Vec<String>, Focus)> {
        let students = self.students.unwrap_or_else(|| api.engine.students());
        api.limits.check_list(students.len(), "students").map(|()| (students, self.focus))
    }
}
