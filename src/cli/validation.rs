//! `grainwise cross-validate` and `compare`

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::{
    context::Context,
    destination::Destination,
    print,
    setup::{ParameterArgs, SetupArgs},
};
use crate::{
    api::{FoldChoice, Validate},
    input::Document,
    source,
    types::Result,
};

#[derive(clap::Args)]
struct ValidationArgs {
    /// Logs or folders of them, applied in this order; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How many folds to deal the students into, or a table of each `student`'s `fold`
    #[arg(long, value_name = "N|FILE", default_value_t = FoldChoice::USUAL_COUNT.to_string())]
    folds: String,
    /// The same seed deals the same folds
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Go on learning items and skills from the held-out students, as a daemon would
    #[arg(long)]
    learn_from_test: bool,
    /// Pass over bad rows, instead of refusing their files
    #[arg(long)]
    skip_bad_rows: bool,
    #[command(flatten)]
    setup: SetupArgs,
}

impl ValidationArgs {
    fn request<'a>(&'a self, context: &'a Context, logs: Vec<Document>) -> Validate<'a> {
        Validate {
            choices: self.setup.choices(context, &ParameterArgs::default()),
            logs,
            skip_bad_rows: self.skip_bad_rows,
            folds: self
                .folds
                .parse()
                .map_or_else(|_| FoldChoice::Table(Document::from(&self.folds)), FoldChoice::Count),
            seed: self.seed,
            learn_from_test: self.learn_from_test,
        }
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  grainwise cross-validate events.csv --skills skills.csv
  grainwise cross-validate events.csv --skills skills.csv --folds folds.csv --learn-from-test --predictions held-out.csv")]
pub(super) struct CrossValidateArgs {
    /// Write each held-out response's predictions and fold, in the files' order; - is standard output
    #[arg(long, value_name = "OUT.csv")]
    predictions: Option<PathBuf>,
    #[command(flatten)]
    validation: ValidationArgs,
}

impl CrossValidateArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let ValidationArgs { files, folds, setup, .. } = &self.validation;
        let files = source::expand(files)?;
        let inputs = files.iter().map(PathBuf::as_path).chain([Path::new(folds)]).chain(setup.skills_path(context));
        let destination = Destination::of_predictions(self.predictions.as_deref(), inputs)?;
        let request = self.validation.request(context, files.iter().map(Document::from).collect());
        let (mut results, design) = request.cross_validate(self.predictions.is_some())?;
        results.keep_only_applied();
        destination.write(context.json, out, |out| {
            out.map_or(Ok(()), |out| results.predictions_table(&design).build().write_to(out))
        })?;
        print::either(destination.for_results(out, &mut io::stderr()), context.json, &results, |out, results| {
            out.write_all(results.text().as_bytes()).map_err(print::failed)
        })
    }
}

#[derive(clap::Args)]
#[command(
    mut_arg("levels", |levels| levels.help("The columns to compare, of the skills table or the logs [default: all]")),
    after_help = "\
Examples:
  grainwise compare events.csv --skills models.csv
  grainwise compare datashop-export.txt --levels Default,Textbook
  grainwise compare events.csv --rival old-skills.csv --rival new-skills.csv"
)]
pub(super) struct CompareArgs {
    /// A skills table that is one model, with all its levels; repeatable
    #[arg(long = "rival", value_name = "FILE")]
    rivals: Vec<PathBuf>,
    #[command(flatten)]
    validation: ValidationArgs,
}

impl CompareArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let named = |path: &Path| (path.display().to_string(), path.into());
        let tables = self.rivals.iter().map(PathBuf::as_path).map(named).collect();
        let comparison = self.validation.request(context, Document::under(&self.validation.files)?).compare(tables)?;
        print::either(out, context.json, &comparison, |out, comparison| {
            out.write_all(comparison.text().as_bytes()).map_err(print::failed)
        })
    }
}
