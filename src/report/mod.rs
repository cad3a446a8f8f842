//! One self-contained HTML page, for a teacher, an author, an operator or a researcher. Saved, it runs no script and
//! fetches nothing. Its templates escape every name.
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

mod branches;
mod chart;
mod class;
mod content;
mod context;
mod curves;
mod errors;
mod figures;
mod findings;
mod grid;
mod health;
mod items;
mod layout;
mod left_out;
mod links;
mod marks;
mod mastery_map;
mod model;
mod navigation;
mod options;
mod paging;
mod search;
mod short_list;
mod student;
mod table;
mod topics;
mod trajectory;
mod views;

pub use self::options::{PageOptions, PageView};
use self::{context::Context, findings::StudySection, layout::Page};
pub(crate) use self::{
    errors::{error_page, near_matches},
    layout::{SCRIPT, STYLE},
};
pub(crate) use self::{figures::percent, marks::status_of};
use crate::{engine::Engine, study::Study, types::Result};

/// The page for an engine, as of now. Its size is bounded, however many students and skills there are.
///
/// Fails with [`Error::NotFound`](crate::Error::NotFound) if the one student, stored class, skill or item asked for is
/// unknown. Unknown students in a list are named on the page.
pub fn page(engine: &Engine, options: &PageOptions) -> Result<String> {
    views::compose(&Context::new(engine, options))?.html()
}

/// The page for a study.
pub fn study_page(study: &Study) -> Result<String> {
    let mut page = Page { title: "Study".into(), ..Page::default() };
    page.add(StudySection::new(study));
    page.html()
}
