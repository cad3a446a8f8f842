//! Replies as the package's own classes.

use pyo3::{
    intern,
    prelude::*,
    types::{PyDict, PyString},
};
use serde::Serialize;

use super::frames::Batches;

pub(super) type Answer<'py> = PyResult<Bound<'py, PyAny>>;

/// What its JSON would be read as. By way of text, so that an f32 reads as it is printed.
pub(super) fn plain<'py>(py: Python<'py>, reply: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    let json = serde_json::to_string(reply).expect("replies are plain data");
    py.import(intern!(py, "json"))?.call_method1(intern!(py, "loads"), (json,))
}

pub(super) fn class<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("grainwise._results")?.getattr(name)
}

/// What a `Report` holds beside its figures.
pub(super) struct Report<'py> {
    py: Python<'py>,
    pub tables: Bound<'py, PyDict>,
    text: Option<String>,
    page: Option<Bound<'py, PyAny>>,
}

impl<'py> Report<'py> {
    pub fn new(py: Python<'py>, text: Option<String>) -> Self {
        Self { py, tables: PyDict::new(py), text, page: None }
    }

    pub fn with_tables(self, tables: impl IntoIterator<Item = (&'static str, Batches)>) -> PyResult<Self> {
        for (name, table) in tables {
            self.tables.set_item(name, table.into_frame(self.py)?)?;
        }
        Ok(self)
    }

    /// `draw` is called with the keywords only if the page is looked at.
    pub fn with_page(self, draw: Bound<'py, PyAny>, keywords: &Bound<'py, PyDict>) -> PyResult<Self> {
        let page = self.py.import("functools")?.call_method("partial", (draw,), Some(keywords))?;
        Ok(Self { page: Some(page), ..self })
    }

    pub fn with_drawn_page(self, html: &str) -> Self {
        Self { page: Some(PyString::new(self.py, html).into_any()), ..self }
    }

    pub fn of(self, class_name: &str, figures: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
        class(self.py, class_name)?.call1((plain(self.py, figures)?, self.tables, self.text, self.page))
    }
}
