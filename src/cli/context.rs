//! What every command shares: the configuration, the output's form, and the way to a state directory.

use std::path::{Path, PathBuf};

use super::{connection::Connection, input::InputArgs};
use crate::{
    config::{Config, InputSettings, check_course_name},
    engine::{Engine, Options},
    input::Reader,
    types::{Invalid, Result, Time},
};

#[derive(clap::Args, Clone, Debug, Default)]
pub(super) struct StateArg {
    /// The state directory
    #[arg(long, global = true, value_name = "DIR")]
    pub state: Option<PathBuf>,
}

#[derive(Clone)]
pub(super) struct Context {
    pub config: Config,
    pub json: bool,
    /// Without it, the default course.
    pub course: Option<String>,
}

impl Context {
    pub fn new(config: Option<&Path>, json: bool, course: Option<&str>) -> Result<Self> {
        let default = Self { config: config.map(Config::read).transpose()?.unwrap_or_default(), json, course: None };
        course.map_or_else(|| Ok(default.clone()), |name| check_course_name(name).map(|()| default.of_course(name)))
    }

    pub fn of_course(&self, name: &str) -> Self {
        Self { config: self.config.of_course(name), json: self.json, course: Some(name.into()) }
    }

    /// The state directory of the flag, or else of the configuration.
    pub fn state<'a>(&'a self, arg: &'a StateArg) -> Option<&'a Path> {
        arg.state.as_deref().or(self.config.state.as_deref())
    }

    pub fn require_state<'a>(&'a self, arg: &'a StateArg) -> Result<&'a Path> {
        self.state(arg).ok_or_else(|| Invalid::Argument.error("name the state directory with --state DIR"))
    }

    pub fn store_options(&self) -> Options {
        Options::with_store(&self.config.store)
    }

    /// For requests that change nothing.
    pub fn connect(&self, arg: &StateArg) -> Result<Connection> {
        let directory = self.require_state(arg)?;
        self.config.store.check()?;
        Connection::open(directory, self.course.clone(), || Engine::open_to_read(directory, &self.config.store))
    }

    pub fn connect_to_write(&self, arg: &StateArg) -> Result<Connection> {
        let directory = self.require_state(arg)?;
        Connection::open(directory, self.course.clone(), || Engine::open_existing(directory, &self.store_options()))
    }

    /// The configuration's input settings, or else `remembered`, under the flags.
    pub fn input(&self, flags: &InputArgs, remembered: InputSettings) -> Result<InputSettings> {
        let mut settings = self.config.input.clone().unwrap_or(remembered);
        flags.apply(&mut settings);
        settings.check().map(|()| settings)
    }

    /// A reader for tables that are only looked at, such as an exam.
    pub fn reader(&self, flags: &InputArgs) -> Result<Reader> {
        Ok(Reader::new(&self.input(flags, InputSettings::default())?, &self.config.levels, Time::now()))
    }

    /// The names in a students table.
    pub fn students_in(&self, path: &Path, flags: &InputArgs) -> Result<Vec<String>> {
        Ok(self.reader(flags)?.read_students(path)?.rows.into_iter().map(|row| row.student).collect())
    }
}
