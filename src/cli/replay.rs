//! `grainwise replay`

use std::{
    io::{self, Write},
    path::PathBuf,
};

use super::{
    context::{Context, StateArg},
    destination::Destination,
    evaluation::print_evaluation,
    print,
    setup::{ParameterArgs, SetupArgs},
};
use crate::{
    api::{LevelReport, ReplayReport, read_logs, tell_of_exceptions},
    engine::{Change, ChangeKind, Cursor, Engine, Keeping},
    input::Document,
    source,
    types::Result,
};

const SWITCHES_SHOWN: usize = 8;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  grainwise replay events.csv --skills skills.csv
  grainwise replay autumn.csv spring.csv.gz --skills skills.csv --state state --predictions predictions.csv
  grainwise replay export.csv --column student=pupil --json")]
pub(super) struct ReplayArgs {
    /// Logs or folders of them, applied in this order; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    state: StateArg,
    /// Write each response's predictions, made before its outcome was learned; - is standard output
    #[arg(long, value_name = "OUT.csv")]
    predictions: Option<PathBuf>,
    /// Pass over bad rows, instead of refusing their files
    #[arg(long)]
    skip_bad_rows: bool,
    #[command(flatten)]
    parameters: ParameterArgs,
    #[command(flatten)]
    setup: SetupArgs,
}

impl ReplayArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let files = source::expand(&self.files)?;
        let inputs = files.iter().map(PathBuf::as_path).chain(self.setup.skills_path(context));
        let destination = Destination::of_predictions(self.predictions.as_deref(), inputs)?;
        let mut setup = self.setup.prepare(context, context.state(&self.state), &self.parameters)?;
        let logs = read_logs(&setup.reader, &files.iter().map(Document::from).collect::<Vec<_>>(), self.skip_bad_rows)?;
        setup.check_levels(&logs)?;
        setup.forget_passing_input();

        // A refusal must leave the state's settings as they are, too.
        if let Some(engine) = setup.existing.as_ref().filter(|_| setup.changes_more_than_responses()) {
            engine.rehearse(&logs)?;
        }
        let (engine, (replay, _)) = destination.write(context.json, out, |predictions| {
            let engine = setup.start()?;
            let replay = engine.replay_keeping(&logs, None, predictions.map_or(Keeping::None, Keeping::Written))?;
            Ok((engine, replay))
        })?;
        engine.checkpoint()?;
        tell_of_exceptions(&replay.summary, &logs);
        let report = ReplayReport::new(&replay, &logs, &engine.status());
        print::either(destination.for_results(out, &mut io::stderr()), context.json, &report, |out, report| {
            print_report(out, report, &last_switches(&engine, replay.switches)?)
        })?;
        // All is stored, and freeing every student one by one would only delay the exit.
        std::mem::forget(engine);
        Ok(())
    }
}

/// The last few of this run's switches, from the end of the feed.
fn last_switches(engine: &Engine, made: u64) -> Result<Vec<Change>> {
    const PAGE: u64 = 500;
    const MOST_PAGES: usize = 40;
    let (head, shown, mut switches) = (engine.cursor(), SWITCHES_SHOWN.min(made as usize), Vec::new());
    for end in (1..=head.sequence).rev().step_by(PAGE as usize).take(MOST_PAGES) {
        if switches.len() >= shown {
            break;
        }
        let page = engine.changes(Cursor { sequence: end.saturating_sub(PAGE), ..head }, end.min(PAGE) as usize)?;
        switches
            .splice(..0, page.changes.into_iter().filter(|change| matches!(change.kind, ChangeKind::Switch { .. })));
    }
    Ok(switches.split_off(switches.len().saturating_sub(shown)))
}

fn print_report(out: &mut dyn Write, report: &ReplayReport, last_switches: &[Change]) -> Result<()> {
    let ReplayReport { applied, duplicates, skipped, rejected, students, switches, .. } = report;
    print::line(
        out,
        format_args!("{applied} applied, {duplicates} duplicates, {skipped} skipped, {rejected} rejected"),
    )?;
    print::line(out, format_args!("{students} students, {switches} switches"))?;
    let row = |level: &LevelReport| [level.name.clone(), level.nodes.to_string(), level.students.to_string()];
    print::table(out, &["level", "nodes", "students"], report.levels.iter().map(row))?;
    if !last_switches.is_empty() {
        print::line(out, "")?;
        print::line(out, "The last switches:")?;
        last_switches.iter().try_for_each(|switch| print::line(out, format_args!("  {switch}")))?;
    }
    report.evaluation.map_or(Ok(()), |evaluation| print_evaluation(out, evaluation))
}
