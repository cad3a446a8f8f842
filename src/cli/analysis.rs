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
    setup::SetupArgs,
};
use crate::{
    api::{Analysis, RuleChoices, read_logs},
    config::InputSettings,
    engine::Engine,
    input::Document,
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
        let (options, reader) = self.setup.options(context, InputSettings::default())?;
        let logs = read_logs(&reader, &Document::under(&self.files)?, self.skip_bad_rows)?;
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
    out.write_all(analysis.text().as_bytes()).map_err(print::failed)
}
