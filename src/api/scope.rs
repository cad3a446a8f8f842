//! Whom a request is about, which part of the curriculum, and which moment.

use serde::{Deserialize, Serialize};

use super::{confinement::Confinement, request::Api};
use crate::{
    engine::{Engine, Focus},
    types::Result,
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) enum Who {
    #[default]
    Everybody,
    Class(String),
    Students(Vec<String>),
}

impl Who {
    pub fn students(self, engine: &Engine) -> Result<Vec<String>> {
        Ok(match self {
            Self::Everybody => engine.students(),
            Self::Class(name) => engine.class_named(&name)?.students,
            Self::Students(students) => students,
        })
    }

    pub(super) fn confine(&mut self, class: Confinement) -> Result<()> {
        match self {
            Self::Everybody => *self = Self::Class(class.name.into()),
            Self::Class(name) => class.check_class(name)?,
            Self::Students(students) => class.check_students(students)?,
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Scope {
    pub who: Who,
    pub focus: Focus,
}

impl Scope {
    pub(super) fn count(&self, api: &Api) -> Result<usize> {
        let count = match &self.who {
            Who::Everybody => api.engine.student_count(),
            Who::Class(name) => api.engine.class_named(name)?.students.len(),
            Who::Students(students) => students.len(),
        };
        api.limits.check_list(count, "students").map(|()| count)
    }

    pub(super) fn resolve(self, api: &Api) -> Result<(Vec<String>, Focus)> {
        Ok((self.who.students(api.engine)?, self.focus))
    }
}
