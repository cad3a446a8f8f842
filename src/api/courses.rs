//! The courses beside the default one.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::request::{Api, Request};
use crate::{
    engine::{Engine, Options, Status},
    types::Result,
};

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Course)]
pub(crate) struct CourseSummary {
    /// The course. Its routes are under `/courses/NAME/`.
    pub name: String,
    /// The responses that count.
    pub responses: u64,
    /// The students who gave them.
    pub students: u64,
    /// The items known.
    pub items: u64,
    /// Why responses are not being accepted, if they are not.
    pub halted: Option<String>,
}

impl CourseSummary {
    fn of(name: String, course: Result<Engine>) -> Self {
        match course.map(|course| course.status()) {
            Ok(Status { responses, students, items, halted, .. }) => Self { name, responses, students, items, halted },
            Err(error) => Self { name, responses: 0, students: 0, items: 0, halted: Some(error.to_string()) },
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ListCourses;

impl Request for ListCourses {
    type Reply = Vec<CourseSummary>;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        Ok(api
            .engine
            .courses()?
            .into_iter()
            .map(|name| CourseSummary::of(name.clone(), api.engine.course(&name)))
            .collect())
    }
}

/// Makes a course, or changes one.
#[derive(Serialize, Deserialize)]
pub(crate) struct OpenCourse {
    pub name: String,
    pub options: Box<Options>,
}

impl Request for OpenCourse {
    type Reply = CourseSummary;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        let course = api.engine.open_course(&self.name, &self.options)?;
        Ok(CourseSummary::of(self.name, Ok(course)))
    }
}

pub(crate) fn in_course(default: &Engine, course: Option<&str>) -> Result<Engine> {
    course.map_or_else(|| Ok(default.clone()), |name| default.course(name))
}
