//! What `fit` and `study` share: where their responses come from, and where their results go.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    context::{Context, StateArg},
    job::Operation,
    print,
    replay::{read_logs, refuse_bad_rows, tell_of_exceptions},
    setup::SetupArgs,
};
use crate::{
    config::{InputSettings, ModelSettings},
    engine::{Engine, ReplayOptions},
    source,
    study::{CsvFile, Rules, TextTable},
    types::{Error, Invalid, Log, Result, Time, Unreadable},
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

    /// Runs an action that answers with [`Results::send`].
    pub fn ask_state(&self, context: &Context, action: Operation) -> Result<Results> {
        if context.state(&self.state).is_none() {
            return Err(Invalid::Argument.error("name the logs to read, or a state directory with --state DIR"));
        }
        if self.setup.skills.is_some() || !self.setup.levels.is_empty() || self.setup.preset.is_some() {
            return Err(Invalid::Argument.error("a state has its own skills, levels and preset; leave those flags out"));
        }
        let mut bytes = Vec::new();
        context.act(&self.state, action, &mut bytes)?;
        postcard::from_bytes(&bytes)
            .map_err(|cause| Unreadable::OtherRelease.error(format!("the daemon is of another release ({cause})")))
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

#[derive(clap::Args, Clone, Copy, Serialize, Deserialize)]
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

impl RuleArgs {
    /// The flags, or else the model's settings.
    pub fn over(self, settings: &ModelSettings) -> Rules {
        Rules {
            year_start: self.year_start.or(settings.year_start),
            scaffold_compensation: self.scaffold_compensation.unwrap_or(settings.compensates_scaffolds()),
            credit_blame: self.credit_blame.unwrap_or(settings.blames_weakest_skill()),
        }
    }
}

/// What a command prints and the files that it writes. A daemon sends them back, since it may not see the folder.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Results {
    pub printed: Vec<u8>,
    pub files: Vec<(String, Vec<u8>)>,
}

impl Results {
    pub fn add_csv(&mut self, files: Vec<CsvFile>) {
        self.files.extend(files.into_iter().map(|file| (file.name.into(), file.bytes)));
    }

    pub fn send(&self, out: &mut dyn Write) -> Result<()> {
        postcard::to_io(self, out).map(drop).map_err(|cause| print::failed(std::io::Error::other(cause)))
    }

    pub fn deliver(&self, folder: Option<&Path>, out: &mut dyn Write) -> Result<()> {
        if let Some(folder) = folder {
            fs::create_dir_all(folder).map_err(Error::io("make", folder))?;
            for (name, bytes) in &self.files {
                fs::write(folder.join(name), bytes).map_err(Error::io("write", &folder.join(name)))?;
            }
            log::info!("wrote {} files in {}", self.files.len(), folder.display());
        }
        out.write_all(&self.printed).map_err(print::failed)
    }
}

pub(super) fn print_heading(out: &mut dyn Write, title: &str, caption: &str) -> Result<()> {
    print::line(out, "")?;
    print::line(out, format!("{title}. {caption}").trim_end())
}

pub(super) fn print_tables(out: &mut dyn Write, tables: &[TextTable]) -> Result<()> {
    tables.iter().try_for_each(|table| {
        print_heading(out, &table.title, &table.caption)?;
        print::table(out, &table.columns.iter().map(String::as_str).collect::<Vec<_>>(), &table.rows)
    })
}
