//! The flags that decide an engine's skills and settings.

use std::path::{Path, PathBuf};

use super::{context::Context, input::InputArgs};
use crate::{
    api::{Choices, Setup},
    config::{InputSettings, Preset},
    engine::{Engine, Options},
    input::Reader,
    types::Result,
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

impl SetupArgs {
    pub fn skills_path<'a>(&'a self, context: &'a Context) -> Option<&'a Path> {
        self.skills.as_deref().or(context.config.skills.as_deref())
    }

    pub fn choices<'a>(&'a self, context: &'a Context, more: &ParameterArgs) -> Choices<'a> {
        Choices {
            config: &context.config,
            course: context.course.clone(),
            skills: self.skills.as_ref().map(Into::into),
            levels: self.levels.clone(),
            preset: self.preset,
            parameters: more.parameters.as_ref().map(Into::into),
            freeze: more.freeze,
            input: Box::new(|mut settings| {
                self.input.apply(&mut settings);
                Ok(settings)
            }),
        }
    }

    pub fn options(&self, context: &Context, input: InputSettings) -> Result<(Options, Reader)> {
        self.choices(context, &ParameterArgs::default()).options(input, &[])
    }

    pub fn prepare(&self, context: &Context, directory: Option<&Path>, more: &ParameterArgs) -> Result<Setup> {
        self.choices(context, more).prepare(directory)
    }

    pub fn prepare_in(
        &self,
        context: &Context,
        state: (Option<Engine>, Option<&Path>),
        more: &ParameterArgs,
    ) -> Result<Setup> {
        self.choices(context, more).prepare_in(state)
    }
}
