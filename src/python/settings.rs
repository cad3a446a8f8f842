//! The keywords that stand for the command line's flags and its configuration.

use std::path::PathBuf;

use pyo3::{exceptions::PyTypeError, prelude::*};
use serde_json::{Map, Value};

use super::{
    arguments::{Keywords, Names},
    frames::{Library, library_of, optional_document},
};
use crate::{
    api::Choices,
    config::{Config, InputSettings, Preset, check_course_name},
    input::Document,
    types::{Invalid, Result},
};

pub(super) struct Settings {
    config: Config,
    course: Option<String>,
    skills: Option<Document>,
    levels: Vec<String>,
    preset: Option<Preset>,
    input: InputKeywords,
    /// As asked for, and that of the skills.
    pub frames: Option<Library>,
    pub skills_library: Option<Library>,
    pub shows_progress: bool,
}

impl Settings {
    /// Any keyword that is left is one of `[input]`.
    pub fn new(skills: Option<&Bound<PyAny>>, course: Option<String>, keywords: Keywords) -> PyResult<Self> {
        let mut config =
            keywords.take::<PathBuf>("config")?.map(|path| Config::read(&path)).transpose()?.unwrap_or_default();
        if let Some(name) = &course {
            check_course_name(name)?;
            config = config.of_course(name);
        }
        config.model = keywords.take_setting("model")?.or(config.model);
        config.mastery = keywords.take_setting("mastery")?.or(config.mastery);
        config.store = keywords.take_setting("store")?.unwrap_or(config.store);
        Ok(Self {
            config,
            course,
            skills: optional_document("skills", skills)?,
            levels: Names::or_empty(keywords.take("levels")?),
            preset: keywords.take_setting("preset")?,
            frames: keywords.take_setting("frames")?,
            skills_library: skills.map(library_of).transpose()?.flatten(),
            shows_progress: keywords.take("progress")?.unwrap_or(true),
            input: InputKeywords::new(keywords)?,
        })
    }

    pub fn state(&self) -> Option<PathBuf> {
        self.config.state.clone()
    }

    /// What to answer in, given the library of the log.
    pub fn library(&self, of_log: Option<Library>) -> Library {
        self.frames.or(of_log).or(self.skills_library).unwrap_or_default()
    }

    pub fn choices(&self) -> Choices<'_> {
        Choices {
            config: &self.config,
            course: self.course.clone(),
            skills: self.skills.clone(),
            levels: self.levels.clone(),
            preset: self.preset,
            parameters: None,
            freeze: false,
            input: Box::new(|settings| self.input.over(&settings)),
        }
    }
}

/// Settings of `[input]`, by their names there.
pub(super) struct InputKeywords(Map<String, Value>);

impl InputKeywords {
    pub fn new(keywords: Keywords) -> PyResult<Self> {
        let known = serde_json::json!(InputSettings::default());
        let answer_key = keywords.take::<PathBuf>("answer_key")?.map(|path| path.to_string_lossy().into());
        let mut given = Map::from_iter(answer_key.map(|path| ("answer_key".into(), path)));
        for keyword in keywords.0.keys() {
            let keyword: String = keyword.extract()?;
            if known.get(&keyword).is_none() {
                return Err(PyTypeError::new_err(format!(
                    "there is no keyword '{keyword}'; help(grainwise.Engine) lists the settings"
                )));
            }
            let value = match &*keyword {
                "no_answer" | "sheets" => keywords.take::<Names>(&keyword)?.map(|names| names.0.into()),
                _ => keywords.take_setting::<Value>(&keyword)?,
            };
            given.extend(value.map(|value| (keyword, value)));
        }
        Ok(Self(given))
    }

    pub fn over(&self, settings: &InputSettings) -> Result<InputSettings> {
        self.0.iter().try_fold(settings.clone(), |settings, (keyword, value)| {
            let mut all = serde_json::json!(settings);
            match (&mut all[keyword], value.clone()) {
                (Value::Object(columns), Value::Object(more)) => columns.extend(more),
                (setting, value) => *setting = value,
            }
            let settings: InputSettings = serde_json::from_value(all)
                .map_err(|cause| Invalid::setting("input").error(format!("`{keyword}`: {cause}")))?;
            settings.check().map(|()| settings)
        })
    }
}
