//! What `fit` and `study` share: where their responses come from, and where their results go.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use super::{
    connection::Connection,
    context::{Context, StateArg},
    print,
    replay::{read_logs, refuse_bad_rows, tell_of_exceptions},
    setup::SetupArgs,
};
use crate::{
    api::{Analysis, RuleChoices},
    config::InputSettings,
    engine::{Engine, ReplayOptions},
    source,
    types::{Error, Invalid, Log, Result, Time},
};

#[derive(clap::Args)]
pub(super) struct SourceArgs {
    /// Logs or folders of them; - is standard input. Without any, the responses of --state
    #[arg(value_name = "FILE", conflicts_with = "state")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    state: StateArg,
    /// Pass over bad rows, instead of refusing their files
    #[arg(long)]
    skip_bad_rows: bool,
    #[command(flatten)]
    pub setup: SetupArgs,
}

impl SourceArgs {
    /// An empty engine in memory, and the files' responses.
    pub fn read(&self, context: &Context) -> Result<(Engine, Vec<Log>)> {
        let (options, reader) = self.setup.options(context, InputSettings::default(), &[])?;
        let logs = read_logs(&reader, &source::expand(&self.files)?)?;
        refuse_bad_rows(&logs, self.skip_bad_rows)?;
        Ok((Engine::in_memory(&options)?, logs))
    }

    pub fn connect(&self, context: &Context) -> Result<Connection> {
        if context.state(&self.state).is_none() {
            return Err(Invalid::Argument.error("name the logs to read, or a state directory with --state DIR"));
        }
        if self.setup.skills.is_some() || !self.setup.levels.is_empty() || self.setup.preset.is_some() {
            return Err(Invalid::Argument.error("a state has its own skills, levels and preset; leave those flags out"));
        }
        context.connect(&self.state)
    }
}

/// Replays logs whose bad rows have been dealt with, saying what did not count.
pub(super) fn replay(engine: &Engine, logs: Vec<Log>) -> Result<()> {
    let replay = engine.replay(logs, ReplayOptions { skip_bad_rows: true, ..Default::default() })?;
    if replay.summary.duplicates > 0 {
        log::info!("{} responses are duplicates, and count once", replay.summary.duplicates);
    }
    tell_of_exceptions(&replay.summary, &replay.rejected);
    Ok(())
}

#[derive(clap::Args)]
pub(super) struct RuleArgs {
    /// Month zero [default: the 1 September before the first response]
    #[arg(long, value_name = "DATE")]
    year_start: Option<Time>,
    /// Count a right answer for the item's scaffolds too [default: on for `study`, off for `fit`]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    scaffold_compensation: Option<bool>,
    /// Count a wrong answer against the student's weakest skill alone [default: on for `study`, off for `fit`]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    credit_blame: Option<bool>,
}

impl From<RuleArgs> for RuleChoices {
    fn from(RuleArgs { year_start, scaffold_compensation, credit_blame }: RuleArgs) -> Self {
        Self { year_start, scaffold_compensation, credit_blame }
    }
}

/// Writes the files into `folder`, and prints the rest.
pub(super) fn deliver(analysis: &Analysis, folder: Option<&Path>, out: &mut dyn Write) -> Result<()> {
    const TREE_LINES: usize = 60;
    if let Some(folder) = folder {
        fs::create_dir_all(folder).map_err(Error::io("make", folder))?;
        for (name, contents) in &analysis.files {
            fs::write(folder.join(name), contents).map_err(Error::io("write", &folder.join(name)))?;
        }
        log::info!("wrote {} files in {}", analysis.files.len(), folder.display());
    }
    if let Some(json) = &analysis.json {
        return writeln!(out, "{json}").map_err(print::failed);
    }
    analysis.lines.iter().try_for_each(|line| print::line(out, line))?;
    for table in &analysis.tables {
        print_heading(out, &table.title, &table.caption)?;
        print::table(out, &table.columns.iter().map(String::as_str).collect::<Vec<_>>(), &table.rows)?;
    }
    for (title, caption, tree) in &analysis.trees {
        print_heading(out, title, caption)?;
        print::line(out, "")?;
        let mut lines = tree.iter();
        lines.by_ref().take(TREE_LINES).try_for_each(|line| print::line(out, format_args!("  {line}")))?;
        if let more @ 1.. = lines.count() {
            print::line(out, format_args!("  and {more} more lines; tree_nodes.csv has them all"))?;
        }
    }
    Ok(())
}

fn print_heading(out: &mut dyn Write, title: &str, caption: &str) -> Result<()> {
    print::line(out, "")?;
    print::line(out, format!("{title}. {caption}").trim_end())
}
