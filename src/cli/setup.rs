//! The flags that decide an engine's skills and settings.

use std::path::{Path, PathBuf};

use super::{context::Context, control::in_course, input::InputArgs};
use crate::{
    config::{InputSettings, Preset},
    curriculum::{OVERALL, choose_levels, tag_level_sizes},
    engine::{Engine, Options},
    input::Reader,
    model::{ParameterRow, Parameters},
    store::StateDirectory,
    types::{Error, Invalid, Log, Result, Tag, Time},
};

#[derive(clap::Args, Clone, Debug, Default)]
pub(super) struct SetupArgs {
    /// The skills table: `item`, then a column for each level
    #[arg(long, value_name = "FILE")]
    pub skills: Option<PathBuf>,
    /// The levels to run, coarsest first [default: all, ordered by size]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    pub levels: Vec<String>,
    /// The model's priors [default: those that the state remembers]
    #[arg(long)]
    pub preset: Option<Preset>,
    #[command(flatten)]
    pub input: InputArgs,
}

#[derive(clap::Args, Clone, Debug, Default)]
pub(super) struct ParameterArgs {
    /// Start from another deployment's `export parameters`
    #[arg(long, value_name = "FILE")]
    parameters: Option<PathBuf>,
    /// Stop learning item and skill parameters
    #[arg(long)]
    freeze: bool,
}

/// Everything read and checked, and nothing changed yet.
pub(super) struct Setup {
    pub options: Options,
    pub reader: Reader,
    /// The input settings before the flags.
    pub input_before: InputSettings,
    pub existing: Option<Engine>,
    /// Its state's default course, if there is a state.
    state: Option<Engine>,
    course: Option<String>,
    directory: Option<PathBuf>,
    parameters: Option<Parameters>,
    freeze: bool,
}

impl SetupArgs {
    pub fn skills_path<'a>(&'a self, context: &'a Context) -> Option<&'a Path> {
        self.skills.as_deref().or(context.config.skills.as_deref())
    }

    /// The options that the flags and the configuration ask for, with a reader under the same input settings.
    pub fn options(&self, context: &Context, input: InputSettings, picked: &[String]) -> Result<(Options, Reader)> {
        let (config, input) = (&context.config, context.input(&self.input, input)?);
        let levels = if self.levels.is_empty() { &config.levels } else { &self.levels };
        let levels: Vec<String> = levels.iter().map(|level| level.trim().into()).collect();
        let reader = Reader::new(&input, if levels.is_empty() { picked } else { &levels }, Time::now());
        let options = Options {
            skills: self.skills_path(context).map(|path| reader.read_skills(path)).transpose()?,
            levels,
            model: config.model.clone(),
            preset: self.preset,
            mastery: config.mastery.clone(),
            input: Some(input),
            store: config.store.clone(),
        };
        Ok((options, reader))
    }

    /// Opens the state as it is, if there is one, and reads the tables.
    pub fn prepare(&self, context: &Context, directory: Option<&Path>, more: &ParameterArgs) -> Result<Setup> {
        let held = directory.filter(|path| StateDirectory::holds_state(path));
        let state = held.map(|path| Engine::open(path, &context.store_options())).transpose()?;
        self.prepare_in(context, (state, directory), more)
    }

    /// The same for a state that is open already, or does not exist.
    pub fn prepare_in(
        &self,
        context: &Context,
        (state, directory): (Option<Engine>, Option<&Path>),
        more: &ParameterArgs,
    ) -> Result<Setup> {
        let existing = match state.as_ref().map(|state| in_course(state, context.course.as_deref())).transpose() {
            Err(Error::NotFound(_)) => None,
            other => other?,
        };
        let (remembered, picked) =
            existing.as_ref().map(|engine| (engine.settings().input, engine.picked_levels())).unwrap_or_default();
        let input_before = context.config.input.clone().unwrap_or(remembered);
        let (options, reader) = self.options(context, input_before.clone(), &picked)?;
        let parameters = more.parameters.as_ref().or(context.config.parameters.as_ref());
        let parameters = parameters
            .map(|path| reader.read_rows(path, &ParameterRow::COLUMNS).map(|rows| Parameters { rows }))
            .transpose()?;
        let (directory, freeze) = (directory.map(Into::into), more.freeze || context.config.freeze);
        Ok(Setup {
            options,
            reader,
            input_before,
            existing,
            state,
            course: context.course.clone(),
            directory,
            parameters,
            freeze,
        })
    }
}

impl Setup {
    /// With no table and no state, the levels can only come from the logs, so one that they lack is a slip.
    pub fn check_levels(&self, logs: &[Log]) -> Result<()> {
        let asked = &self.options.levels;
        if asked.is_empty()
            || self.options.skills.is_some()
            || self.existing.is_some()
            || logs.iter().all(Log::is_empty)
        {
            return Ok(());
        }
        let offered = tag_level_sizes(logs.iter().flat_map(|log| log.batch.tasks.iter()));
        if offered.is_empty() && asked.iter().any(|level| !level.eq_ignore_ascii_case(OVERALL)) {
            return Err(Invalid::setting("levels")
                .error("no log has a column that --levels names; check the names, or give --skills"));
        }
        // A `skill` column stands for the finest level, whatever that is called.
        let has_skill = offered.iter().any(|(level, _)| level == Tag::SKILL);
        let needed = &asked[..asked.len() - usize::from(has_skill)];
        if needed.is_empty() { Ok(()) } else { choose_levels(offered, needed).map(drop) }
    }

    pub fn changes_more_than_responses(&self) -> bool {
        let is_as_asked =
            |engine: &Engine| engine.difference(&self.options).is_ok_and(|difference| difference.is_empty());
        self.freeze || self.parameters.is_some() || !self.existing.as_ref().is_some_and(is_as_asked)
    }

    /// Makes the engine, or brings the existing one to the options.
    pub fn start(self) -> Result<Engine> {
        let engine = match (self.existing, self.directory, self.course) {
            (Some(engine), ..) => engine.reconfigure(&self.options).map(|_| engine)?,
            (None, Some(directory), None) => Engine::open(directory, &self.options)?,
            (None, Some(directory), Some(name)) => {
                let open =
                    || Engine::open(directory, &Options { store: self.options.store.clone(), ..Options::default() });
                self.state.map_or_else(open, Ok)?.open_course(&name, &self.options)?
            }
            (None, None, _) => Engine::in_memory(&self.options)?,
        };
        self.parameters.iter().try_for_each(|parameters| engine.import_parameters(parameters))?;
        if self.freeze {
            engine.freeze(true)?;
        }
        Ok(engine)
    }
}
