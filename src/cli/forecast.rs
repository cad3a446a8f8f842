//! `grainwise forecast`

use std::{io::Write, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    advice::ClassArg,
    context::{Context, StateArg},
    job::Operation,
    print,
};
use crate::{
    engine::Engine,
    model::Forecast,
    types::{ExamItem, Result, Sheet, Time, Unreadable},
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

#[derive(Serialize, Deserialize)]
pub(super) struct ForecastRequest {
    students: Option<Vec<String>>,
    exam: Vec<ExamItem>,
    at: Option<Time>,
}

#[derive(Serialize)]
struct Named<'a> {
    student: &'a str,
    #[serde(flatten)]
    forecast: &'a Forecast,
}

impl ForecastArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let exam = context.reader(&self.class.input)?.read_exam(&self.exam)?;
        let request = ForecastRequest { students: self.class.students(context)?, exam, at: self.at };
        let mut answer = Vec::new();
        context.act(&self.state, Operation::Forecast(request), &mut answer)?;
        let forecasts: Vec<(&str, Forecast)> = postcard::from_bytes(&answer)
            .map_err(|cause| Unreadable::OtherRelease.error(format!("the daemon is of another release ({cause})")))?;
        if let Some((_, Forecast { unknown_items: unknown @ 1.., .. })) = forecasts.first() {
            log::warn!(
                "{}: {unknown} items are not known and have no known tag, so they are forecast from ability alone",
                self.exam.display()
            );
        }
        if context.json {
            let named: Vec<_> = forecasts.iter().map(|(student, forecast)| Named { student, forecast }).collect();
            return print::json(out, &named);
        }
        let mut sheet = Sheet::default();
        sheet.texts(["student", "expected", "low", "high"]).end();
        for (student, Forecast { expected, low, high, .. }) in &forecasts {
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

impl ForecastRequest {
    /// The command prints the answer itself, so that its warning reaches the user and not the daemon's log.
    pub fn run(self, engine: &Engine, out: &mut dyn Write) -> Result<()> {
        let students = self.students.unwrap_or_else(|| engine.students());
        let forecasts: Vec<_> = students.iter().zip(engine.forecast(&students, &self.exam, self.at)?).collect();
        postcard::to_io(&forecasts, out).map(drop).map_err(|cause| print::failed(std::io::Error::other(cause)))
    }
}
