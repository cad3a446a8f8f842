//! Python's values as the requests' own.

use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    types::{PyBytes, PyDict, PyList, PyString, PyTuple},
};
use serde::de::DeserializeOwned;

use super::frames::{Library, document, library_of};
use crate::{
    api::{Scope, Who},
    engine::Focus,
    input::Document,
    model::Within,
    types::{Invalid, Result, Time},
};

/// A name, or a number that stands for one as it does in a frame.
pub(super) struct Name(pub String);

impl FromPyObject<'_, '_> for Name {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        if value.is_instance_of::<PyString>() {
            return value.extract().map(Self);
        }
        let number = value.extract::<i128>().map(|whole| whole.to_string()).ok();
        let number = number.or_else(|| {
            value.extract::<f64>().ok().filter(|number| number.is_finite()).map(|number| number.to_string())
        });
        number
            .map(Self)
            .ok_or_else(|| PyTypeError::new_err(format!("{:?} is no name; give a string or a number", *value)))
    }
}

/// One name, or any collection of them.
#[derive(Default)]
pub(super) struct Names(pub Vec<String>);

impl FromPyObject<'_, '_> for Names {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        let is_one = value.is_instance_of::<PyString>() || value.is_instance_of::<PyBytes>();
        match value.try_iter().ok().filter(|_| !is_one) {
            None => Ok(Self(vec![value.extract::<Name>()?.0])),
            Some(_) if !value.is_instance_of::<PyList>() && library_of(&value)?.is_some() => {
                Err(PyTypeError::new_err("a frame is no list of names; give one of its columns"))
            }
            Some(names) => names.map(|name| Ok(name?.extract::<Name>()?.0)).collect::<PyResult<_>>().map(Self),
        }
    }
}

impl Names {
    pub fn or_empty(names: Option<Self>) -> Vec<String> {
        names.unwrap_or_default().0
    }

    pub fn within(self) -> Within {
        Within::of(self.0)
    }
}

/// A date or a datetime, or its ISO text.
#[derive(Clone, Copy)]
pub(super) struct Moment(pub Time);

impl FromPyObject<'_, '_> for Moment {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(Self(value.str()?.to_str()?.parse()?))
    }
}

impl Moment {
    pub fn time(moment: Option<Self>) -> Option<Time> {
        moment.map(|moment| moment.0)
    }
}

pub(super) fn focus(within: Option<Names>, at: Option<Moment>) -> Focus {
    Focus { within: within.map(Names::within), at: Moment::time(at) }
}

pub(super) fn scope(students: Option<Names>, class_name: Option<Name>, focus: Focus) -> Result<Scope> {
    let who = match (students, class_name) {
        (Some(_), Some(_)) => return Err(Invalid::Argument.error("give `students` or `class_name`, not both")),
        (Some(students), None) => Who::Students(students.0),
        (None, class) => class.map_or(Who::Everybody, |class| Who::Class(class.0)),
    };
    Ok(Scope { who, focus })
}

/// One of a setting's spellings, as the configuration has them.
pub(super) fn choice<T: DeserializeOwned>(keyword: &str, spelling: &str) -> Result<T> {
    let spelling = serde_json::Value::from(spelling.replace('_', "-"));
    serde_json::from_value(spelling).map_err(|cause| Invalid::Argument.error(format!("`{keyword}`: {cause}")))
}

/// A frame, a file, a folder, or a list of them.
pub(super) struct Logs {
    documents: Vec<Document>,
    /// That of the first frame.
    pub library: Option<Library>,
}

impl Logs {
    pub fn new(value: &Bound<PyAny>) -> PyResult<Self> {
        if !value.is_instance_of::<PyList>() && !value.is_instance_of::<PyTuple>() {
            return Ok(Self { documents: vec![document("log", value)?], library: library_of(value)? });
        }
        let mut logs = Self { documents: Vec::new(), library: None };
        for (place, log) in value.try_iter()?.enumerate() {
            let log = log?;
            logs.documents.push(document(&format!("log[{place}]"), &log)?);
            logs.library = logs.library.or(library_of(&log)?);
        }
        Ok(logs)
    }

    pub fn documents(self) -> Result<Vec<Document>> {
        let expanded = |document| match document {
            Document::File(path) => Document::under(&[path]),
            frame => Ok(vec![frame]),
        };
        Ok(self.documents.into_iter().map(expanded).collect::<Result<Vec<_>>>()?.concat())
    }
}

/// A call's further keywords, from which each part takes its own.
pub(super) struct Keywords<'py>(pub Bound<'py, PyDict>);

impl<'py> Keywords<'py> {
    pub fn new(py: Python<'py>, keywords: Option<Bound<'py, PyDict>>) -> Self {
        Self(keywords.unwrap_or_else(|| PyDict::new(py)))
    }

    /// None stands for no value.
    pub fn take<T: FromPyObjectOwned<'py>>(&self, keyword: &str) -> PyResult<Option<T>> {
        let value = self.0.call_method1("pop", (keyword, None::<bool>))?;
        let noted =
            |error: PyErr| error.add_note(value.py(), format!("while processing '{keyword}'")).err().unwrap_or(error);
        value.extract::<Option<T>>().map_err(|error| noted(error.into()))
    }

    pub fn refuse_rest(&self) -> PyResult<()> {
        self.0
            .keys()
            .iter()
            .next()
            .map_or(Ok(()), |keyword| Err(PyTypeError::new_err(format!("there is no keyword '{keyword}'"))))
    }

    /// A value in the form that the configuration has it.
    pub fn take_setting<T: DeserializeOwned>(&self, keyword: &str) -> PyResult<Option<T>> {
        let read = |value: Bound<PyAny>| {
            pythonize::depythonize(&value)
                .map_err(|cause| Invalid::setting(keyword).error(format!("`{keyword}`: {cause}")))
        };
        Ok(self.take(keyword)?.map(read).transpose()?)
    }
}
