//! `grainwise rebuild`

use std::io::Write;

use super::{
    context::{Context, StateArg},
    job::Operation,
    print,
    setup::SetupArgs,
};
use crate::{
    engine::{Engine, Options},
    types::Result,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  grainwise rebuild --state state --skills retagged.csv --dry-run
  grainwise rebuild --state state --config grainwise.toml

A running daemon goes on serving the old estimates until the new ones are ready.")]
pub(super) struct RebuildArgs {
    #[command(flatten)]
    state: StateArg,
    /// Only say what differs
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    setup: SetupArgs,
}

impl RebuildArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let (options, _) = self.setup.options(context, context.remembered(&self.state)?.input, &[])?;
        context.act(&self.state, Operation::Rebuild { options: Box::new(options), dry_run: self.dry_run }, out)
    }
}

pub(super) fn rebuild(
    engine: &Engine,
    options: &Options,
    dry_run: bool,
    json: bool,
    out: &mut dyn Write,
) -> Result<()> {
    let difference = if dry_run { engine.difference(options)? } else { engine.rebuild(options)? };
    print::either(out, json, &difference, |out, difference| {
        print::line(out, difference)?;
        match (dry_run, difference.needs_rebuild) {
            (false, _) => print::line(out, format_args!("rebuilt from {} responses", engine.status().responses)),
            (true, true) => print::line(out, "this needs a rebuild; nothing was changed"),
            (true, false) => print::line(out, "this needs no rebuild; nothing was changed"),
        }
    })
}
