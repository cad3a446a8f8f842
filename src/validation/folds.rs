//! Which students are held out together.

use hashbrown::{HashMap, HashSet};
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    input::number,
    types::{Id, Invalid, Log, Names, Result, StudentId, StudentsTable, shown},
};

const COLUMN: &str = "fold";
/// Each fold is a whole replay.
const MOST_FOLDS: usize = 1000;

pub(crate) struct Folds {
    pub names: Vec<String>,
    /// Those who are tested, numbered by lot, so that the order of the rows decides nothing.
    students: Names<StudentId>,
    folds: Vec<usize>,
}

impl Folds {
    /// Folds of equal numbers of students.
    pub fn dealt(logs: &[Log], count: usize, seed: u64) -> Result<Self> {
        check_count(count)?;
        let by_lot = students_by_lot(logs, seed)?;
        if count < 2 || count > by_lot.len() {
            return Err(Invalid::Argument.error(format!(
                "{} students cannot be dealt into {count} folds; give --folds from 2 to the number of students",
                by_lot.len()
            )));
        }
        let names = (1..=count).map(|number| number.to_string()).collect();
        Ok(Self::new(names, by_lot.into_iter().zip((0..count).cycle())))
    }

    /// Those of a table's column `fold`. A student whose cell is empty is only learned from.
    pub fn given(logs: &[Log], table: &StudentsTable) -> Result<Self> {
        let refuse = |reason: String| Invalid::StudentsTable.error(format!("the table of folds {reason}"));
        let column = table.attributes.iter().position(|name| name.eq_ignore_ascii_case(COLUMN));
        let column = column.ok_or_else(|| refuse(format!("has no column `{COLUMN}`; add one beside `student`")))?;
        let listed: HashMap<&str, Option<String>> =
            table.rows.iter().map(|row| (&*row.student, row.values[column].as_deref().map(label))).collect();
        let (everybody, mut tested) = (students_by_lot(logs, 0)?, Vec::new());
        for &student in &everybody {
            let unlisted = || {
                refuse(format!(
                    "lacks the student {}; give each a row, with an empty fold for one who is never tested",
                    shown(student)
                ))
            };
            tested.extend(listed.get(student).ok_or_else(unlisted)?.as_deref().map(|fold| (student, fold)));
        }
        let mut names: Vec<&str> = tested.iter().map(|&(_, fold)| fold).collect::<HashSet<_>>().into_iter().collect();
        check_count(names.len())?;
        alphanumeric_sort::sort_str_slice(&mut names);
        if names.is_empty() || (names.len() == 1 && tested.len() == everybody.len()) {
            return Err(refuse(
                "leaves nobody to test, or nobody to learn from; give the students two folds or more".into(),
            ));
        }
        let places: HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
        let tested = tested.into_iter().map(|(student, fold)| (student, places[fold]));
        Ok(Self::new(names.into_iter().map(Into::into).collect(), tested))
    }

    fn new<'a>(names: Vec<String>, tested: impl Iterator<Item = (&'a str, usize)>) -> Self {
        let mut students = Names::default();
        let folds = tested.map(|(student, fold)| (students.push(student), fold).1).collect();
        Self { names, students, folds }
    }

    /// For each of a log's students who is tested, their number and their fold.
    pub fn of_students(&self, log: &Log) -> Vec<Option<(StudentId, usize)>> {
        let place = |name| self.students.find(name).map(|student| (student, self.folds[student.index()]));
        log.batch.students.iter().map(place).collect()
    }

    pub fn size(&self, fold: usize) -> usize {
        self.folds.iter().filter(|&&own| own == fold).count()
    }

    pub fn tested(&self) -> usize {
        self.folds.len()
    }
}

/// A fold's number is the same however it is spelled, as `2.0` or in full width.
fn label(cell: &str) -> String {
    let whole = number(&cell.nfkc().collect::<String>()).filter(|number| number.fract() == 0.0 && number.abs() < 1e9);
    whole.map_or_else(|| cell.into(), |whole| whole.to_string())
}

fn check_count(folds: usize) -> Result<()> {
    let over = || Invalid::OverLimit { count: folds, limit: MOST_FOLDS };
    (folds <= MOST_FOLDS)
        .then_some(())
        .ok_or_else(|| over().error(format!("{folds} folds are over the limit of {MOST_FOLDS}; use fewer")))
}

fn students_by_lot(logs: &[Log], seed: u64) -> Result<Vec<&str>> {
    let names = logs.iter().flat_map(|log| log.batch.students.iter());
    let mut lots: Vec<(u64, &str)> = names.map(|name| (xxh3_64_with_seed(name.as_bytes(), seed), name)).collect();
    lots.sort_unstable();
    lots.dedup();
    if lots.is_empty() {
        return Err(Invalid::NoResponses.error("there are no responses to cross-validate; check the logs"));
    }
    Ok(lots.into_iter().map(|(_, name)| name).collect())
}
