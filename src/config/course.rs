//! The settings of a course other than the default one.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{input::InputSettings, mastery::MasterySettings, model::ModelSettings};
use crate::types::{Invalid, Result, shown};

const LONGEST_NAME: usize = 64;

/// A `[courses.NAME]` table of the configuration. It takes nothing over from the default course.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CourseConfig {
    /// The skills table.
    pub skills: Option<PathBuf>,
    /// The levels to run, coarsest first.
    pub levels: Vec<String>,
    /// Another deployment's parameters to start from.
    pub parameters: Option<PathBuf>,
    /// Whether to stop learning item and skill parameters.
    pub freeze: bool,
    /// The course's inbox.
    pub watch: Option<PathBuf>,
    /// The model's settings; without them, those that the course remembers.
    pub model: Option<ModelSettings>,
    /// When a node counts as mastered; without it, what the course remembers.
    pub mastery: Option<MasterySettings>,
    /// How files are read; without it, what the course remembers.
    pub input: Option<InputSettings>,
}

/// The name stands as it is in paths, of files and of HTTP.
pub(crate) fn check_course_name(name: &str) -> Result<()> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if is_plain && name.len() <= LONGEST_NAME && name.starts_with(|first: char| first.is_ascii_alphanumeric()) {
        return Ok(());
    }
    Err(Invalid::Argument.error(format!(
        "{} cannot name a course; use up to {LONGEST_NAME} letters a to z, digits, and any of - _ . after the first",
        shown(name)
    )))
}
