//! `grainwise mastery`, `next`, `predict`, `blame` and `class`: the arguments, and the questions that they ask.

use std::{io::Write, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    answers,
    context::{Context, StateArg},
    input::InputArgs,
    job::Operation,
    print,
};
use crate::{
    engine::{Engine, Focus},
    model::{NextOptions, Within},
    types::{Invalid, Result, Time},
};

/// A grid larger than this is no class, and would fill memory.
const MOST_CELLS: usize = 2_000_000;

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
    within: Vec<String>,
}

impl WithinArg {
    fn within(mut self) -> Option<Within> {
        if self.within.len() > 1 { Some(Within::Skills(self.within)) } else { self.within.pop().map(Within::Node) }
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
    #[command(flatten)]
    pub input: InputArgs,
}

impl ClassArg {
    /// None for everyone.
    pub fn students(self, context: &Context) -> Result<Option<Vec<String>>> {
        let Some(path) = self.students else { return Ok(Some(self.student).filter(|named| !named.is_empty())) };
        let table = context.reader(&self.input)?.read_students(&path)?;
        Ok(Some(table.rows.into_iter().map(|row| row.student).collect()))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Question {
    Mastery { student: String, tracked: bool },
    Next { student: String, options: NextOptions },
    Due { students: Option<Vec<String>>, limit: Option<usize> },
    Predict { student: String, items: Vec<String> },
    Blame { student: String, item: String },
    Class { students: Option<Vec<String>> },
}

impl AdviceCommand {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let (question, state, within, at) = match self {
            Self::Mastery { about: StudentArgs { student, state, at }, tracked, within } => {
                (Question::Mastery { student, tracked }, state, within.within(), at)
            }
            Self::Next { about: StudentArgs { student, state, at }, within, items, exclude, target, limit } => {
                let candidates = (!items.is_empty()).then_some(items);
                let options = NextOptions { skills: limit, items: limit, candidates, exclude, target };
                (Question::Next { student, options }, state, within.within(), at)
            }
            Self::Due { state, within, at, limit, class } => {
                (Question::Due { students: class.students(context)?, limit }, state, within.within(), at)
            }
            Self::Predict { about: StudentArgs { student, state, at }, items } => {
                (Question::Predict { student, items }, state, None, at)
            }
            Self::Blame { about: StudentArgs { student, state, at }, item } => {
                (Question::Blame { student, item }, state, None, at)
            }
            Self::Class { state, within, at, class } => {
                (Question::Class { students: class.students(context)? }, state, within.within(), at)
            }
        };
        context.act(&state, Operation::Ask(question, Focus { within, at }), out)
    }
}

impl Question {
    pub fn answer(self, engine: &Engine, focus: &Focus, json: bool, out: &mut dyn Write) -> Result<()> {
        if let Self::Mastery { student, .. }
        | Self::Next { student, .. }
        | Self::Predict { student, .. }
        | Self::Blame { student, .. } = &self
            && !json
            && engine.state_reader().with_view(student, focus.at, |view| Ok(view.learner.responses() == 0))?
        {
            print::line(out, format_args!("{student} has no responses, so this is the answer for any new student"))?;
        }
        match self {
            Self::Mastery { student, tracked } => {
                let nodes = if tracked { engine.tracked(&student, focus) } else { engine.mastery(&student, focus) }?;
                print::either(out, json, &nodes, |out, nodes| answers::print_mastery(out, nodes))
            }
            Self::Next { student, options } => {
                print::either(out, json, &engine.next(&student, focus, &options)?, answers::print_next)
            }
            Self::Due { students, limit } => {
                let (students, limit) = (students.unwrap_or_else(|| engine.students()), limit.unwrap_or(usize::MAX));
                check_size(&students, engine.skill_count(focus)?.min(limit), "--students, --within or --limit")?;
                print::either(out, json, &engine.due(&students, focus, limit)?, |out, all| answers::print_due(out, all))
            }
            Self::Predict { student, items } => {
                let predictions = engine.predict(&student, &items, focus.at)?;
                print::either(out, json, &predictions, |out, predictions| answers::print_predictions(out, predictions))
            }
            Self::Blame { student, item } => {
                let blames = engine.blame(&student, &item, &[], focus.at)?;
                print::either(out, json, &blames, |out, blames| answers::print_blame(out, blames))
            }
            Self::Class { students } => {
                let students = students.unwrap_or_else(|| engine.students());
                check_size(&students, engine.skill_count(focus)?, "--students or --within")?;
                print::either(out, json, &engine.class(&students, focus)?, answers::print_class)
            }
        }
    }
}

fn check_size(students: &[String], skills: usize, flags: &str) -> Result<()> {
    if students.len() * skills.max(1) > MOST_CELLS {
        return Err(Invalid::OverLimit { count: students.len() * skills, limit: MOST_CELLS }
            .error(format!("the grid would have over {MOST_CELLS} cells; narrow it with {flags}")));
    }
    Ok(())
}
