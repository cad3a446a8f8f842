//! Who is in a study, and what the students table says of them.

use std::collections::HashMap;

use super::{options::StudyOptions, sample::Sample};
use crate::types::{Invalid, Result, StudentId, StudentsRow};

/// The paper kept students with at least this many days of use.
const PAPER_MIN_DAYS: usize = 6;

/// A study's students, by name.
pub(super) struct Roll<'a> {
    pub students: Vec<StudentId>,
    pub min_days: Option<usize>,
    /// Each one's row of the students table.
    pub rows: Vec<Option<&'a StudentsRow>>,
}

impl<'a> Roll<'a> {
    pub fn call(sample: &Sample, options: &'a StudyOptions, notes: &mut Vec<String>) -> Result<Self> {
        let (students, min_days) = regulars(sample, options.min_days, notes)?;
        let table = options.students.iter().flat_map(|table| &table.rows);
        let by_name: HashMap<&str, _> = table.map(|row| (row.student.as_str(), row)).collect();
        let rows: Vec<_> = students.iter().map(|&student| by_name.get(sample.name(student)).copied()).collect();
        let listed = rows.iter().flatten().count();
        if options.students.is_some() && listed == 0 {
            return Err(Invalid::StudentsTable.error(format!(
                "the students table lists none of the study's students, such as {:?}; spell the ids as the log does",
                sample.name(students[0])
            )));
        }
        if options.students.is_some() && listed < students.len() {
            notes.push(format!("Fitted, but not in the students table: {} students.", students.len() - listed));
        }
        let absent = by_name.keys().filter(|name| sample.history.students.find(name).is_none()).count();
        if absent > 0 {
            notes.push(format!("In the students table, but with no responses: {absent} students."));
        }
        Ok(Self { students, min_days, rows })
    }
}

/// The students with enough days of use, and how many that is. Unless it was asked for, a short log keeps everyone.
fn regulars(sample: &Sample, asked: Option<usize>, notes: &mut Vec<String>) -> Result<(Vec<StudentId>, Option<usize>)> {
    let (everyone, least) = (sample.students(), asked.unwrap_or(PAPER_MIN_DAYS));
    if !sample.is_timed() {
        notes.push("Without times there are no days of use to count, so every student is kept.".into());
        return Ok((everyone, None));
    }
    let kept: Vec<StudentId> = everyone.iter().copied().filter(|&student| sample.days(student) >= least).collect();
    match (kept.len(), asked) {
        (0, Some(_)) => {
            Err(Invalid::NoResponses.error(format!("no student has {least} days of use; lower --min-days")))
        }
        (0, None) => {
            notes.push(format!("Nobody has the paper's minimum of {least} days of use, so every student is kept."));
            Ok((everyone, None))
        }
        (count, _) => {
            let left_out = everyone.len() - count;
            notes.extend(
                (left_out > 0).then(|| format!("Left out for under {least} days of use: {left_out} students.")),
            );
            Ok((kept, Some(least)))
        }
    }
}
