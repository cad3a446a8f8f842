//! `grainwise erase`

use std::{io::Write, path::PathBuf};

use super::{
    context::{Context, StateArg},
    input::InputArgs,
    print,
};
use crate::{
    api::{Erase, ListErasable},
    engine::Erasure,
    types::{Missing, Result, Time},
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  grainwise erase s001 s002 --state state
  grainwise erase --students leavers.csv --state state
  grainwise erase --inactive-since 2024-09-01 --dry-run --state state

Backups, inbox files and status logs are not touched.")]
pub(super) struct EraseArgs {
    /// The students
    #[arg(value_name = "STUDENT", required_unless_present_any = ["students", "inactive_since"])]
    names: Vec<String>,
    /// A table with a `student` column
    #[arg(long, value_name = "FILE")]
    students: Option<PathBuf>,
    /// Erase everybody whose last response is before this date
    #[arg(long, value_name = "DATE", conflicts_with_all = ["names", "students"])]
    inactive_since: Option<Time>,
    /// Only list who would be erased
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    state: StateArg,
    #[command(flatten)]
    input: InputArgs,
}

impl EraseArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let Self { names: mut students, inactive_since, dry_run, .. } = self;
        if let Some(path) = &self.students {
            students.extend(context.students_in(path, &self.input)?);
        }
        let request = inactive_since.map_or(Erase::Students(students), Erase::InactiveSince);
        if dry_run {
            return print::either(
                out,
                context.json,
                &context.connect(&self.state)?.ask(ListErasable(request))?,
                |out, names| names.iter().try_for_each(|name| print::line(out, name)),
            );
        }
        let erasure = context.connect_to_write(&self.state)?.ask(request)?;
        print::either(out, context.json, &erasure, |out, Erasure { erased, responses, already_erased, .. }| {
            print::line(
                out,
                format_args!(
                    "erased {erased} students with {responses} responses; {already_erased} had been erased before"
                ),
            )
        })?;
        erasure.check_shards()?;
        match erasure.unknown.as_slice() {
            [] => Ok(()),
            // A misspelled name must not pass for an erasure.
            unknown => Err(Missing::Student(unknown[0].clone())
                .error(format!("the state held no student named {unknown:?}; check the spelling"))),
        }
    }
}
