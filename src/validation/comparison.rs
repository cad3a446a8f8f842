//! Which of several models of the skills predicts best, and whether that could be chance.

use serde::Serialize;

use super::{rivals::Rival, trial::Design};
use crate::{
    engine::Options,
    evaluation::{Accuracy, Estimate, GroupTallies, Jackknife},
    types::{Invalid, Result, Summary, Table, TableBuilder, in_parallel, progress, shown},
};

#[derive(Serialize)]
pub(crate) struct Comparison {
    /// The model with the lowest log loss, and the others that it does not reliably beat.
    pub best: String,
    pub tied: Vec<String>,
    pub students: usize,
    pub responses: u64,
    pub folds: usize,
    pub learn_from_test: bool,
    /// From the best.
    pub models: Vec<ModelScores>,
    #[serde(skip)]
    pub summary: Summary,
}

#[derive(Serialize)]
pub(crate) struct ModelScores {
    pub model: String,
    /// The responses to items that it gives no skill.
    pub untagged: u64,
    #[serde(flatten)]
    pub accuracy: Accuracy,
    /// Its score less the best model's, on the same students.
    pub log_loss_difference: Option<f64>,
    pub log_loss_difference_interval: Option<[f64; 2]>,
    pub auc_difference: Option<f64>,
    pub auc_difference_interval: Option<[f64; 2]>,
}

impl Comparison {
    /// Of the `options`, the skills and the levels are each rival's own.
    pub fn run(design: &Design, mut rivals: Vec<Rival>, options: &Options) -> Result<Self> {
        if rivals.is_empty() {
            return Err(Invalid::SkillsTable
                .error("there are no skills to compare; give --skills, with a column for each model"));
        }
        rivals.push(Rival::without_skills());
        rivals.sort_by(|one, other| one.name.cmp(&other.name));
        if let Some([twin, _]) = rivals.array_windows().find(|[one, other]| one.name == other.name) {
            return Err(Invalid::Argument.error(format!("two models are called {}; rename one", shown(&twin.name))));
        }
        let folds = design.folds.names.len();
        let jobs: Vec<_> = rivals.iter().flat_map(|rival| (0..folds).map(move |fold| (rival, fold))).collect();
        let trial = |&(rival, fold): &(&Rival, usize)| {
            let options = Options { skills: rival.table.clone(), levels: rival.levels.clone(), ..options.clone() };
            design
                .trial(fold, &options, |log, batch| rival.retag(log, batch))
                .map(|trial| (trial.tallies, trial.summary))
        };
        let rows = design.rows_of_all_folds() * rivals.len() as u64;
        let trials = progress::stage("comparing", rows, || in_parallel(&jobs, trial))?;
        let pooled = |(rival, trials): (Rival, &[(GroupTallies, Summary)])| {
            let mut tallies = GroupTallies::default();
            trials.iter().for_each(|(own, _)| tallies.add(own));
            (rival.name, tallies.jackknife(), design.summary(trials.iter().map(|(_, summary)| summary.clone())))
        };
        let mut scored: Vec<_> = rivals.into_iter().zip(trials.chunks(folds)).map(pooled).collect();
        scored.sort_by(|(_, one, _), (_, other, _)| one.all.log_loss.total_cmp(&other.all.log_loss));
        let (best, best_scores, summary) = &scored[0];
        let models: Vec<_> = scored
            .iter()
            .map(|(name, scores, summary)| ModelScores::new(name, scores, best_scores, summary.untagged))
            .collect();
        let is_tied = |model: &&ModelScores| model.log_loss_difference_interval.is_none_or(|[low, _]| low <= 0.0);
        Ok(Self {
            best: best.clone(),
            tied: models[1..].iter().filter(is_tied).map(|model| model.model.clone()).collect(),
            students: design.folds.tested(),
            responses: best_scores.all.responses,
            folds,
            learn_from_test: design.learns_from_test,
            models,
            summary: Summary { untagged: 0, ..summary.clone() },
        })
    }

    pub fn models_table(&self) -> Table<'_> {
        let table = Table::of(&self.models).with("model", |row| &row.model).with("untagged", |row| row.untagged);
        let table = estimate(table, "log_loss", |row| (Some(row.accuracy.log_loss), row.accuracy.log_loss_interval));
        let table =
            estimate(table, "log_loss_difference", |row| (row.log_loss_difference, row.log_loss_difference_interval));
        let table = estimate(table, "auc", |row| (row.accuracy.auc, row.accuracy.auc_interval));
        let table = estimate(table, "auc_difference", |row| (row.auc_difference, row.auc_difference_interval));
        estimate(table, "rmse", |row| (Some(row.accuracy.rmse), row.accuracy.rmse_interval)).build()
    }
}

/// Adds a figure's column, and one for each end of its interval.
fn estimate<'a>(
    table: TableBuilder<'a, ModelScores>,
    name: &str,
    of: fn(&ModelScores) -> Estimate,
) -> TableBuilder<'a, ModelScores> {
    let ends = ["low", "high"].map(|end| format!("{name}_{end}"));
    table.with(name, move |row| of(row).0).with_each(ends, move |row, end| Some(of(row).1?[end]))
}

impl ModelScores {
    fn new(name: &str, scores: &Jackknife, best: &Jackknife, untagged: u64) -> Self {
        let (log_loss_difference, log_loss_difference_interval) =
            scores.difference(best, |scores| Some(scores.log_loss));
        let (auc_difference, auc_difference_interval) = scores.difference(best, |scores| scores.auc);
        Self {
            model: name.into(),
            untagged,
            accuracy: scores.accuracy(),
            log_loss_difference,
            log_loss_difference_interval,
            auc_difference,
            auc_difference_interval,
        }
    }
}
