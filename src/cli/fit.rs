//! `grainwise fit`

use std::{io::Write, path::PathBuf};

use super::{
    analysis::{RuleArgs, SourceArgs, deliver},
    context::Context,
};
use crate::{
    api::{Analysis, RunFit, Wanted, responses_of},
    types::Result,
};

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
        let wanted = Wanted { json: context.json, files: self.out.is_some() };
        let request = RunFit { level: self.level, rules: self.rules.into(), wanted };
        let results = if self.source.files.is_empty() {
            self.source.connect(context)?.ask(request)?
        } else {
            let (engine, logs) = self.source.read(context)?;
            let settings = engine.settings().model;
            Analysis::of_fit(&request.fit(responses_of(&engine, logs)?, &settings)?, wanted)
        };
        deliver(&results, self.out.as_deref(), out)
    }
}
