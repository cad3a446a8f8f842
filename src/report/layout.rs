//! What surrounds the sections of any page.

use std::fmt::Display;

use askama::Template;

use super::{links::Link, navigation::Navigation};
use crate::types::{Error, Result, Time};

/// Both are inline, so that a content policy can name them by their hashes.
pub(crate) const STYLE: &str = include_str!("../../templates/style.css");
pub(crate) const SCRIPT: &str = include_str!("../../templates/live.js");

#[derive(Default, Template)]
#[template(path = "page.html")]
pub(super) struct Page {
    pub title: String,
    /// The moment that it shows.
    pub as_of: Option<Time>,
    pub navigation: Option<Navigation>,
    pub is_live: bool,
    /// Above the sections, each with its class in the style sheet.
    pub messages: Vec<(&'static str, Link)>,
    /// Templates, which have escaped their own text.
    pub sections: Vec<Box<dyn Display>>,
}

impl Page {
    pub fn add(&mut self, section: impl Template + 'static) {
        self.sections.push(Box::new(section));
    }

    pub fn html(&self) -> Result<String> {
        self.render().map_err(|cause| Error::cannot("write the page")(cause.into_io_error()))
    }
}
