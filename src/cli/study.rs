//! `grainwise study`

use std::{io::Write, path::PathBuf};

use super::{
    analysis::{RuleArgs, SourceArgs, deliver},
    connection::Connection,
    context::Context,
};
use crate::{
    api::{RunStudy, Wanted, replay_for_analysis},
    study::StudyOptions,
    types::{Result, Time},
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  grainwise study events.csv --skills skills.csv --out results
  grainwise study events.csv --skills skills.csv --students students.csv --exam exam.csv --at 2025-05-30 \\
      --group-by school --group-by score --out results
  grainwise study --state state --students students.csv --group-by score=20,30 --attributes gender,score --out results")]
pub(super) struct StudyArgs {
    /// The students table: `student`, optionally `score`, and any attributes
    #[arg(long, value_name = "FILE")]
    students: Option<PathBuf>,
    /// The exam's items, in the form of the skills table, with optional `points`
    #[arg(long, value_name = "FILE")]
    exam: Option<PathBuf>,
    /// The exam's date [default: that of the last response]
    #[arg(long, value_name = "DATE")]
    at: Option<Time>,
    /// Also fit each group of this column: `school`, `score` for thirds, or `score=20,30` for bands; repeatable
    #[arg(long, value_name = "COLUMN")]
    group_by: Vec<String>,
    /// The columns that the trees may use [default: all but `score`]
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    attributes: Vec<String>,
    /// Leave out students with fewer days of use [default: 6, if anybody has that many]
    #[arg(long, value_name = "DAYS")]
    min_days: Option<usize>,
    /// Write the CSV files and report.html in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    rules: RuleArgs,
    #[command(flatten)]
    source: SourceArgs,
}

impl StudyArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let reader = context.reader(&self.source.setup.input)?;
        let options = StudyOptions {
            students: self.students.map(|path| reader.read_students(&path)).transpose()?,
            exam: self.exam.map(|path| reader.read_exam(&path)).transpose()?,
            at: self.at,
            min_days: self.min_days,
            group_by: self.group_by,
            attributes: self.attributes,
            ..StudyOptions::default()
        };
        let state = if self.source.files.is_empty() {
            self.source.connect(context)?
        } else {
            let (engine, logs) = self.source.read(context)?;
            replay_for_analysis(&engine, logs)?;
            Connection::Local(engine)
        };
        let wanted = Wanted { json: context.json, files: self.out.is_some() };
        let results = state.ask(RunStudy { options: Box::new(options), rules: self.rules.into(), wanted })?;
        deliver(&results, self.out.as_deref(), out)
    }
}
