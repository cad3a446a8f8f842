//! `grainwise forecast`

use std::{io::Write, path::PathBuf};

use super::{
    advice::ClassArg,
    context::{Context, StateArg},
    print,
};
use crate::{
    api::{GetForecast, forecast_table, warn_of_unknown_items},
    types::{Result, TextWriter, Time},
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  grainwise forecast --state state --exam exam.csv > forecasts.csv
  grainwise forecast --state state --exam exam.csv --student s001 --at 2025-05-20")]
pub(super) struct ForecastArgs {
    #[command(flatten)]
    state: StateArg,
    /// The exam, in the form of a skills table, with optional `points`; known items need no tags
    #[arg(long, value_name = "FILE")]
    exam: PathBuf,
    /// The exam's date [default: each student's last response]
    #[arg(long, value_name = "DATE")]
    at: Option<Time>,
    #[command(flatten)]
    class: ClassArg,
}

impl ForecastArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let exam = context.reader(&self.class.input)?.read_exam(&self.exam)?;
        let request = GetForecast { scope: self.class.scope(context, None, self.at)?, exam };
        let forecasts = context.connect(&self.state)?.ask(request)?;
        warn_of_unknown_items(&self.exam.to_string_lossy(), &forecasts);
        if context.json {
            return print::json(out, &forecasts);
        }
        forecast_table(&forecasts).write_to(&mut TextWriter::csv(out))
    }
}
