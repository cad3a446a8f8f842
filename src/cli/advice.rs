//! `grainwise mastery`, `next`, `predict`, `blame`, `due` and `class`: the arguments, and the questions that they ask.

use std::{io::Write, path::PathBuf};

use super::{
    answers,
    connection::Connection,
    context::{Context, StateArg},
    input::InputArgs,
    print,
};
use crate::{
    api::{GetBlame, GetClass, GetDue, GetMastery, GetNext, IsNew, Predict, Scope, Who},
    engine::Focus,
    model::{NextOptions, PLACEMENT_ITEMS, Within},
    types::{Detail, Error, Invalid, Result, Time},
};

#[derive(clap::Subcommand)]
pub(super) enum AdviceCommand {
    /// List a student's mastery of each skill, and what it will take
    #[command(after_help = "Example:\n  grainwise mastery s001 --within algebra --state state")]
    Mastery {
        #[command(flatten)]
        about: StudentArgs,
        /// List the nodes of the student's own level instead
        #[arg(long)]
        tracked: bool,
        #[command(flatten)]
        within: WithinArg,
    },
    /// Advise what a student should practise or review next, and with which items
    #[command(after_help = "\
Examples:
  grainwise next s001 --within geometry --state state
  grainwise next s001 --item q0001 --item q0002 --target 0.8 --state state")]
    Next {
        #[command(flatten)]
        about: StudentArgs,
        #[command(flatten)]
        within: WithinArg,
        /// A candidate item; repeat for more [default: the items of the skills that need work]
        #[arg(long = "item", value_name = "ITEM")]
        items: Vec<String>,
        /// An item never to list; repeat for more
        #[arg(long, value_name = "ITEM")]
        exclude: Vec<String>,
        /// The chance of a right answer to aim for [default: a skill's items evenly, and candidates by 0.7]
        #[arg(long, value_name = "CHANCE", value_parser = finite)]
        target: Option<f64>,
        /// Find out what the student knows, in at most so many items, instead of teaching; `place` accepts the result
        #[arg(long, value_name = "ITEMS", num_args = 0..=1, require_equals = true, conflicts_with_all = ["items", "target"])]
        placement: Option<Option<u32>>,
        /// The most skills, and the most items, to list
        #[arg(long, value_name = "N", default_value_t = 5)]
        limit: usize,
    },
    /// Give a student's chance of a right answer to each of some items
    #[command(after_help = "Example:\n  grainwise predict s001 q0001 q0002 --state state")]
    Predict {
        #[command(flatten)]
        about: StudentArgs,
        /// The items
        #[arg(required = true, value_name = "ITEM")]
        items: Vec<String>,
    },
    /// Say which of an item's skills is most likely at fault for a wrong answer
    #[command(after_help = "Example:\n  grainwise blame s001 q0001 --state state")]
    Blame {
        #[command(flatten)]
        about: StudentArgs,
        /// The item
        item: String,
    },
    /// List the skills that are due for review, student by student
    #[command(after_help = "Example:\n  grainwise due --students class-8b.csv --at 2025-09-01 --state state")]
    Due {
        #[command(flatten)]
        state: StateArg,
        #[command(flatten)]
        within: WithinArg,
        /// The date by which they are due [default: now]
        #[arg(long, value_name = "DATE")]
        at: Option<Time>,
        /// The most skills to list for each student [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        #[command(flatten)]
        class: ClassArg,
    },
    /// Show a class: students by skills, who needs help, and what to reteach
    #[command(after_help = "Example:\n  grainwise class --students class-8b.csv --within algebra --state state")]
    Class {
        #[command(flatten)]
        state: StateArg,
        #[command(flatten)]
        within: WithinArg,
        /// The date to report on [default: each student's last response]
        #[arg(long, value_name = "DATE")]
        at: Option<Time>,
        #[command(flatten)]
        class: ClassArg,
    },
}

/// The way to a daemon is JSON, which has no other numbers.
fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("give a chance from 0 to 1, such as 0.7")
}

#[derive(clap::Args)]
pub(super) struct StudentArgs {
    /// The student; one never seen gets the population's answer
    student: String,
    #[command(flatten)]
    state: StateArg,
    /// The date to report on [default: the student's last response]
    #[arg(long, value_name = "DATE")]
    at: Option<Time>,
}

#[derive(clap::Args)]
pub(super) struct WithinArg {
    /// A node of any level, such as a course or unit; repeat to list several [default: every skill]
    #[arg(long, value_name = "NODE")]
    pub within: Vec<String>,
}

impl WithinArg {
    pub fn within(self) -> Option<Within> {
        (!self.within.is_empty()).then(|| Within::of(self.within))
    }
}

#[derive(clap::Args)]
pub(super) struct ClassArg {
    /// A table whose `student` column lists the students [default: everyone]
    #[arg(long, value_name = "FILE")]
    students: Option<PathBuf>,
    /// One student; repeat for more
    #[arg(long, conflicts_with = "students")]
    student: Vec<String>,
    /// A class, by its name
    #[arg(long, value_name = "NAME", conflicts_with_all = ["students", "student"])]
    class: Option<String>,
    #[command(flatten)]
    pub input: InputArgs,
}

impl ClassArg {
    pub fn scope(self, context: &Context, within: Option<Within>, at: Option<Time>) -> Result<Scope> {
        let listed = self.students.map(|path| context.students_in(&path, &self.input)).transpose()?;
        let listed = listed.or(Some(self.student).filter(|named| !named.is_empty()));
        let who = listed.map(Who::Students).or(self.class.map(Who::Class)).unwrap_or_default();
        Ok(Scope { who, focus: Focus { within, at } })
    }
}

impl StudentArgs {
    /// Connects, and says if the answer will be that for a new student.
    fn open(self, context: &Context, within: Option<Within>, out: &mut dyn Write) -> Result<(Connection, Scope)> {
        let (Self { student, at, .. }, state) = (&self, context.connect(&self.state)?);
        if !context.json && state.ask(IsNew { student: student.clone(), at: *at })? {
            print::line(out, format_args!("{student} has no responses, so this is the answer for any new student"))?;
        }
        Ok((state, Scope { focus: Focus { within, at: *at }, who: Who::Students(vec![self.student]) }))
    }
}

impl AdviceCommand {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let json = context.json;
        match self {
            Self::Mastery { about, tracked, within } => {
                let (student, (state, Scope { focus, .. })) =
                    (about.student.clone(), about.open(context, within.within(), out)?);
                let nodes = state.ask(GetMastery { student, focus, tracked })?;
                print::either(out, json, &nodes[..], answers::print_mastery)
            }
            Self::Next { about, within, items, exclude, target, placement, limit } => {
                let placement = placement.map(|most| most.unwrap_or(PLACEMENT_ITEMS));
                let candidates = (!items.is_empty()).then(|| items.iter().map(Into::into).collect());
                let options = NextOptions { skills: limit, items: limit, candidates, exclude, target, placement };
                let (state, scope) = about.open(context, within.within(), out)?;
                print::either(out, json, &state.ask(GetNext { scope, options })?[0].next, answers::print_next)
            }
            Self::Predict { about, items } => {
                let (state, scope) = about.open(context, None, out)?;
                let reply = state.ask(Predict { scope, items: items.iter().map(Into::into).collect() })?;
                print::either(out, json, &reply[0].predictions[..], answers::print_predictions)
            }
            Self::Blame { about, item } => {
                let (state, scope) = about.open(context, None, out)?;
                let reply = state.ask(GetBlame { scope, items: vec![item.into()] })?;
                print::either(out, json, &reply[0].items[0][..], answers::print_blame)
            }
            Self::Due { state, within, at, limit, class } => {
                let request = GetDue { scope: class.scope(context, within.within(), at)?, limit };
                let due =
                    context.connect(&state)?.ask(request).map_err(narrow_with("--students, --within or --limit"))?;
                print::either(out, json, &due[..], answers::print_due)
            }
            Self::Class { state, within, at, class } => {
                let request = GetClass(class.scope(context, within.within(), at)?);
                let grid = context.connect(&state)?.ask(request).map_err(narrow_with("--students or --within"))?;
                print::either(out, json, &grid, answers::print_class)
            }
        }
    }
}

/// Names the flags that bring a grid within its limit.
fn narrow_with(flags: &str) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Input(Detail { kind: kind @ Invalid::OverLimit { limit, .. }, .. }) => {
            kind.error(format!("the grid would have over {limit} cells; narrow it with {flags}"))
        }
        other => other,
    }
}
