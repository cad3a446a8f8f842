//! A teacher's and an operator's changes to an `Engine`.

use std::path::PathBuf;

use pyo3::{prelude::*, types::PyDict};

use super::{
    arguments::{Keywords, Name, Names, choice},
    engine::{PyEngine, answer},
    results::plain,
    settings::Settings,
};
use crate::{
    api::{
        AcceptPlacement, Backup, Check, Erase, MergeStudents, Reconfigure, ResetItem, ResetStudent, SetClasses,
        SetFrozen, SetOverride, SetPin, VoidResponse,
    },
    engine::Options,
    types::Class,
};

#[pymethods]
impl PyEngine {
    /// Stops or resumes the learning of item and skill parameters. Students go on being learned.
    #[pyo3(signature = (frozen=true))]
    fn freeze(&self, py: Python, frozen: bool) -> PyResult<()> {
        self.ask(py, SetFrozen(frozen))
    }

    /// Takes a response back, and recomputes its student. False if it was void already.
    fn void(&self, py: Python, student: Name, id: Name) -> PyResult<bool> {
        Ok(self.ask(py, VoidResponse { student: student.0, id: id.0 })?.voided)
    }

    /// Holds a student at a level, or with None lets the evidence decide again.
    fn pin(&self, py: Python, student: Name, level: Option<String>) -> PyResult<()> {
        self.ask(py, SetPin { student: student.0, level }).map(drop)
    }

    /// Sets a student's status on a node to "mastered" or "learning", or with None lets their answers decide again.
    fn set_override(&self, py: Python, student: Name, node: Name, status: Option<&str>) -> PyResult<()> {
        let status = status.map(|status| choice("status", status)).transpose()?;
        self.ask(py, SetOverride { student: student.0, node: node.0, status }).map(drop)
    }

    /// Starts a student afresh on a unit.
    fn reset(&self, py: Python, student: Name, within: Names) -> PyResult<()> {
        self.ask(py, ResetStudent { student: student.0, within: within.within() }).map(drop)
    }

    /// Excuses the skills that placement has found a student to know, and returns them.
    #[pyo3(signature = (student, *, within=None))]
    fn place(&self, py: Python, student: Name, within: Option<Names>) -> PyResult<Vec<String>> {
        Ok(self.ask(py, AcceptPlacement { student: student.0, within: within.map(Names::within) })?.excused)
    }

    /// Joins two accounts of one student.
    fn merge<'py>(&self, py: Python<'py>, student: Name, into: Name) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &self.ask(py, MergeStudents { from: student.0, into: into.0 })?)
    }

    /// Forgets what was learned of an item that has been mended.
    fn reset_item(&self, py: Python, item: Name) -> PyResult<()> {
        self.ask(py, ResetItem(item.0))
    }

    /// Makes a class, or replaces its students.
    fn set_class(&self, py: Python, name: Name, students: Names) -> PyResult<()> {
        self.ask(py, SetClasses(vec![Class { name: name.0, students: students.0 }])).map(drop)
    }

    /// Removes students from every course and file of the state.
    fn erase<'py>(&self, py: Python<'py>, students: Names) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &self.ask_long(py, Erase::Students(students.0))?)
    }

    /// Copies the state into a new or empty directory.
    fn backup(&self, py: Python, directory: PathBuf) -> PyResult<()> {
        self.ask_long(py, Backup(directory))
    }

    /// Reads the whole state, and raises StateError if any of it is damaged.
    fn check(&self, py: Python) -> PyResult<()> {
        self.ask_long(py, Check).map(drop)
    }

    /// Makes the estimates again from all the responses, under any new skills or settings. Returns what changed.
    #[pyo3(signature = (*, skills=None, **settings))]
    fn rebuild<'py>(
        &self,
        py: Python<'py>,
        skills: Option<&Bound<'py, PyAny>>,
        settings: Option<Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let settings = Settings::new(skills, None, Keywords::new(py, settings))?;
        let difference = self.long(py, |engine| {
            // The settings of [input] are only for reading the table.
            let options =
                Options { input: None, ..settings.choices().options(self.input.clone(), &engine.picked_levels())?.0 };
            answer(engine, Reconfigure { options: Box::new(options), dry_run: false, rebuilds: true })
        })?;
        plain(py, &difference)
    }
}
