//! What to show.

use serde::{Deserialize, Serialize};

use crate::types::Activity;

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
    /// Leaves out the overview, whose figures are of all students.
    pub hides_overview: bool,
}
