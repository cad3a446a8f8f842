//! Results as tidy CSV files: one row for each observation, one column for each variable.

use serde::Serialize;
use serde_json::Value;

use super::{
    analysis::{Group, Study},
    fit::Fit,
};
use crate::types::Sheet;

const EFFECTS: &str = "points,right,intercept,intercept_se,slope,slope_se,flag";

/// Adds a value's cells to the row: a tuple's or struct's in order.
fn add_cells(sheet: &mut Sheet, value: &Value) {
    match value {
        Value::Array(parts) => parts.iter().for_each(|part| add_cells(sheet, part)),
        Value::Object(fields) => fields.values().for_each(|field| add_cells(sheet, field)),
        Value::String(text) => _ = sheet.text(text),
        Value::Number(number) => _ = sheet.value(number),
        Value::Bool(flag) => _ = sheet.flag(*flag),
        Value::Null => _ = sheet.raw(""),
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

fn file(name: &'static str, header: &str, rows: impl Iterator<Item = impl Serialize>) -> CsvFile {
    let mut sheet = Sheet::default();
    sheet.texts(header.split(',')).end();
    for row in rows {
        add_cells(&mut sheet, &serde_json::json!(row));
        sheet.end();
    }
    CsvFile { name, bytes: sheet.take() }
}

/// Each fit comes with the cells that start its rows, whose columns are `keys`.
fn fit_files<'a, K: Serialize + Copy>(keys: &str, fits: impl Iterator<Item = (K, &'a Fit)> + Clone) -> [CsvFile; 3] {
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
        file("fits.csv", &format!("{keys},{columns}"), rows),
        file("skill_effects.csv", &format!("{keys},skill,{EFFECTS}"), skills),
        file("student_effects.csv", &format!("{keys},student,{EFFECTS}"), students),
    ]
}

impl Fit {
    /// `fits.csv`, `skill_effects.csv` and `student_effects.csv`.
    pub fn csv_files(&self) -> Vec<CsvFile> {
        fit_files("level", [(&self.level, self)].into_iter()).into()
    }
}

impl Study {
    /// The files that `docs/study.md` lists: always all of them, so that they replace those of an earlier run.
    pub fn csv_files(&self) -> Vec<CsvFile> {
        let fits = self.each(|group| &group.fits).map(|(key, fit)| ((key, &fit.level), fit));
        fit_files("group_by,group,level", fits).into_iter().chain(self.top_down()).chain(self.bottom_up()).collect()
    }

    /// The groups' rows of one kind, each with its group's column and name.
    fn each<'a, T: 'a>(&'a self, rows: fn(&Group) -> &Vec<T>) -> impl Iterator<Item = ([&'a str; 2], &'a T)> + Clone {
        self.groups.iter().flat_map(move |group| rows(group).iter().map(|row| ([&*group.column, &*group.name], row)))
    }

    fn top_down(&self) -> [CsvFile; 4] {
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
            file("forecasts.csv", "group_by,group,model,student,score,forecast,difference", forecasts),
            file("errors.csv", "group_by,group,model,students,mad,md,percent_error", errors),
            file("t_tests.csv", "group_by,group,first,second,difference,low,high,t,df,p", tests),
            file("group_levels.csv", "group_by,group,students,by_exam_error,by_predictive_fit", grains),
        ]
    }

    fn bottom_up(&self) -> [CsvFile; 4] {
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
            file("student_levels.csv", "student,responses,by_exam_error,by_predictive_fit,probability", students),
            file("agreement.csv", "observed,by_chance,kappa", agreement),
            file("trees.csv", "criterion,nodes,accuracy,majority_rate", trees),
            file("tree_nodes.csv", "criterion,depth,condition,leaf,level,students,errors", nodes),
        ]
    }
}
