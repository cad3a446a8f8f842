//! One self-contained HTML page: a class, a student, an overview of the state, or a study. It runs no script and
//! fetches nothing, and its templates escape every name.
//!
//! ```
//! use grainwise::{Engine, Options, Response, report};
//!
//! let engine = Engine::in_memory(&Options::default())?;
//! engine.observe(&Response::new("s-17", "q1", true).with_skill("fractions"))?;
//! let html = report::page(&engine, &report::PageOptions::default())?;
//! assert!(html.contains("fractions"));
//! # Ok::<(), grainwise::Error>(())
//! ```

mod chart;
mod class;
mod figures;
mod findings;
mod items;
mod marks;
mod options;
mod overview;
mod student;

use askama::Template;

pub use self::options::PageOptions;
use self::{class::ClassSection, findings::StudySection, overview::Overview, student::StudentSection};
pub(crate) use self::{figures::percent, marks::status_of};
use crate::{
    engine::Engine,
    study::Study,
    types::{Error, Result},
};

#[derive(Default, Template)]
#[template(path = "page.html")]
struct Page {
    links: bool,
    student: Option<StudentSection>,
    class: Option<ClassSection>,
    overview: Option<Overview>,
    study: Option<StudySection>,
}

/// The page for an engine. Its size is bounded, however many students there are.
///
/// Fails with [`Error::NotFound`] if the one student asked for is unknown. A class may hold unknown students.
pub fn page(engine: &Engine, options: &PageOptions) -> Result<String> {
    let (status, everyone) = (engine.status(), engine.students());
    let student = options.student.as_deref().map(|name| StudentSection::new(engine, name)).transpose()?;
    let class = match (&options.class, &student) {
        (Some(class), _) => Some(class),
        (None, None) => Some(&everyone).filter(|all| all.len() <= class::MAX_ROWS),
        (None, Some(_)) => None,
    };
    let class = class.filter(|class| !class.is_empty()).map(|class| ClassSection::new(engine, class)).transpose()?;
    let overview = (!options.hides_overview).then(|| Overview::new(engine, &status, &everyone, options)).transpose()?;
    render(&Page { links: options.links, student, class, overview, study: None })
}

/// The page for a study.
pub fn study_page(study: &Study) -> Result<String> {
    render(&Page { study: Some(StudySection::new(study)), ..Page::default() })
}

fn render(page: &Page) -> Result<String> {
    page.render().map_err(|cause| Error::cannot("write the page")(cause.into_io_error()))
}
