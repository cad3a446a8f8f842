//! Every setting, as plain data.

mod course;
mod input;
mod kafka;
mod mastery;
mod model;
mod service;

use std::{
    collections::BTreeMap,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Deserializer, Serialize};

pub use self::{
    course::CourseConfig,
    input::{DateOrder, Format, InputSettings, SkillRows, TimeUnit},
    kafka::{KafkaClientSettings, KafkaSettings},
    mastery::MasterySettings,
    model::{ModelSettings, Preset},
    service::{DaemonSettings, HttpSettings, LogFormat, StoreSettings},
};
pub(crate) use self::{course::check_course_name, input::zone_named, service::seconds};
use crate::types::{Result, refusal, without_values};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// A configuration file. Nothing in it is required, and a flag overrides it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The state directory.
    pub state: Option<PathBuf>,
    /// The skills table.
    pub skills: Option<PathBuf>,
    /// The levels to run, coarsest first.
    pub levels: Vec<String>,
    /// Another deployment's parameters to start from.
    pub parameters: Option<PathBuf>,
    /// Whether to stop learning item and skill parameters.
    pub freeze: bool,
    /// The daemon's inbox.
    pub watch: Option<PathBuf>,
    /// Where the daemon serves HTTP.
    #[serde(deserialize_with = "address_or_port")]
    pub listen: Option<String>,
    /// The file of the daemon's status log.
    pub log: Option<PathBuf>,
    /// The model's settings; without them, those that the state remembers.
    pub model: Option<ModelSettings>,
    /// When a node counts as mastered; without it, what the state remembers.
    pub mastery: Option<MasterySettings>,
    /// How files are read; without it, what the state remembers.
    pub input: Option<InputSettings>,
    /// Memory and checkpoints.
    pub store: StoreSettings,
    /// The daemon's queue and status log.
    pub daemon: DaemonSettings,
    /// The limits of the HTTP server.
    pub http: HttpSettings,
    /// The topic that the daemon is a replica of.
    pub kafka: KafkaSettings,
    /// The courses beside the default one.
    pub courses: BTreeMap<String, CourseConfig>,
}

impl Config {
    /// Every setting with its default and a comment, as TOML.
    pub const TEMPLATE: &str = include_str!("template.toml");

    /// Reads a TOML file. The paths in it are taken from the file's own folder.
    pub fn read(path: &Path) -> Result<Self> {
        let refuse =
            |cause: &dyn std::fmt::Display| refusal(&path.to_string_lossy(), None, cause.to_string().trim_end());
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|cause| refuse(&cause))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(refuse(&"it is over the limit of 1 MiB; check that it is the configuration"));
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            return Err(refuse(&"it is not valid UTF-8; save it as UTF-8"));
        }
        let mut config: Self = toml::from_str(&text).map_err(|cause| match cause.span() {
            // The parser would quote the line, and one of a Kafka client's may hold a password.
            Some(span) if text.to_lowercase().contains("kafka") => {
                let line = 1 + text[..text.floor_char_boundary(span.start)].matches('\n').count();
                refusal(&path.to_string_lossy(), Some(line as u64), without_values(cause.message().trim_end()))
            }
            _ => refuse(&cause),
        })?;
        let Self { state, skills, parameters, watch, log, courses, .. } = &mut config;
        let of_courses =
            courses.values_mut().flat_map(|course| [&mut course.skills, &mut course.parameters, &mut course.watch]);
        for named in [state, skills, parameters, watch, log].into_iter().chain(of_courses).flatten() {
            *named = path.parent().unwrap_or(Path::new("")).join(&named);
        }
        config.check().map_err(|cause| refuse(&cause))?;
        Ok(config)
    }

    /// With one course's settings in the place of the default course's.
    pub(crate) fn of_course(&self, name: &str) -> Self {
        let CourseConfig { skills, levels, parameters, freeze, watch, model, mastery, input } =
            self.courses.get(name).cloned().unwrap_or_default();
        Self {
            skills,
            levels,
            parameters,
            freeze,
            watch,
            model,
            mastery,
            input,
            courses: BTreeMap::new(),
            ..self.clone()
        }
    }

    fn check(&self) -> Result<()> {
        for name in self.courses.keys() {
            check_course_name(name).and_then(|()| self.of_course(name).check())?;
        }
        self.model.iter().try_for_each(ModelSettings::check)?;
        self.mastery.iter().try_for_each(MasterySettings::check)?;
        self.input.iter().try_for_each(InputSettings::check)?;
        self.store.check().and(self.daemon.check()).and(self.http.check()).and(self.kafka.check())
    }
}

fn address_or_port<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Option::deserialize(deserializer)?.map(|value| match value {
        toml::Value::String(address) => address,
        port => port.to_string(),
    }))
}
