//! `grainwise rebuild`

use std::io::Write;

use super::{
    context::{Context, StateArg},
    print,
    setup::SetupArgs,
};
use crate::{
    api::{GetSettings, GetStatus, Reconfigure},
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
        let state = if self.dry_run { context.connect(&self.state) } else { context.connect_to_write(&self.state) }?;
        let options = Box::new(self.setup.options(context, state.ask(GetSettings)?.input)?.0);
        let difference = state.ask(Reconfigure { options, dry_run: self.dry_run, rebuilds: true })?;
        print::either(out, context.json, &difference, |out, difference| {
            print::line(out, difference)?;
            match (self.dry_run, difference.needs_rebuild) {
                (false, _) => {
                    print::line(out, format_args!("rebuilt from {} responses", state.ask(GetStatus)?.responses))
                }
                (true, true) => print::line(out, "this needs a rebuild; nothing was changed"),
                (true, false) => print::line(out, "this needs no rebuild; nothing was changed"),
            }
        })
    }
}
