//! What to study.

use serde::{Deserialize, Serialize};

use super::sample::Rules;
use crate::types::{ExamItem, StudentsTable, Time};

/// What to study. The default is the paper's method, with no exam and no groups.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StudyOptions {
    /// How responses become data points.
    pub rules: Rules,
    /// Students with fewer days of use are left out. By default 6, if anybody has that many.
    pub min_days: Option<usize>,
    /// Exam scores and attributes.
    pub students: Option<StudentsTable>,
    /// The exam's questions.
    pub exam: Option<Vec<ExamItem>>,
    /// The exam's date; by default that of the log's last response.
    pub at: Option<Time>,
    /// Each is a column of the students table, or `COLUMN=CUT,CUT` for bands of it. `score` alone gives thirds.
    pub group_by: Vec<String>,
    /// The columns that the trees may use; by default all but `score`.
    pub attributes: Vec<String>,
}

impl Default for StudyOptions {
    fn default() -> Self {
        let (min_days, students, exam, at, group_by, attributes) = Default::default();
        Self { rules: Rules::PAPER, min_days, students, exam, at, group_by, attributes }
    }
}
