//! `grainwise courses`

use std::io::Write;

use super::{
    connection::Connection,
    context::{Context, StateArg},
    print,
    setup::SetupArgs,
};
use crate::{
    api::{CourseSummary, ListCourses, OpenCourse},
    config::InputSettings,
    engine::Engine,
    types::Result,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  grainwise courses --state state
  grainwise courses add french --skills french.csv --state state
  grainwise next s001 --course french --state state")]
pub(super) struct CoursesArgs {
    #[command(subcommand)]
    edit: Option<Edit>,
    #[command(flatten)]
    state: StateArg,
}

#[derive(clap::Subcommand)]
enum Edit {
    /// Make a course, with the settings of the flags and of [courses.NAME] in the configuration
    Add {
        /// Letters, digits, and any of - _ .
        name: String,
        #[command(flatten)]
        setup: Box<SetupArgs>,
    },
}

impl CoursesArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let courses = match self.edit {
            None => context.connect(&self.state)?.ask(ListCourses)?,
            Some(Edit::Add { name, setup }) => {
                let (mut options, _) = setup.options(&context.of_course(&name), InputSettings::default())?;
                // A course that is there already keeps its own, unless others are asked for.
                options.input.take_if(|input| *input == InputSettings::default());
                let directory = context.require_state(&self.state)?;
                let state = Connection::open(directory, None, || Engine::open(directory, &context.store_options()))?;
                vec![state.ask(OpenCourse { name, options: Box::new(options) })?]
            }
        };
        let row = |CourseSummary { name, responses, students, items, halted }: &CourseSummary| {
            [
                name.clone(),
                responses.to_string(),
                students.to_string(),
                items.to_string(),
                halted.clone().unwrap_or_default(),
            ]
        };
        print::either(out, context.json, &courses, |out, courses| {
            print::table(out, &["course", "responses", "students", "items", ""], courses.iter().map(row))
        })
    }
}
