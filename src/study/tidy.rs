//! Results as tidy tables: one row for each observation, one column for each variable.

use serde::Serialize;
use serde_json::Value;

use super::{
    analysis::{Group, Study},
    fit::Fit,
};
use crate::types::{Cell, Kind, Table};

const EFFECTS: &str = "points,right,intercept,intercept_se,slope,slope_se,flag";

/// One table of results, by the name of its file.
pub(crate) struct Tidy {
    pub file: &'static str,
    header: String,
    cells: Vec<Vec<Cell<'static>>>,
}

impl Tidy {
    fn new(file: &'static str, header: &str, rows: impl Iterator<Item = impl Serialize>) -> Self {
        let cells = |row| {
            let mut cells = Vec::new();
            add_cells(&mut cells, serde_json::json!(row));
            cells
        };
        Self { file, header: header.into(), cells: rows.map(cells).collect() }
    }

    /// A column's type is that of its values.
    pub fn table(&self) -> Table<'_> {
        let columns = self.header.split(',').enumerate().fold(Table::of(&self.cells), |table, (place, name)| {
            let kind = self.cells.iter().filter_map(|row| row[place].kind()).max().unwrap_or(Kind::Text);
            table.with_cells(name, kind, move |row| row[place].clone())
        });
        columns.build()
    }

    fn as_csv(&self) -> CsvFile {
        CsvFile { name: self.file, bytes: self.table().csv() }
    }
}

/// Adds a value's cells to the row: a tuple's or struct's in order.
fn add_cells(cells: &mut Vec<Cell>, value: Value) {
    match value {
        Value::Array(parts) => parts.into_iter().for_each(|part| add_cells(cells, part)),
        Value::Object(fields) => fields.into_values().for_each(|field| add_cells(cells, field)),
        Value::String(text) => cells.push(Cell::Text(text.into())),
        Value::Number(number) => {
            cells.extend(number.as_u64().map(Cell::Count).or_else(|| number.as_f64().map(Cell::Double)))
        }
        Value::Bool(flag) => cells.push(Cell::Flag(flag)),
        Value::Null => cells.push(Cell::Empty),
    }
}

/// One table of results. Text in it is safe to open in a spreadsheet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CsvFile {
    /// Its file name.
    pub name: &'static str,
    /// Its content, with a header even if it has no rows.
    pub bytes: Vec<u8>,
}

/// Each fit comes with the cells that start its rows, whose columns are `keys`.
fn fit_tables<'a, K: Serialize + Copy>(keys: &str, fits: impl Iterator<Item = (K, &'a Fit)> + Clone) -> [Tidy; 3] {
    let columns = "students,skills,flagged_skills,responses,points,parameters,log_likelihood,aic,bic,\
                   sd_intercept,sd_slope,correlation,singular,runaway,converged,stop,steps,evaluations,remaining_gain";
    let rows = fits.clone().map(|(key, fit)| {
        let counts =
            [fit.students.len(), fit.skills.len(), fit.flagged_skills(), fit.responses, fit.points, fit.parameters];
        let figures = [fit.log_likelihood, fit.aic, fit.bic, fit.sd_intercept, fit.sd_slope, fit.correlation];
        (key, counts, figures, fit.singular, fit.runaway, fit.converged, fit.ending)
    });
    let skills = fits.clone().flat_map(|(key, fit)| fit.skills.iter().map(move |skill| (key, skill)));
    let students = fits.flat_map(|(key, fit)| fit.students.iter().map(move |student| (key, student)));
    [
        Tidy::new("fits.csv", &format!("{keys},{columns}"), rows),
        Tidy::new("skill_effects.csv", &format!("{keys},skill,{EFFECTS}"), skills),
        Tidy::new("student_effects.csv", &format!("{keys},student,{EFFECTS}"), students),
    ]
}

impl Fit {
    /// `fits.csv`, `skill_effects.csv` and `student_effects.csv`.
    pub fn csv_files(&self) -> Vec<CsvFile> {
        self.tidy().iter().map(Tidy::as_csv).collect()
    }

    pub(crate) fn tidy(&self) -> Vec<Tidy> {
        fit_tables("level", [(&self.level, self)].into_iter()).into()
    }
}

impl Study {
    /// The files that `docs/study.md` lists: always all of them, so that they replace those of an earlier run.
    pub fn csv_files(&self) -> Vec<CsvFile> {
        self.tidy().iter().map(Tidy::as_csv).collect()
    }

    pub(crate) fn tidy(&self) -> Vec<Tidy> {
        let fits = self.each(|group| &group.fits).map(|(key, fit)| ((key, &fit.level), fit));
        fit_tables("group_by,group,level", fits).into_iter().chain(self.top_down()).chain(self.bottom_up()).collect()
    }

    /// The groups' rows of one kind, each with its group's column and name.
    fn each<'a, T: 'a>(&'a self, rows: fn(&Group) -> &Vec<T>) -> impl Iterator<Item = ([&'a str; 2], &'a T)> + Clone {
        self.groups.iter().flat_map(move |group| rows(group).iter().map(|row| ([&*group.column, &*group.name], row)))
    }

    fn top_down(&self) -> [Tidy; 4] {
        let models = self.models();
        let forecasts = self.each(|group| &group.forecasts).flat_map(|(key, one)| {
            let row = move |(index, model)| (key, model, &one.student, one.score, one.expected[index], one.miss(index));
            models.iter().enumerate().map(row)
        });
        let (errors, tests) = (self.each(|group| &group.errors), self.each(|group| &group.comparisons));
        let grains = self.groups.iter().map(|group| {
            (&group.column, &group.name, group.students, &group.best_by_exam_error, &group.best_by_predictive_fit)
        });
        [
            Tidy::new("forecasts.csv", "group_by,group,model,student,score,forecast,difference", forecasts),
            Tidy::new("errors.csv", "group_by,group,model,students,mad,md,percent_error", errors),
            Tidy::new("t_tests.csv", "group_by,group,first,second,difference,low,high,t,df,p", tests),
            Tidy::new("group_levels.csv", "group_by,group,students,by_exam_error,by_predictive_fit", grains),
        ]
    }

    fn bottom_up(&self) -> [Tidy; 4] {
        let students = self.students.iter().map(|one| {
            let levels = [one.by_exam_error, Some(one.by_predictive_fit)].map(|level| Some(&self.levels[level?]));
            (&one.student, one.responses, levels, (f64::from(one.probability) * 1e6).round() / 1e6)
        });
        let agreement = self.agreement.iter().map(|all| (all.observed, all.by_chance, all.kappa));
        let trees = self
            .trees
            .iter()
            .map(|one| (one.criterion, one.tree.nodes.len(), one.tree.accuracy, one.tree.majority_rate));
        let nodes = self.trees.iter().flat_map(|one| one.tree.nodes.iter().map(|node| (one.criterion, node)));
        [
            Tidy::new("student_levels.csv", "student,responses,by_exam_error,by_predictive_fit,probability", students),
            Tidy::new("agreement.csv", "observed,by_chance,kappa", agreement),
            Tidy::new("trees.csv", "criterion,nodes,accuracy,majority_rate", trees),
            Tidy::new("tree_nodes.csv", "criterion,depth,condition,leaf,level,students,errors", nodes),
        ]
    }
}
