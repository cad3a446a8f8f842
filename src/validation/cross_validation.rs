//! How well one model predicts students whom it has not learned from.

use serde::Serialize;

use super::trial::Design;
use crate::{
    engine::{Engine, Options, PredictedRow, Predictions},
    evaluation::{Accuracy, GroupTallies, Scores},
    types::{Outcome, Result, Summary, Table, TableBuilder, in_parallel, progress},
};

#[derive(Serialize)]
pub(crate) struct CrossValidation {
    pub students: usize,
    pub responses: u64,
    pub levels: Vec<String>,
    pub learn_from_test: bool,
    /// Over all the folds' predictions together.
    #[serde(flatten)]
    pub accuracy: Accuracy,
    pub folds: Vec<FoldScores>,
    #[serde(skip)]
    pub summary: Summary,
    #[serde(skip)]
    pub predictions: Predictions,
}

#[derive(Serialize)]
pub(crate) struct FoldScores {
    pub fold: String,
    pub students: usize,
    pub responses: u64,
    pub log_loss: Option<f64>,
    pub auc: Option<f64>,
    pub rmse: Option<f64>,
}

impl CrossValidation {
    pub fn run(design: &Design, options: Options, keeps_predictions: bool) -> Result<Self> {
        // Levels that come from the responses' own tags are settled first, so that every fold has the same.
        let whole = Engine::in_memory(&options)?;
        whole.adopt_levels_of(&design.logs)?;
        let (options, folds) =
            (Options { levels: whole.levels(), ..options }, Vec::from_iter(0..design.folds.names.len()));
        let trial = |&fold: &usize| {
            let mut trial = design.trial(fold, &options, |_, _| {})?;
            if !keeps_predictions {
                trial.predictions = Predictions::default();
            }
            Ok(trial)
        };
        let trials = progress::stage("cross-validating", design.rows_of_all_folds(), || in_parallel(&folds, trial))?;
        let (mut tallies, mut predictions) = (GroupTallies::default(), Predictions::default());
        let (mut folds, mut summaries) = (Vec::new(), Vec::new());
        for (fold, trial) in trials.into_iter().enumerate() {
            let Scores { responses, log_loss, auc, rmse, .. } = trial.tallies.jackknife().all;
            let [log_loss, rmse] = [log_loss, rmse].map(|score| (responses > 0).then_some(score));
            let (fold, students) = (design.folds.names[fold].clone(), design.folds.size(fold));
            folds.push(FoldScores { fold, students, responses, log_loss, auc, rmse });
            tallies.add(&trial.tallies);
            predictions.append(trial.predictions);
            summaries.push(trial.summary);
        }
        if keeps_predictions {
            predictions.align_with(&design.logs);
        }
        let scores = tallies.jackknife();
        Ok(Self {
            students: design.folds.tested(),
            responses: scores.all.responses,
            levels: options.levels,
            learn_from_test: design.learns_from_test,
            accuracy: scores.accuracy(),
            folds,
            summary: design.summary(summaries.into_iter()),
            predictions,
        })
    }

    pub fn keep_only_applied(&mut self) {
        self.predictions.rows.retain(|row| row.status == Outcome::Applied);
    }

    pub fn predictions_table<'a>(&'a self, design: &'a Design) -> TableBuilder<'a, PredictedRow> {
        let places: Vec<_> = design.logs.iter().map(|log| design.folds.of_students(log)).collect();
        self.predictions.table(&design.logs).with("fold", move |row| {
            let student = design.logs[row.log as usize].batch.rows[row.index? as usize].student;
            places[row.log as usize][student].map(|(_, fold)| &design.folds.names[fold])
        })
    }

    pub fn folds_table(&self) -> Table<'_> {
        Table::of(&self.folds)
            .with("fold", |row| &row.fold)
            .with("students", |row| row.students)
            .with("responses", |row| row.responses)
            .with("log_loss", |row| row.log_loss)
            .with("auc", |row| row.auc)
            .with("rmse", |row| row.rmse)
            .build()
    }
}
