//! From what a user asks for to an engine with those skills and settings.

use std::path::{Path, PathBuf};

use super::{corrections::ImportParameters, courses::in_course};
use crate::{
    config::{Config, InputSettings, Preset},
    curriculum::{OVERALL, choose_levels, tag_level_sizes},
    engine::{Engine, Options},
    input::{Document, Reader},
    model::Parameters,
    store::StateDirectory,
    types::{Error, Invalid, Log, Result, Tag, Time},
};

/// Flags or keywords. Each overrides the configuration.
pub(crate) struct Choices<'a> {
    pub config: &'a Config,
    pub course: Option<String>,
    pub skills: Option<Document>,
    pub levels: Vec<String>,
    pub preset: Option<Preset>,
    pub parameters: Option<Document>,
    pub freeze: bool,
    pub input: Box<dyn Fn(InputSettings) -> Result<InputSettings> + 'a>,
}

/// Everything read and checked, and nothing changed yet.
pub(crate) struct Setup {
    pub options: Options,
    pub reader: Reader,
    /// The input settings before the flags.
    input_before: InputSettings,
    pub existing: Option<Engine>,
    /// Its state's default course, if there is a state.
    state: Option<Engine>,
    course: Option<String>,
    directory: Option<PathBuf>,
    parameters: Option<Parameters>,
    freeze: bool,
}

impl Choices<'_> {
    /// The levels asked for, or else those that a state has `picked`, are the columns of a log's own tags.
    pub fn reader(&self, remembered: InputSettings, picked: &[String]) -> Result<Reader> {
        let (input, levels) = ((self.input)(self.config.input.clone().unwrap_or(remembered))?, self.levels());
        input.check()?;
        Ok(Reader::new(&input, if levels.is_empty() { picked } else { &levels }, Time::now()))
    }

    pub fn options(&self, remembered: InputSettings, picked: &[String]) -> Result<(Options, Reader)> {
        let reader = self.reader(remembered, picked)?;
        Ok((self.options_under(&reader)?, reader))
    }

    pub fn options_under(&self, reader: &Reader) -> Result<Options> {
        let skills = self.skills.clone().or(self.config.skills.as_ref().map(Into::into));
        Ok(Options {
            skills: skills.map(|table| reader.skills_in(&table)).transpose()?,
            levels: self.levels(),
            model: self.config.model.clone(),
            preset: self.preset,
            mastery: self.config.mastery.clone(),
            input: Some(InputSettings::clone(&reader.settings)),
            store: self.config.store.clone(),
        })
    }

    fn levels(&self) -> Vec<String> {
        let levels = if self.levels.is_empty() { &self.config.levels } else { &self.levels };
        levels.iter().map(|level| level.trim().into()).collect()
    }

    /// Opens the state as it is, if there is one, and reads the tables.
    pub fn prepare(&self, directory: Option<&Path>) -> Result<Setup> {
        let as_it_is = Options::with_store(&self.config.store);
        let held = directory.filter(|path| StateDirectory::holds_state(path));
        self.prepare_in((held.map(|path| Engine::open(path, &as_it_is)).transpose()?, directory))
    }

    /// The same for a state that is open already, or does not exist.
    pub fn prepare_in(&self, (state, directory): (Option<Engine>, Option<&Path>)) -> Result<Setup> {
        let existing = match state.as_ref().map(|state| in_course(state, self.course.as_deref())).transpose() {
            Err(Error::NotFound(_)) => None,
            other => other?,
        };
        let (remembered, picked) =
            existing.as_ref().map(|engine| (engine.settings().input, engine.picked_levels())).unwrap_or_default();
        let input_before = self.config.input.clone().unwrap_or(remembered);
        let (options, reader) = self.options(input_before.clone(), &picked)?;
        let parameters = self.parameters.clone().or(self.config.parameters.as_ref().map(Into::into));
        let parameters =
            parameters.map(|table| ImportParameters::read(&reader, &table).map(|import| import.0)).transpose()?;
        let (directory, course, freeze) =
            (directory.map(Into::into), self.course.clone(), self.freeze || self.config.freeze);
        Ok(Setup { options, reader, input_before, existing, state, course, directory, parameters, freeze })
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
        let offered = tag_level_sizes(Log::task_keys(logs));
        if offered.is_empty() && asked.iter().any(|level| !level.eq_ignore_ascii_case(OVERALL)) {
            return Err(Invalid::setting("levels")
                .error("no log has a column that --levels names; check the names, or give --skills"));
        }
        // A `skill` column stands for the finest level, whatever that is called.
        let has_skill = offered.iter().any(|(level, _)| level == Tag::SKILL);
        let needed = &asked[..asked.len() - usize::from(has_skill)];
        if needed.is_empty() { Ok(()) } else { choose_levels(offered, needed).map(drop) }
    }

    /// Keeps the settings that describe particular files from being stored.
    pub fn forget_passing_input(&mut self) {
        self.options.input = self.options.input.take().map(|input| input.lasting(&self.input_before));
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
                let open = || Engine::open(directory, &Options::with_store(&self.options.store));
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
