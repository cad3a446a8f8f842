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
    pub(super) fn count(&self, api: &Api) -> Result<usize> {
        let count = self.students.as_ref().map_or_else(|| api.engine.student_count(), Vec::len);
        api.limits.check_list(count, "students").map(|()| count)
    }

    pub(super) fn resolve(self, api: &Api) -> (Vec<String>, Focus) {
        (self.students.unwrap_or_else(|| api.engine.students()), self.focus)
    }
}
