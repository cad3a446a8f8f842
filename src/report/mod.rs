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
mod findings;
mod items;
mod marks;
mod overview;
mod student;

use askama::Template;
use serde::{Deserialize, Serialize};

use self::{class::ClassSection, findings::StudySection, overview::Overview, student::StudentSection};
use crate::{Activity, Engine, Error, Result, study::Study};

/// What the page shows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PageOptions {
    /// The students of the class. By default everyone, if they are few enough to be one.
    pub class: Option<Vec<String>>,
    /// A student to show in detail.
    pub student: Option<String>,
    /// A running daemon's figures.
    pub live: Option<Activity>,
    /// Whether the page is served, so that `?student=NAME` leads to a student.
    pub links: bool,
}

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
    let overview = Overview::new(engine, &status, &everyone, options)?;
    render(&Page { links: options.links, student, class, overview: Some(overview), study: None })
}

/// The page for a study.
pub fn study_page(study: &Study) -> Result<String> {
    render(&Page { study: Some(StudySection::new(study)), ..Page::default() })
}

fn render(page: &Page) -> Result<String> {
    page.render().map_err(|cause| Error::Io { action: "cannot write the page".into(), source: cause.into_io_error() })
}

pub(crate) fn percent(share: impl Into<f64>) -> String {
    format!("{:.0}%", 100.0 * share.into())
}

/// With commas between thousands.
fn count(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", count(thousands), number % 1000),
    }
}

/// At most about `most` of the values, evenly spaced, with the last among them.
fn thin<T>(values: &[T], most: usize) -> impl Iterator<Item = &T> + Clone {
    let step = values.len().div_ceil(most).max(1);
    values.iter().skip(values.len().saturating_sub(1) % step).step_by(step)
}
