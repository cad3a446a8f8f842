//! Each student's best level by two criteria, how far those agree, and trees that predict them.

use serde::Serialize;

use super::{
    groups::Column,
    tree::{Attribute, Examples, Tree},
};
use crate::types::{StudentsRow, StudentsTable};

/// The level that suits one student. Levels are indices into the study's, coarsest first.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BestLevel {
    /// The student.
    pub student: String,
    /// Their responses.
    pub responses: usize,
    /// The level whose fit to everyone comes closest to their exam score; the coarser in a tie.
    pub by_exam_error: Option<usize>,
    /// The level that has best predicted their responses in the live engine.
    pub by_predictive_fit: usize,
    /// The probability that the engine gives that level.
    pub probability: f32,
}

/// How often the two criteria name the same level.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Agreement {
    /// Students, by their level from exam error and then by their level from predictive fit.
    pub counts: Vec<Vec<usize>>,
    /// The share on whom the criteria agree.
    pub observed: f64,
    /// The share expected if the criteria were unrelated.
    pub by_chance: f64,
    /// Cohen's kappa: 0 for chance and 1 for full agreement. `None` if both always name one level.
    pub kappa: Option<f64>,
}

impl Agreement {
    /// `None` if no student has both.
    pub(super) fn of(students: &[BestLevel], level_count: usize) -> Option<Self> {
        let mut counts = vec![vec![0; level_count]; level_count];
        for student in students {
            if let Some(by_exam) = student.by_exam_error {
                counts[by_exam][student.by_predictive_fit] += 1;
            }
        }
        let total = Some(counts.iter().flatten().sum::<usize>() as f64).filter(|&total| total > 0.0)?;
        let margins =
            |level: usize| counts[level].iter().sum::<usize>() * counts.iter().map(|row| row[level]).sum::<usize>();
        let observed = (0..level_count).map(|level| counts[level][level]).sum::<usize>() as f64 / total;
        let by_chance = (0..level_count).map(margins).sum::<usize>() as f64 / (total * total);
        Some(Self {
            counts,
            observed,
            by_chance,
            kappa: (by_chance < 1.0).then(|| (observed - by_chance) / (1.0 - by_chance)),
        })
    }
}

/// A tree that predicts the best level from students' attributes.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LevelTree {
    /// `exam error` or `predictive fit`.
    pub criterion: &'static str,
    /// The tree.
    #[serde(flatten)]
    pub tree: Tree,
}

/// A tree for each criterion, over the students who have a row and a level by it.
pub(super) fn trees(
    (table, columns): (&StudentsTable, &[Column]),
    rows: &[Option<&StudentsRow>],
    students: &[BestLevel],
    levels: &[String],
) -> Vec<LevelTree> {
    let learn = |criterion, level: fn(&BestLevel) -> Option<usize>| {
        let (rows, classes): (Vec<_>, Vec<_>) =
            rows.iter().zip(students).filter_map(|(&row, student)| row.zip(level(student))).unzip();
        let attribute = |column: &Column| {
            let cells: Vec<_> = rows.iter().map(|&row| column.cell(Some(row))).collect();
            Attribute::new(column.name(table), cells.iter().map(Option::as_deref))
        };
        let examples =
            Examples { attributes: columns.iter().map(attribute).collect(), class_names: levels.into(), classes };
        Some(LevelTree { criterion, tree: Tree::learn(examples).filter(|_| !columns.is_empty())? })
    };
    let by_exam = learn("exam error", |student| student.by_exam_error);
    by_exam.into_iter().chain(learn("predictive fit", |student| Some(student.by_predictive_fit))).collect()
}
