//! `grainwise students` and `changes`

use std::io::Write;

use super::{
    context::{Context, StateArg},
    print,
};
use crate::{
    api::{GetChanges, ListStudents},
    engine::{ChangeFilter, Changes, Cursor, ListedStudent, StudentPage},
    types::{Result, Time},
};

#[derive(clap::Subcommand)]
pub(super) enum ListCommand {
    /// List the students in order of name, a page at a time
    #[command(after_help = "Example:\n  grainwise students --class 8b --state state")]
    Students {
        /// Begin after this name
        #[arg(long, value_name = "STUDENT")]
        after: Option<String>,
        #[command(flatten)]
        page: PageArgs,
    },
    /// Read the change feed: switches, changes of mastery, merges and erasures
    #[command(after_help = "Example:\n  grainwise changes --student s001 --state state")]
    Changes {
        /// The cursor that the last page ended with
        #[arg(long, value_name = "CURSOR", default_value = "0")]
        after: Cursor,
        /// Only this student's
        #[arg(long)]
        student: Option<String>,
        #[command(flatten)]
        page: PageArgs,
    },
}

#[derive(clap::Args)]
pub(super) struct PageArgs {
    /// Only this class's
    #[arg(long, value_name = "NAME")]
    class: Option<String>,
    /// The most to list
    #[arg(long, value_name = "N", default_value_t = 1000)]
    limit: usize,
    #[command(flatten)]
    state: StateArg,
}

impl ListCommand {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        match self {
            Self::Students { after, page: PageArgs { class, limit, state } } => print::either(
                out,
                context.json,
                &context.connect(&state)?.ask(ListStudents { class, after, limit })?,
                print_students,
            ),
            Self::Changes { after, student, page: PageArgs { class, limit, state } } => {
                let request = GetChanges { filter: ChangeFilter { student, class }, after, limit };
                print::either(out, context.json, &context.connect(&state)?.ask(request)?, print_changes)
            }
        }
    }
}

fn print_students(out: &mut dyn Write, StudentPage { students, next }: &StudentPage) -> Result<()> {
    let row = |ListedStudent { student, responses, last_response, level, .. }: &ListedStudent| {
        [student.clone(), responses.to_string(), last_response.map(Time::date).unwrap_or_default(), level.clone()]
    };
    print::table(out, &["student", "responses", "last", "level"], students.iter().map(row))?;
    next.iter().try_for_each(|last| print::line(out, format_args!("for more, give --after {last:?}")))
}

fn print_changes(out: &mut dyn Write, Changes { changes, cursor }: &Changes) -> Result<()> {
    changes.iter().try_for_each(|change| print::line(out, format_args!("{} {change}", change.sequence)))?;
    print::line(out, format_args!("for later ones, give --after {cursor}"))
}
