//! `grainwise forecast`

use std::{io::Write, path::PathBuf};

use super::{
    advice::ClassArg,
    context::{Context, StateArg},
    print,
};
use crate::{
    api::{Forecasted, GetForecast},
    model::Forecast,
    types::{Result, Sheet, Time},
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
        if let Some(unknown @ 1..) = forecasts.first().map(|first| first.forecast.unknown_items) {
            log::warn!(
                "{}: {unknown} items are not known and have no known tag, so they are forecast from ability alone",
                self.exam.display()
            );
        }
        if context.json {
            return print::json(out, &forecasts);
        }
        let mut sheet = Sheet::default();
        sheet.texts(["student", "expected", "low", "high"]).end();
        for Forecasted { student, forecast: Forecast { expected, low, high, .. } } in &forecasts {
            sheet.text(student);
            for points in [expected, low, high] {
                sheet.value(format_args!("{points:.6}"));
            }
            sheet.end();
            sheet.drain_if_full(out)?;
        }
        sheet.drain(out)
    }
}
