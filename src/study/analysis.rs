//! The whole study: a fit for each group at each level, and all that follows from them.

use serde::Serialize;

use super::{
    bottom_up::{self, Agreement, BestLevel, LevelTree},
    exam::{self, Comparison, ExamError, Sitting, StudentForecasts},
    fit::Fit,
    groups::{self, Column, EVERYONE, Members},
    options::StudyOptions,
    roll::Roll,
    sample::{Clock, Rules, Sample},
};
use crate::{
    engine::Engine,
    model::LevelFit,
    types::{Invalid, Result, StudentId, Time, in_parallel, progress},
};

/// The model that stands beside the paper's in the exam tables.
const LIVE: &str = "live engine";

/// The paper's top-down and bottom-up analyses.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Study {
    /// The levels, coarsest first.
    pub levels: Vec<String>,
    /// The preprocessing that was used.
    pub rules: Rules,
    /// The fewest days of use that a student needed, if any.
    pub min_days: Option<usize>,
    /// What the slopes are measured against.
    pub clock: Clock,
    /// The date forecast for, if there is an exam and the log has times.
    pub exam_date: Option<Time>,
    /// The exam's full marks.
    pub exam_points: Option<f64>,
    /// Who and what was left out, and why.
    pub notes: Vec<String>,
    /// Everyone, then each group, each fitted on its own.
    pub groups: Vec<Group>,
    /// Each student's best level, by name.
    pub students: Vec<BestLevel>,
    /// How far the two criteria for it agree.
    pub agreement: Option<Agreement>,
    /// What predicts it.
    pub trees: Vec<LevelTree>,
}

/// Some students, fitted apart from the others.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Group {
    /// The column that makes the group; empty for everyone.
    pub column: String,
    /// Its value or band, or `everyone`.
    pub name: String,
    /// How many students it has.
    pub students: usize,
    /// The level with the lowest MAD.
    pub best_by_exam_error: Option<String>,
    /// The level that the live engine finds best for the most students.
    pub best_by_predictive_fit: String,
    /// How many students that is, for each level.
    pub students_by_predictive_fit: Vec<usize>,
    /// One for each level and one for the live engine; empty without scores.
    pub errors: Vec<ExamError>,
    /// Paired t-tests between those.
    pub comparisons: Vec<Comparison>,
    /// One for each student; empty without an exam.
    pub forecasts: Vec<StudentForecasts>,
    /// One for each level.
    pub fits: Vec<Fit>,
}

impl Study {
    /// Studies every response that an engine holds.
    pub fn run(engine: &Engine, options: &StudyOptions) -> Result<Self> {
        let sample = Sample::new(engine.state_reader().response_log()?, options.rules)?;
        let levels: Vec<String> = sample.curriculum().level_names().map(Into::into).collect();
        let mut notes = Vec::from_iter(sample.clock_note());
        let roll = Roll::call(&sample, options, &mut notes)?;
        let (members, columns) = columns_asked_for(options, &roll)?;
        let exam =
            options.exam.as_ref().map(|items| Sitting::new(engine, &sample, &roll, (items, options.at))).transpose()?;
        notes.extend(exam::notes(exam.as_ref()));

        let best_level =
            |&student: &StudentId| by_predictive_fit(engine, sample.name(student), sample.rows(student).len());
        let mut students = roll.students.iter().map(best_level).collect::<Result<Vec<_>>>()?;
        let fits = fit_all(&sample, &roll, &members)?;
        let group = |(members, fits)| Group::new(members, fits, &students, exam.as_ref());
        let groups: Vec<Group> = members.into_iter().zip(fits).map(group).collect();
        for (student, forecasts) in students.iter_mut().zip(&groups[0].forecasts) {
            student.by_exam_error = lowest((0..levels.len()).filter_map(|level| forecasts.miss(level)).map(f64::abs));
        }
        let trees =
            options.students.as_ref().map(|table| bottom_up::trees((table, &columns), &roll.rows, &students, &levels));
        Ok(Self {
            rules: options.rules,
            min_days: roll.min_days,
            clock: sample.clock,
            exam_date: exam.as_ref().and_then(|exam| exam.date),
            exam_points: exam.as_ref().map(|exam| exam.total()),
            agreement: Agreement::of(&students, levels.len()),
            trees: trees.unwrap_or_default(),
            levels,
            notes,
            groups,
            students,
        })
    }

    /// The models that forecast: the levels, then the live engine.
    pub fn models(&self) -> Vec<String> {
        models(&self.groups[0].fits)
    }
}

fn models(fits: &[Fit]) -> Vec<String> {
    fits.iter().map(|fit| fit.level.clone()).chain([LIVE.into()]).collect()
}

/// The index of the lowest value; the first in a tie.
fn lowest(values: impl Iterator<Item = f64>) -> Option<usize> {
    values.enumerate().min_by(|one, other| one.1.total_cmp(&other.1)).map(|(index, _)| index)
}

/// The groups, from everyone, and the trees' columns.
fn columns_asked_for(options: &StudyOptions, roll: &Roll) -> Result<(Vec<Members>, Vec<Column>)> {
    let mut members =
        vec![Members { column: String::new(), name: EVERYONE.into(), indices: (0..roll.rows.len()).collect() }];
    let Some(table) = &options.students else {
        return match options.group_by.iter().chain(&options.attributes).next() {
            Some(column) => Err(Invalid::StudentsTable
                .error(format!("the column {column:?} needs a students table; give one with --students"))),
            None => Ok((members, Vec::new())),
        };
    };
    for request in &options.group_by {
        members.extend(groups::divide(table, &roll.rows, request)?);
    }
    let named = options.attributes.iter().map(|name| Column::find(table, name)).collect::<Result<Vec<_>>>()?;
    Ok((members, if named.is_empty() { (0..table.attributes.len()).map(Column::Attribute).collect() } else { named }))
}

/// Where levels fit alike, the student's own level wins.
fn by_predictive_fit(engine: &Engine, student: &str, responses: usize) -> Result<BestLevel> {
    let profile = engine.student(student, None)?;
    let rank = |level: &LevelFit| (level.probability.to_bits(), level.level == profile.level);
    let best = profile.fit.iter().enumerate().max_by_key(|(_, level)| rank(level));
    let (by_predictive_fit, probability) = best.map_or((0, 1.0), |(index, level)| (index, level.probability));
    Ok(BestLevel { student: profile.student, responses, by_exam_error: None, by_predictive_fit, probability })
}

/// Each group's fits, coarsest first.
fn fit_all(sample: &Sample, roll: &Roll, groups: &[Members]) -> Result<Vec<Vec<Fit>>> {
    let depths = || 0..=sample.curriculum().finest();
    let jobs: Vec<_> = groups.iter().flat_map(|group| depths().map(move |depth| (group, depth))).collect();
    let fit = |&(group, depth): &(&Members, u8)| {
        Fit::of(sample, depth, &group.indices.iter().map(|&index| roll.students[index]).collect::<Vec<_>>())
    };
    let mut fits = progress::stage("fitting", 0, || in_parallel(&jobs, fit))?.into_iter();
    Ok(groups.iter().map(|_| fits.by_ref().take(depths().len()).collect()).collect())
}

impl Group {
    fn new(members: Members, fits: Vec<Fit>, students: &[BestLevel], exam: Option<&Sitting>) -> Self {
        let mut by_fit = vec![0; fits.len()];
        members.indices.iter().for_each(|&index| by_fit[students[index].by_predictive_fit] += 1);
        let commonest = lowest(by_fit.iter().map(|&count| -(count as f64))).unwrap_or_default();
        let forecasts = exam.map_or_else(Vec::new, |exam| exam.forecasts(&members, &fits));
        let errors = exam.map_or_else(Vec::new, |exam| exam::errors(&models(&fits), &forecasts, exam.total()));
        let best = lowest(errors.iter().take(fits.len()).map(|error| error.mad));
        Self {
            column: members.column,
            name: members.name,
            students: members.indices.len(),
            best_by_exam_error: best.map(|level| fits[level].level.clone()),
            best_by_predictive_fit: fits[commonest].level.clone(),
            students_by_predictive_fit: by_fit,
            comparisons: exam::comparisons(&models(&fits), &forecasts),
            errors,
            forecasts,
            fits,
        }
    }

    /// The group's name, with its column.
    pub fn title(&self) -> String {
        if self.column.is_empty() { self.name.clone() } else { format!("{}: {}", self.column, self.name) }
    }
}
