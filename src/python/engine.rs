//! The class `Engine`: opening and closing it, and the way to it for the calls in the files beside this.

use std::{io, path::PathBuf, sync::Arc};

use parking_lot::{Mutex, RwLock};
use pyo3::{prelude::*, types::PyDict};

use super::{
    arguments::Keywords,
    calls,
    frames::{Batches, Library, optional_document},
    settings::Settings,
    state::OpenState,
};
use crate::{
    api::{Choices, Request, answer_as_owner},
    config::InputSettings,
    engine::Engine,
    input::{Reader, TimeReader},
    types::{Invalid, Result, TableWriter, Time},
};

/// The student model. With a `state` directory it is durable, and goes on from what is there; else it is in memory.
///
/// `skills` and `parameters` are frames or paths. The settings are:
///   levels, preset          as the flags --levels and --preset
///   model, mastery, store   dicts, as those tables of the configuration
///   config                  the path of a configuration file
///   frames                  "pandas", "polars" or "pyarrow"; by default, the kind that it was last given
///   progress                whether long calls show a bar
///   and those of [input]    columns={"student": "pupil"}, time_zone, time_unit, date_order, pass_mark, no_answer,
///                           later_attempts, skill_rows, tag_separator, if_ambiguous, format and the rest
#[pyclass(name = "Engine", module = "grainwise", frozen)]
pub(super) struct PyEngine {
    /// None once it is closed. A call holds this lock, so that closing waits for it.
    state: RwLock<Option<Arc<OpenState>>>,
    course: Option<String>,
    pub(super) input: InputSettings,
    pub(super) times: TimeReader,
    frames: Option<Library>,
    last_given: Mutex<Library>,
    shows_progress: bool,
    pub(super) last_replay: Mutex<Option<serde_json::Value>>,
}

#[pymethods]
impl PyEngine {
    #[new]
    #[pyo3(signature = (state=None, *, skills=None, course=None, parameters=None, freeze=false, **settings))]
    fn new<'py>(
        py: Python<'py>,
        state: Option<PathBuf>,
        skills: Option<&Bound<'py, PyAny>>,
        course: Option<String>,
        parameters: Option<&Bound<'py, PyAny>>,
        freeze: bool,
        settings: Option<Bound<'py, PyDict>>,
    ) -> PyResult<Self> {
        let settings = Settings::new(skills, course.clone(), Keywords::new(py, settings))?;
        let parameters = optional_document("parameters", parameters)?;
        let directory = state.or_else(|| settings.state());
        let course = course.filter(|_| directory.is_some());
        let (state, input) = calls::long(py, settings.shows_progress, || {
            OpenState::open(directory.as_deref(), &Choices { parameters, freeze, ..settings.choices() })
        })?;
        Ok(Self {
            state: RwLock::new(Some(state)),
            course,
            times: TimeReader::new(&input)?,
            input,
            frames: settings.frames,
            last_given: Mutex::new(settings.library(None)),
            shows_progress: settings.shows_progress,
            last_replay: Mutex::default(),
        })
    }

    /// Stores the estimates, and lets go of the state directory unless another engine here has it too.
    /// Responses are durable without it.
    fn close(&self, py: Python) -> PyResult<()> {
        let close = |state: Arc<OpenState>| state.with(None, |engine| engine.clone().close());
        calls::long(py, self.shows_progress, || self.state.write().take().map_or(Ok(()), close))
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python, _exception: &Bound<PyAny>) -> PyResult<()> {
        self.close(py)
    }

    fn __repr__(&self, py: Python) -> String {
        let describe = |engine: &Engine| {
            let (status, place) = (engine.status(), engine.directory().map(|path| path.display().to_string()));
            let place = place.unwrap_or_else(|| "memory".into());
            Ok(format!("in {place}: {} responses of {} students", status.responses, status.students))
        };
        format!("<grainwise.Engine {}>", self.quick(py, describe).unwrap_or_else(|_| "that is closed".into()))
    }
}

impl PyEngine {
    fn with_engine<T>(&self, work: impl FnOnce(&Engine) -> Result<T>) -> Result<T> {
        let closed = || Invalid::Argument.error("the engine is closed; open another");
        self.state.read().as_ref().ok_or_else(closed)?.with(self.course.as_deref(), work)
    }

    pub(super) fn quick<T: Send>(&self, py: Python, work: impl FnOnce(&Engine) -> Result<T> + Send) -> PyResult<T> {
        calls::quick(py, || self.with_engine(work))
    }

    pub(super) fn long<T: Send>(&self, py: Python, work: impl FnOnce(&Engine) -> Result<T> + Send) -> PyResult<T> {
        calls::long(py, self.shows_progress, || self.with_engine(work))
    }

    pub(super) fn ask<R: Request<Reply: Send> + Send>(&self, py: Python, request: R) -> PyResult<R::Reply> {
        self.quick(py, |engine| answer(engine, request))
    }

    pub(super) fn ask_long<R: Request<Reply: Send> + Send>(&self, py: Python, request: R) -> PyResult<R::Reply> {
        self.long(py, |engine| answer(engine, request))
    }

    pub(super) fn frame<'py>(
        &self,
        py: Python<'py>,
        work: impl FnOnce(&Engine, &mut dyn TableWriter) -> Result<()> + Send,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut batches = Batches::new(self.library());
        self.long(py, |engine| work(engine, &mut batches))?;
        batches.into_frame(py)
    }

    pub(super) fn library(&self) -> Library {
        self.frames.unwrap_or_else(|| *self.last_given.lock())
    }

    pub(super) fn note_given(&self, library: Option<Library>) {
        library.into_iter().for_each(|library| *self.last_given.lock() = library);
    }
}

pub(super) fn answer<R: Request>(engine: &Engine, request: R) -> Result<R::Reply> {
    answer_as_owner(request, engine, &mut io::sink())
}

pub(super) fn reader(engine: &Engine, input: &InputSettings) -> Reader {
    Reader::new(input, &engine.picked_levels(), Time::now())
}
