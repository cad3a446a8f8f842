//! `grainwise check` and `repair`

use std::{io::Write, ops::Range, path::PathBuf};

use super::{
    context::{Context, StateArg},
    print,
};
use crate::{
    api::Check,
    engine::{Engine, Repair},
    types::Result,
};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  grainwise check --state state\n\nThe exit status is 1 if the journal is damaged.")]
pub(super) struct CheckArgs {
    #[command(flatten)]
    state: StateArg,
}

impl CheckArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        print::either(out, context.json, &context.connect(&self.state)?.ask(Check)?, |out, status| {
            print::line(
                out,
                format_args!("the state is whole: {} responses from {} students", status.responses, status.students),
            )
        })
    }
}

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  grainwise repair --state state --out repaired\n\nStop the daemon first. The damaged state is kept."
)]
pub(super) struct RepairArgs {
    #[command(flatten)]
    state: StateArg,
    /// A new or empty directory for the repaired state
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl RepairArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let repair = Engine::repair(context.require_state(&self.state)?, &self.out)?;
        print::either(out, context.json, &repair, |out, repair| {
            print::line(out, format_args!("saved {} responses in {}", repair.responses, self.out.display()))?;
            losses(repair).iter().try_for_each(|loss| print::line(out, loss))?;
            repair.courses.iter().try_for_each(|(name, repair)| {
                print::line(out, format_args!("saved {} responses of the course {name}", repair.responses))?;
                losses(repair).iter().try_for_each(|loss| print::line(out, loss))
            })
        })
    }
}

fn losses(
    Repair { restored, restored_bytes, lost_bytes, had_estimates, stand_ins, dropped_voids, .. }: &Repair,
) -> Vec<String> {
    let spans = |all: &[Range<u64>]| {
        all.iter().map(|span| format!("{} to {}", span.start, span.end)).collect::<Vec<_>>().join(", ")
    };
    let lines = [
        (
            !restored_bytes.is_empty(),
            format!(
                "{restored} of them came from the estimates, for bytes {} of the journal; make again any pin, override, \
                 placement, freeze, reset or import of that time",
                spans(restored_bytes)
            ),
        ),
        (!had_estimates, "the estimates could not be used, so a lost end of the journal would not show".into()),
        (
            !lost_bytes.is_empty(),
            format!(
                "LOST: whatever bytes {} of the journal held; send the responses of that time again",
                spans(lost_bytes)
            ),
        ),
        (
            !stand_ins.is_empty(),
            format!(
                "{} names were among them, and have stand-ins such as {}",
                stand_ins.len(),
                stand_ins.first().map_or("", |name| name)
            ),
        ),
        (*dropped_voids > 0, format!("{dropped_voids} later voids could not be placed; make them again")),
    ];
    lines.into_iter().filter_map(|(applies, line)| applies.then_some(line)).collect()
}
