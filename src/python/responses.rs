//! `Engine.replay` and `Engine.observe`

use std::{borrow::Cow, sync::Arc};

use pyo3::{
    exceptions::PyTypeError,
    intern,
    prelude::*,
    types::{PyBool, PyDateTime, PyDict, PyFloat, PyInt, PyString},
};
use serde::Serializer;
use serde_json::Value;

use super::{
    arguments::{Keywords, Logs, Name, Names},
    engine::{PyEngine, reader},
    frames::Batches,
    results::plain,
    settings::InputKeywords,
};
use crate::{
    api::{ReplayReport, read_logs, tell_of_exceptions},
    engine::Keeping,
    types::{Invalid, Outcome, Time},
};

#[pymethods]
impl PyEngine {
    /// Predicts each response of a log and then learns it, in time order. A log is a frame, a path, or a list of them.
    ///
    /// The result has a row for each of the log's, in its order: `p_correct` and the rest, and a `status` that says why
    /// a row has none. The keywords are settings of [input], for this log alone.
    #[pyo3(signature = (log, *, skip_bad_rows=false, **input))]
    fn replay<'py>(
        &self,
        log: &Bound<'py, PyAny>,
        skip_bad_rows: bool,
        input: Option<Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, logs) = (log.py(), Logs::new(log)?);
        let input = InputKeywords::new(Keywords::new(py, input))?.over(&self.input)?;
        self.note_given(logs.library);
        let mut batches = Batches::new(self.library());
        self.long(py, |engine| {
            let logs = read_logs(&reader(engine, &input), &logs.documents()?, skip_bad_rows)?;
            let (replay, mut predictions) = engine.replay_keeping(&logs, None, Keeping::All)?;
            engine.checkpoint()?;
            tell_of_exceptions(&replay.summary, &logs);
            if let known @ 1.. = replay.summary.duplicates {
                log::warn!("{known} responses were known already, so they count once and have no new predictions");
            }
            *self.last_replay.lock() = Some(serde_json::json!(ReplayReport::new(&replay, &logs, &engine.status())));
            predictions.align_with(&logs);
            predictions.table(&logs).with("status", |row| row.status.as_str()).build().write_to(&mut batches)
        })?;
        batches.beside(py, Some(log))
    }

    /// What the last replay did, and how well it predicted, as `grainwise replay --json` prints it.
    #[getter]
    fn get_last_replay<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let report = self.last_replay.lock().clone();
        plain(py, &report)
    }

    /// Takes one response, and returns its verdict once it is learned and, with a state, durable.
    ///
    /// The fields are those of a log's row: time, id, skill, attempt, hinted, and any level named in `levels`.
    #[pyo3(signature = (student, item, correct, **fields))]
    fn observe<'py>(
        &self,
        student: Name,
        item: Name,
        correct: &Bound<'py, PyAny>,
        fields: Option<Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut record = vec![
            ("student".into(), student.0.into()),
            ("item".into(), item.0.into()),
            ("correct".into(), cell(correct)?),
        ];
        for (field, value) in fields.into_iter().flatten() {
            record.push((field.extract::<String>()?.into(), cell(&value)?));
        }
        let bodies = Arc::clone(&self.bodies.read());
        let submission = bodies.responses(&as_object(&record), Time::now(), 1)?;
        if let Some(field) = submission.ignored.first() {
            return Err(PyTypeError::new_err(format!(
                "a response has no field '{field}'; name a level in `levels` to use it"
            )));
        }
        let verdict = self.quick(correct.py(), |engine| match engine.submit(&[submission])?.remove(0).remove(0) {
            verdict if verdict.status == Outcome::Rejected => {
                Err(Invalid::Argument.error(verdict.reason.unwrap_or_default()))
            }
            verdict => Ok(verdict),
        })?;
        // Without text in between, `p_correct` is that of a replay to the bit.
        Ok(pythonize::pythonize(correct.py(), &verdict)?)
    }
}

/// A response is read as one over HTTP is.
fn as_object(record: &[(Cow<str>, Value)]) -> Vec<u8> {
    let mut json = Vec::with_capacity(256);
    let pairs = record.iter().map(|(field, value)| (field, value));
    serde_json::Serializer::new(&mut json).collect_map(pairs).expect("it is plain data");
    json
}

/// A value as a frame's cell would hold it.
fn cell(value: &Bound<PyAny>) -> PyResult<Value> {
    let py = value.py();
    Ok(if value.is_none() {
        Value::Null
    } else if let Ok(flag) = value.cast::<PyBool>() {
        flag.is_true().into()
    } else if value.is_instance_of::<PyString>() || value.is_instance_of::<PyInt>() {
        value.extract::<Name>()?.0.into()
    } else if value.is_instance_of::<PyDateTime>() && value.eq(value)? {
        // pandas' own printing takes longer than the whole response. Its NaT is a datetime too, unequal to itself.
        py.get_type::<PyDateTime>().call_method1(intern!(py, "isoformat"), (value,))?.extract::<String>()?.into()
    } else if let Ok(number) = value.cast::<PyFloat>() {
        number.value().to_string().into()
    } else if value.hasattr(intern!(py, "__len__"))? {
        value.extract::<Names>()?.0.into()
    } else {
        value.str()?.to_str()?.into()
    })
}
