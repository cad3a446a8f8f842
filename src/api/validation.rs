//! Cross-validating logs, and comparing models on them.

use super::{
    logs::{read_logs, tell_what_counts},
    setup::Choices,
    text::{self, figure, with_margin},
};
use crate::{
    config::InputSettings,
    evaluation::Accuracy,
    input::{Document, Reader},
    types::{Result, on_one_line},
    validation::{Comparison, CrossValidation, Design, FoldScores, Folds, ModelScores, Rival},
};

pub(crate) enum FoldChoice {
    Count(usize),
    /// A students table with a column `fold`.
    Table(Document),
}

impl FoldChoice {
    pub const USUAL_COUNT: usize = 5;
}

pub(crate) struct Validate<'a> {
    pub choices: Choices<'a>,
    pub logs: Vec<Document>,
    pub skip_bad_rows: bool,
    pub folds: FoldChoice,
    pub seed: u64,
    pub learn_from_test: bool,
}

impl Validate<'_> {
    pub fn cross_validate(self, keeps_predictions: bool) -> Result<(CrossValidation, Design)> {
        let setup = self.choices.prepare(None)?;
        let design = self.design(&setup.reader)?;
        setup.check_levels(&design.logs)?;
        let results = CrossValidation::run(&design, setup.options, keeps_predictions)?;
        tell_what_counts(&results.summary, &design.logs);
        Ok((results, design))
    }

    /// The rivals are the columns of the skills table and of the logs' tags, and each of these named `tables`.
    pub fn compare(self, tables: Vec<(String, Document)>) -> Result<Comparison> {
        let mut reader = self.choices.reader(InputSettings::default(), &[])?;
        let of_table = |(name, table)| {
            let whole = Reader::new(&reader.settings, &[], reader.now).skills_in(&table)?;
            Ok(Rival::of_table(name, whole))
        };
        let mut rivals = tables.into_iter().map(of_table).collect::<Result<Vec<_>>>()?;
        reader.expects_rivals = true;
        let (mut options, design) = (self.choices.options_under(&reader)?, self.design(&reader)?);
        rivals.extend(Rival::of_columns(options.skills.take().as_ref(), &design.logs, &options.levels)?);
        let comparison = Comparison::run(&design, rivals, &options)?;
        tell_what_counts(&comparison.summary, &design.logs);
        Ok(comparison)
    }

    fn design(&self, reader: &Reader) -> Result<Design> {
        let logs = read_logs(reader, &self.logs, self.skip_bad_rows)?;
        let folds = match &self.folds {
            FoldChoice::Count(count) => Folds::dealt(&logs, *count, self.seed)?,
            FoldChoice::Table(table) => Folds::given(&logs, &reader.students_in(table)?)?,
        };
        Ok(Design { logs, folds, learns_from_test: self.learn_from_test })
    }
}

fn method(students: usize, responses: u64, folds: usize, learn_from_test: bool) -> String {
    let learning =
        if learn_from_test { "went on being learned from them" } else { "were learned from the others alone" };
    format!(
        "{responses} responses of {students} students, held out in {folds} folds; items and skills {learning}.\n\
         Each response was predicted before it was learned. Margins are 95%, over students.\n"
    )
}

/// Log loss, AUC and RMSE.
fn cells(accuracy: &Accuracy) -> [String; 3] {
    let Accuracy { log_loss, log_loss_interval, auc, auc_interval, rmse, rmse_interval, .. } = *accuracy;
    [(Some(log_loss), log_loss_interval), (auc, auc_interval), (Some(rmse), rmse_interval)]
        .map(|(score, interval)| with_margin(figure(score, 4), interval))
}

impl CrossValidation {
    pub fn text(&self) -> String {
        let row = |FoldScores { fold, students, responses, log_loss, auc, rmse }: &FoldScores| {
            let scores = [log_loss, auc, rmse].map(|score| figure(*score, 4));
            [[fold.clone(), students.to_string(), responses.to_string()], scores].concat()
        };
        let all =
            [["all".into(), self.students.to_string(), self.responses.to_string()], cells(&self.accuracy)].concat();
        let header = ["fold", "students", "responses", "log loss", "AUC", "RMSE"];
        method(self.students, self.responses, self.folds.len(), self.learn_from_test)
            + &text::table(&header, self.folds.iter().map(row).chain([all]))
    }
}

impl Comparison {
    pub fn text(&self) -> String {
        let row = |scores: &ModelScores| {
            let difference = |difference: Option<f64>, interval| match difference.filter(|_| scores.model != self.best)
            {
                Some(difference) => with_margin(format!("{difference:+.4}"), interval),
                None => String::new(),
            };
            let [log_loss, auc, _] = cells(&scores.accuracy);
            [
                scores.model.clone(),
                scores.untagged.to_string(),
                log_loss,
                difference(scores.log_loss_difference, scores.log_loss_difference_interval),
                auc,
                difference(scores.auc_difference, scores.auc_difference_interval),
            ]
        };
        let verdict = match &self.tied[..] {
            [] => format!("{} predicts best, and reliably better than each of the others.", self.best),
            tied => format!("{} predicts best, but not reliably better than {}.", self.best, tied.join(" or ")),
        };
        let header = ["model", "untagged", "log loss", "less the best's", "AUC", "less the best's"];
        format!(
            "{}\nEach model ran by itself; `overall` has no skills.\n{}{}",
            on_one_line(&verdict),
            method(self.students, self.responses, self.folds, self.learn_from_test),
            text::table(&header, self.models.iter().map(row))
        )
    }
}
