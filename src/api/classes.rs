//! Classes, their tokens, and lists of students.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    confinement::Confinement,
    request::{Api, Request},
};
use crate::{
    engine::StudentPage,
    types::{Class, Result},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct ListStudents {
    pub class: Option<String>,
    pub after: Option<String>,
    pub limit: usize,
}

impl Request for ListStudents {
    type Reply = StudentPage;

    fn confine(&mut self, class: Confinement) -> Result<()> {
        class.narrow(&mut self.class)
    }

    fn answer(self, api: Api) -> Result<Self::Reply> {
        api.engine.student_page(self.class.as_deref(), self.after.as_deref(), self.limit)
    }
}

/// One class, or all.
#[derive(Serialize, Deserialize)]
pub(crate) struct ListClasses(pub Option<String>);

impl Request for ListClasses {
    type Reply = Vec<Class>;

    fn confine(&mut self, class: Confinement) -> Result<()> {
        class.narrow(&mut self.0)
    }

    fn answer(self, api: Api) -> Result<Self::Reply> {
        self.0.map_or_else(|| Ok(api.engine.classes()), |name| api.engine.class_named(&name).map(|class| vec![class]))
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct ClassAccess {
    /// The class.
    pub name: String,
    /// Its students.
    pub students: Vec<String>,
    /// It reads these students and nobody else. None once it is revoked.
    pub token: Option<String>,
}

impl ClassAccess {
    fn new(Class { name, students }: Class, token: Option<String>) -> Self {
        Self { name, students, token }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SetClasses(pub Vec<Class>);

impl Request for SetClasses {
    type Reply = Vec<ClassAccess>;

    fn cells(&self, api: &Api) -> Result<usize> {
        api.limits.check_list(self.0.iter().map(|class| class.students.len()).sum(), "students").map(|()| 0)
    }

    fn answer(self, api: Api) -> Result<Self::Reply> {
        let stored =
            |(class, token): (&Class, _)| Ok(ClassAccess::new(api.engine.class_named(&class.name)?, Some(token)));
        self.0.iter().zip(api.engine.set_classes(&self.0)?).map(stored).collect()
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum EditClass {
    ReplaceToken(String),
    RevokeToken(String),
    Remove(String),
}

impl Request for EditClass {
    type Reply = ClassAccess;

    fn answer(self, Api { engine, .. }: Api) -> Result<Self::Reply> {
        let (Self::ReplaceToken(name) | Self::RevokeToken(name) | Self::Remove(name)) = &self;
        let class = engine.class_named(name)?;
        let token = match self {
            Self::ReplaceToken(name) => engine.replace_class_token(&name).map(Some),
            Self::RevokeToken(name) => engine.revoke_class_token(&name).map(|()| None),
            Self::Remove(name) => engine.remove_class(&name).map(|()| None),
        };
        Ok(ClassAccess::new(class, token?))
    }
}
