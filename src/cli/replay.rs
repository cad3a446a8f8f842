//! `grainwise replay`

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::{
    context::{Context, StateArg},
    evaluation::print_evaluation,
    print,
    setup::{ParameterArgs, SetupArgs},
};
use crate::{
    engine::{Change, ChangeKind, Cursor, Engine, LevelStatus, Replay, ReplayOptions, Status},
    evaluation::EvaluationReport,
    input::Reader,
    source,
    types::{BadRow, Error, Invalid, Log, Result, Summary},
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
    /// Write each response's predictions, made before its outcome was learned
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
        self.check_predictions_path(files.iter().map(PathBuf::as_path).chain(self.setup.skills_path(context)))?;
        let mut setup = self.setup.prepare(context, context.state(&self.state), &self.parameters)?;
        let logs = read_logs(&setup.reader, &files)?;
        refuse_bad_rows(&logs, self.skip_bad_rows)?;
        setup.check_levels(&logs)?;
        setup.options.input = setup.options.input.map(|input| input.lasting(&setup.input_before));

        // A refusal must leave the state's settings as they are, too.
        if let Some(engine) = setup.existing.as_ref().filter(|_| setup.changes_more_than_responses()) {
            engine.rehearse(&logs)?;
        }
        let create = |path: &PathBuf| File::create(path).map_err(Error::io("create", path));
        let mut predictions = self.predictions.as_ref().map(create).transpose()?;
        let engine = setup.start()?;
        let bar = progress_bar(
            logs.iter().map(|log| log.len() as u64).sum(),
            "learning {human_pos}/{human_len} {per_sec:>0}",
        );
        let options = ReplayOptions {
            skip_bad_rows: self.skip_bad_rows,
            predictions: predictions.as_mut().map(|file| file as &mut dyn Write),
            progress: Some(&|rows| bar.inc(rows)),
        };
        let replay = engine.replay(logs, options)?;
        engine.checkpoint()?;
        drop(bar);
        tell_of_exceptions(&replay.summary, &replay.rejected);
        let report = Report::new(&replay, &engine.status());
        print::either(out, context.json, &report, |out, report| {
            report.print(out, &last_switches(&engine, replay.switches)?)
        })?;
        // All is stored, and freeing every student one by one would only delay the exit.
        std::mem::forget(engine);
        Ok(())
    }

    fn check_predictions_path<'a>(&self, mut inputs: impl Iterator<Item = &'a Path>) -> Result<()> {
        let Some(output) = self.predictions.as_ref().and_then(|path| path.canonicalize().ok()) else { return Ok(()) };
        if inputs.any(|input| input.canonicalize().is_ok_and(|input| input == output)) {
            return Err(Invalid::path(&output)
                .error(format!("--predictions would overwrite the input {}; name another file", output.display())));
        }
        Ok(())
    }
}

/// Reads logs under a progress bar, saying what was recognised in each.
pub(super) fn read_logs(reader: &Reader, files: &[PathBuf]) -> Result<Vec<Log>> {
    let bytes = files.iter().filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum();
    let bar = progress_bar(bytes, "reading {bytes}/{total_bytes}");
    let advancing = bar.downgrade();
    let reader = reader.clone().with_progress(move |bytes| advancing.upgrade().iter().for_each(|bar| bar.inc(bytes)));
    let read = |file: &PathBuf| {
        let log = reader.read_log(file)?;
        bar.suspend(|| log::info!("{}: {}", log.name, log.recognised));
        Ok(log)
    };
    files.iter().map(read).collect()
}

pub(super) fn refuse_bad_rows(logs: &[Log], skip: bool) -> Result<()> {
    if !skip && logs.iter().any(|log| !log.rejected.is_empty()) {
        let listing = Error::BadRows(logs.iter().flat_map(|log| log.rejected.iter().cloned()).collect());
        return Err(Invalid::Argument
            .error(format!("{listing}\nnothing was applied; mend these rows, or pass --skip-bad-rows")));
    }
    Ok(())
}

/// It shows only on a terminal, and leaves nothing behind.
fn progress_bar(length: u64, label: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(&format!("{{bar:30}} {label}, {{eta}} left")).expect("the template is fixed");
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}

pub(super) fn tell_of_exceptions(summary: &Summary, rejected: &[BadRow]) {
    summary.skipped.iter().for_each(|(reason, rows)| log::info!("skipped {rows}: {reason}"));
    for rows in [rejected, &summary.conflicts].into_iter().filter(|rows| !rows.is_empty()) {
        Error::BadRows(rows.to_vec()).to_string().lines().for_each(|line| log::warn!("{line}"));
    }
    if summary.untagged > 0 {
        log::warn!("{} responses are to items with no tags, and count at `overall` alone", summary.untagged);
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

#[derive(Serialize)]
struct Report<'a> {
    applied: u64,
    duplicates: u64,
    skipped: u64,
    /// Bad rows and conflicts together.
    rejected: usize,
    conflicts: usize,
    voided: u64,
    untagged: u64,
    students: u64,
    switches: u64,
    log_loss: Option<f64>,
    auc: Option<f64>,
    levels: Vec<LevelReport>,
    skipped_by_reason: &'a std::collections::BTreeMap<String, u64>,
    evaluation: Option<&'a EvaluationReport>,
}

#[derive(Serialize)]
struct LevelReport {
    name: String,
    log_loss: Option<f64>,
    students: u64,
    nodes: u64,
}

impl<'a> Report<'a> {
    fn new(replay: &'a Replay, status: &Status) -> Self {
        let summary = &replay.summary;
        let evaluation = (summary.applied > 0).then_some(&replay.evaluation);
        let level = |(depth, level): (usize, &LevelStatus)| LevelReport {
            name: level.name.clone(),
            log_loss: evaluation.and_then(|evaluation| evaluation.fixed.get(depth)).map(|fixed| fixed.scores.log_loss),
            students: level.students,
            nodes: level.nodes,
        };
        Self {
            applied: summary.applied,
            duplicates: summary.duplicates,
            skipped: summary.skipped.values().sum(),
            rejected: replay.rejected.len() + summary.conflicts.len(),
            conflicts: summary.conflicts.len(),
            voided: summary.voided,
            untagged: summary.untagged,
            students: status.students,
            switches: replay.switches,
            log_loss: evaluation.map(|evaluation| evaluation.blend.scores.log_loss),
            auc: evaluation.and_then(|evaluation| evaluation.blend.scores.auc),
            levels: status.levels.iter().enumerate().map(level).collect(),
            skipped_by_reason: &summary.skipped,
            evaluation,
        }
    }

    fn print(&self, out: &mut dyn Write, last_switches: &[Change]) -> Result<()> {
        let Self { applied, duplicates, skipped, rejected, students, switches, .. } = self;
        print::line(
            out,
            format_args!("{applied} applied, {duplicates} duplicates, {skipped} skipped, {rejected} rejected"),
        )?;
        print::line(out, format_args!("{students} students, {switches} switches"))?;
        let row = |level: &LevelReport| [level.name.clone(), level.nodes.to_string(), level.students.to_string()];
        print::table(out, &["level", "nodes", "students"], self.levels.iter().map(row))?;
        if !last_switches.is_empty() {
            print::line(out, "")?;
            print::line(out, "The last switches:")?;
            last_switches.iter().try_for_each(|switch| print::line(out, format_args!("  {switch}")))?;
        }
        self.evaluation.map_or(Ok(()), |evaluation| print_evaluation(out, evaluation))
    }
}
