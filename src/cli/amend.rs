//! `grainwise pin`, `void`, `freeze`, `import-parameters` and `backup`

use std::{io::Write, path::PathBuf};

use serde_json::json;

use super::{
    context::{Context, StateArg},
    input::InputArgs,
    print,
};
use crate::{
    api::{Backup, ImportParameters, SetFrozen, SetPin, VoidResponse},
    model::Profile,
    types::{Error, Result},
};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  grainwise pin s001 strand --state state\n  grainwise pin s001 --release --state state"
)]
pub(super) struct PinArgs {
    /// The student
    student: String,
    /// The level to hold them at
    #[arg(required_unless_present = "release")]
    level: Option<String>,
    /// Let the evidence decide their level again
    #[arg(long, conflicts_with = "level")]
    release: bool,
    #[command(flatten)]
    state: StateArg,
}

impl PinArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let profile =
            context.connect_to_write(&self.state)?.ask(SetPin { student: self.student, level: self.level })?;
        print::either(out, context.json, &profile, |out, Profile { student, level, level_probability, reason, .. }| {
            print::line(out, format_args!("{student} is at {level} (p {level_probability:.2}): {reason}"))
        })
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  grainwise void s001 attempt-9041 --state state")]
pub(super) struct VoidArgs {
    /// The student
    student: String,
    /// The response's id
    id: String,
    #[command(flatten)]
    state: StateArg,
}

impl VoidArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let reply = context.connect_to_write(&self.state)?.ask(VoidResponse { student: self.student, id: self.id })?;
        let text = if reply.voided { "voided, and the student recomputed" } else { "it was void already" };
        print::either(out, context.json, &reply, |out, _| print::line(out, text))
    }
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  grainwise freeze --state state\n  grainwise freeze --release --state state")]
pub(super) struct FreezeArgs {
    /// Resume learning them
    #[arg(long)]
    release: bool,
    #[command(flatten)]
    state: StateArg,
}

impl FreezeArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        context.connect_to_write(&self.state)?.ask(SetFrozen(!self.release))?;
        let text = format!("item and skill parameters are {}", if self.release { "being learned" } else { "frozen" });
        print::either(out, context.json, &json!({"frozen": !self.release}), |out, _| print::line(out, text))
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  grainwise import-parameters parameters.csv --state state")]
pub(super) struct ImportArgs {
    /// What `export parameters` wrote
    file: PathBuf,
    #[command(flatten)]
    state: StateArg,
}

impl ImportArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let import = ImportParameters::read(&context.reader(&InputArgs::default())?, &self.file.into())?;
        let imported = context.connect_to_write(&self.state)?.ask(import)?;
        print::either(out, context.json, &imported, |out, imported| {
            print::line(out, format_args!("took in {} parameters", imported.parameters))
        })
    }
}

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  grainwise backup --state state --out backups/monday\n\nTo restore, point --state at the copy."
)]
pub(super) struct BackupArgs {
    #[command(flatten)]
    state: StateArg,
    /// A new or empty directory. If the daemon runs, it is the daemon that writes there
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl BackupArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let directory = std::path::absolute(&self.out).map_err(Error::io("find", &self.out))?;
        context.connect(&self.state)?.ask(Backup(directory.clone()))?;
        let text = format!("backed up to {}", directory.display());
        print::either(out, context.json, &json!({"backup": directory}), |out, _| print::line(out, text))
    }
}
