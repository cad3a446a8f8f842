//! `grainwise pin`, `void`, `freeze` and `backup`

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use serde_json::json;

use super::{
    context::{Context, StateArg},
    job::Operation,
    print,
};
use crate::{
    engine::Engine,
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
        context.act(&self.state, Operation::Pin { student: self.student, level: self.level }, out)
    }
}

pub(super) fn pin(engine: &Engine, student: &str, level: Option<&str>, json: bool, out: &mut dyn Write) -> Result<()> {
    engine.pin(student, level)?;
    print::either(out, json, &engine.student(student, None)?, |out, profile| {
        print::line(
            out,
            format_args!("{student} is at {} (p {:.2}): {}", profile.level, profile.level_probability, profile.reason),
        )
    })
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
        context.act(&self.state, Operation::Void { student: self.student, id: self.id }, out)
    }
}

pub(super) fn void(engine: &Engine, student: &str, id: &str, json: bool, out: &mut dyn Write) -> Result<()> {
    let voided = engine.void(student, id)?;
    let text = if voided { "voided, and the student recomputed" } else { "it was void already" };
    print::either(out, json, &json!({"voided": voided}), |out, _| print::line(out, text))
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
        context.act(&self.state, Operation::Freeze(!self.release), out)
    }
}

pub(super) fn freeze(engine: &Engine, frozen: bool, json: bool, out: &mut dyn Write) -> Result<()> {
    engine.freeze(frozen)?;
    let text =
        if frozen { "item and skill parameters are frozen" } else { "item and skill parameters are being learned" };
    print::either(out, json, &json!({"frozen": frozen}), |out, _| print::line(out, text))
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
        context.act(&self.state, Operation::Backup(directory), out)
    }
}

pub(super) fn backup(engine: &Engine, directory: &Path, json: bool, out: &mut dyn Write) -> Result<()> {
    engine.backup(directory)?;
    print::either(out, json, &json!({"backup": directory}), |out, _| {
        print::line(out, format_args!("backed up to {}", directory.display()))
    })
}
