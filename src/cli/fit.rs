//! `grainwise fit`

use std::{io::Write, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    analysis::{Results, RuleArgs, SourceArgs, print_tables, replay},
    context::Context,
    job::Operation,
    print,
    replay::tell_of_exceptions,
};
use crate::{
    config::ModelSettings,
    engine::{Engine, ResponseLog},
    study::{Fit, fit_history},
    types::{Log, Result, Summary},
};

const STUDENTS_SHOWN: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  grainwise fit events.csv --skills skills.csv --level strand
  grainwise fit events.csv --skills skills.csv --level skill --year-start 2024-09-01 --preset paper --out fitted
  grainwise fit --state state --level overall --json")]
pub(super) struct FitArgs {
    /// The level whose nodes get an intercept and a slope each [default: the finest]
    #[arg(long, value_name = "NAME")]
    level: Option<String>,
    /// Write the estimates as CSV files in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    rules: RuleArgs,
    #[command(flatten)]
    source: SourceArgs,
}

impl FitArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let request = FitRequest { level: self.level, rules: self.rules, wants_files: self.out.is_some() };
        let results = if self.source.files.is_empty() {
            self.source.ask_state(context, Operation::Fit(request))?
        } else {
            let (engine, logs) = self.source.read(context)?;
            let settings = engine.settings().model;
            request.fit(history_of(engine, logs)?, &settings, context.json)?
        };
        results.deliver(self.out.as_deref(), out)
    }
}

/// The fit needs the live model only to tell which responses count, and in a plain file they all do.
fn history_of(engine: Engine, mut logs: Vec<Log>) -> Result<ResponseLog> {
    match logs.pop_if(|log| log.voids.is_empty() && !log.batch.has_ids()) {
        Some(log) if logs.is_empty() => {
            tell_of_exceptions(&Summary { skipped: log.skipped, ..Summary::default() }, &log.rejected);
            engine.response_log_of(log.batch)
        }
        last => {
            logs.extend(last);
            replay(&engine, logs)?;
            engine.state_reader().response_log()
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct FitRequest {
    level: Option<String>,
    rules: RuleArgs,
    wants_files: bool,
}

impl FitRequest {
    pub fn run(&self, engine: &Engine, json: bool) -> Result<Results> {
        self.fit(engine.state_reader().response_log()?, &engine.settings().model, json)
    }

    fn fit(&self, history: ResponseLog, settings: &ModelSettings, json: bool) -> Result<Results> {
        let fit = fit_history(history, self.level.as_deref(), self.rules.over(settings))?;
        let mut results = Results::default();
        print::either(&mut results.printed, json, &fit, print_fit)?;
        if self.wants_files {
            results.add_csv(fit.csv_files());
        }
        Ok(results)
    }
}

fn print_fit(out: &mut dyn Write, fit: &Fit) -> Result<()> {
    print::line(out, format_args!("{} students, {} responses", fit.students.len(), fit.responses))?;
    fit.notes.iter().try_for_each(|note| print::line(out, note))?;
    print_tables(out, &fit.tables(STUDENTS_SHOWN))
}
