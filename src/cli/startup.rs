//! Bringing a daemon's state to its flags and configuration.

use std::path::Path;

use super::{
    context::Context,
    setup::{ParameterArgs, SetupArgs},
};
use crate::{
    api::Setup,
    config::Config,
    daemon::{is_to_be_taken, note_as_taken},
    engine::Engine,
    types::{Error, Result},
};

pub(super) struct Startup<'a> {
    pub setup: &'a SetupArgs,
    pub parameters: &'a ParameterArgs,
    pub context: &'a Context,
    pub directory: &'a Path,
}

impl Startup<'_> {
    /// Opens the state, or makes it. A replica is left as it is, since it changes only through its topic.
    pub fn open(&self) -> Result<Engine> {
        let engine = prepare(self.setup, self.context, (None, self.directory), self.parameters)?;
        if engine.membership().is_none() {
            self.prepare_courses(&engine)?;
        }
        Ok(engine)
    }

    /// For a replica that has caught up.
    pub fn send_to_topic(&self, engine: &Engine) -> Result<()> {
        prepare(self.setup, self.context, (Some(engine), self.directory), self.parameters)?;
        self.prepare_courses(engine)
    }

    fn prepare_courses(&self, engine: &Engine) -> Result<()> {
        for name in self.context.config.courses.keys() {
            let (context, state) = (self.context.of_course(name), (Some(engine), self.directory));
            match prepare(&SetupArgs::default(), &context, state, &ParameterArgs::default()) {
                Err(error) if error.is_bad_input() || engine.membership().is_some() => return Err(error),
                Err(error) => log::error!("the settings of the course {name:?} were not taken in: {error}"),
                Ok(_) => {}
            }
        }
        Ok(())
    }
}

/// Brings a course to its settings, in a state that may be open already. A skills file that broke while the daemon was
/// down must not keep it down: the course has the last good one.
fn prepare(
    args: &SetupArgs,
    context: &Context,
    (state, directory): (Option<&Engine>, &Path),
    parameters: &ParameterArgs,
) -> Result<Engine> {
    let read = |args: &SetupArgs, context| match state {
        Some(state) => args.prepare_in(context, (Some(state.clone()), Some(directory)), parameters),
        None => args.prepare(context, Some(directory), parameters),
    };
    let start = |mut setup: Setup| {
        if let Some(replica) = setup.existing.as_ref().filter(|engine| state.is_none() && engine.membership().is_some())
        {
            return Ok(replica.clone());
        }
        if let (Some(engine), Some(table), Some(path)) =
            (&setup.existing, &setup.options.skills, args.skills_path(context))
            && !is_to_be_taken(engine, table, path)?
        {
            if engine.membership().is_some() && *table != engine.skills() {
                let path = path.display();
                log::warn!(
                    "the topic's skills table differs from {path}, and stands; `grainwise rebuild --skills {path}` sends that"
                );
            }
            setup.options.skills = None;
        }
        let table = setup.options.skills.clone();
        let engine = setup.start()?;
        // It fails only on a halted engine, which goes on to answer reads.
        table.iter().for_each(|table| drop(note_as_taken(&engine, table)));
        Ok::<_, Error>(engine)
    };
    match read(args, context).and_then(start) {
        Err(error) if error.is_bad_input() && args.skills_path(context).is_some_and(Path::exists) => {
            let context = Context { config: Config { skills: None, ..context.config.clone() }, ..context.clone() };
            let setup = read(&SetupArgs { skills: None, ..args.clone() }, &context)?;
            if setup.existing.as_ref().is_none_or(|engine| engine.skills().rows.is_empty()) {
                return Err(error);
            }
            log::error!("the skills file was not taken in, and the last good one stays: {error}");
            start(setup)
        }
        other => other,
    }
}
