//! `grainwise study`

use std::{io::Write, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    analysis::{Results, RuleArgs, SourceArgs, print_heading, print_tables, replay},
    context::Context,
    job::Operation,
    print,
};
use crate::{
    config::{ModelSettings, Preset},
    engine::Engine,
    report,
    study::{Study, StudyOptions},
    types::{Result, Time},
};

/// The most lines of a tree on the terminal.
const TREE_LINES: usize = 60;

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
        let request = StudyRequest { options, rules: self.rules, wants_files: self.out.is_some() };
        let results = if self.source.files.is_empty() {
            self.source.ask_state(context, Operation::Study(Box::new(request)))?
        } else {
            let (engine, logs) = self.source.read(context)?;
            replay(&engine, logs)?;
            request.run(&engine, context.json)?
        };
        results.deliver(self.out.as_deref(), out)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct StudyRequest {
    options: StudyOptions,
    rules: RuleArgs,
    wants_files: bool,
}

impl StudyRequest {
    pub fn run(self, engine: &Engine, json: bool) -> Result<Results> {
        let rules = self.rules.over(&ModelSettings { preset: Preset::Paper, ..engine.settings().model });
        let study = Study::run(engine, &StudyOptions { rules, ..self.options })?;
        let mut results = Results::default();
        print::either(&mut results.printed, json, &study, print_study)?;
        if self.wants_files {
            results.add_csv(study.csv_files());
            results.files.push(("report.html".into(), report::study_page(&study)?.into()));
        }
        Ok(results)
    }
}

fn print_study(out: &mut dyn Write, study: &Study) -> Result<()> {
    [study.headline()].into_iter().chain(study.cautions()).try_for_each(|line| print::line(out, line))?;
    print_tables(out, &study.tables())?;
    for tree in &study.trees {
        print_heading(out, &tree.title(), &tree.caption())?;
        print::line(out, "")?;
        let mut lines = tree.tree.lines();
        lines.by_ref().take(TREE_LINES).try_for_each(|line| print::line(out, format_args!("  {line}")))?;
        if let more @ 1.. = lines.count() {
            print::line(out, format_args!("  and {more} more lines; tree_nodes.csv has them all"))?;
        }
    }
    Ok(())
}
