//! `grainwise override`, `reset`, `place` and `merge`

use std::io::Write;

use super::{
    advice::WithinArg,
    answers::{print_mastery, some_of},
    context::{Context, StateArg},
    print,
};
use crate::{
    api::{AcceptPlacement, MergeStudents, Placed, ResetStudent, SetOverride},
    engine::Merge,
    model::{Override, Within},
    types::Result,
};

#[derive(clap::Subcommand)]
pub(super) enum DecisionCommand {
    /// Set a student's status on a skill or unit, whatever they answer, or release it
    #[command(after_help = "\
Examples:
  grainwise override s001 algebra-1a mastered --state state
  grainwise override s001 algebra-1a --release --state state")]
    Override {
        /// The student, who may be new
        student: String,
        /// A skill, or a coarser node with all that lies under it
        node: String,
        /// The status to hold
        #[arg(required_unless_present = "release")]
        status: Option<Override>,
        /// Let their answers decide again
        #[arg(long, conflicts_with = "status")]
        release: bool,
        #[command(flatten)]
        state: StateArg,
    },
    /// Start a student afresh on a unit, and keep their history
    #[command(after_help = "Example:\n  grainwise reset s001 --within algebra-1 --state state")]
    Reset {
        /// The student
        student: String,
        /// A node of any level, or `overall` for the whole course; repeat to list several
        #[arg(long, value_name = "NODE", required = true)]
        within: Vec<String>,
        #[command(flatten)]
        state: StateArg,
    },
    /// Excuse the skills that a student's answers to `next --placement` show them to know
    #[command(after_help = "Example:\n  grainwise place s001 --state state")]
    Place {
        /// The student
        student: String,
        #[command(flatten)]
        within: WithinArg,
        #[command(flatten)]
        state: StateArg,
    },
    /// Join two accounts of one student, for good
    #[command(after_help = "Example:\n  grainwise merge guest-204 s001 --state state")]
    Merge {
        /// The account that ends; later responses under its name follow
        from: String,
        /// The one that goes on; a new name makes it a renaming
        into: String,
        #[command(flatten)]
        state: StateArg,
    },
}

impl DecisionCommand {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let (Self::Override { state, .. }
        | Self::Reset { state, .. }
        | Self::Place { state, .. }
        | Self::Merge { state, .. }) = &self;
        let (state, json) = (context.connect_to_write(state)?, context.json);
        match self {
            Self::Override { student, node, status, .. } => {
                print::either(out, json, &state.ask(SetOverride { student, node, status })?, |out, profile| {
                    print::line(out, format_args!("{} has {} overrides", profile.student, profile.overrides.len()))?;
                    if profile.overrides.is_empty() { Ok(()) } else { print_mastery(out, &profile.overrides) }
                })
            }
            Self::Reset { student, within, .. } => {
                let (named, within) =
                    (within.join(", "), WithinArg { within }.within().unwrap_or(Within::Skills(Vec::new())));
                print::either(out, json, &state.ask(ResetStudent { student, within })?, |out, profile| {
                    print::line(out, format_args!("{} starts afresh on {named}", profile.student))
                })
            }
            Self::Place { student, within, .. } => print::either(
                out,
                json,
                &state.ask(AcceptPlacement { student, within: within.within() })?,
                |out, Placed { excused }| {
                    print::line(
                        out,
                        format_args!(
                            "excused {} skills{}{}",
                            excused.len(),
                            if excused.is_empty() { "" } else { ": " },
                            some_of(excused)
                        ),
                    )
                },
            ),
            Self::Merge { from, into, .. } => print::either(
                out,
                json,
                &state.ask(MergeStudents { from, into })?,
                |out, Merge { student, moved, duplicates }| {
                    print::line(
                        out,
                        format_args!("{student} gained {moved} responses; {duplicates} were in both accounts"),
                    )
                },
            ),
        }
    }
}
