//! `Engine.replay` and `Engine.observe`

use std::collections::BTreeMap;

use pyo3::{
    intern,
    prelude::*,
    types::{PyDateTime, PyDict},
};

use super::{
    arguments::{Keywords, Logs, Name, Names},
    engine::{PyEngine, reader},
    frames::Batches,
    results::plain,
    settings::InputKeywords,
};
use crate::{
    api::{ReplayReport, read_logs, tell_of_exceptions},
    engine::{Keeping, Verdict},
    input::TimeReader,
    types::{Invalid, NODE_SEPARATOR, Outcome, Precision, Response, Result, Tag, Time, When},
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
    /// For an item that the skills table lacks, `skill` gives its skills, and `tags` its nodes on any levels.
    #[pyo3(signature = (student, item, correct, *, time=None, id=None, skill=None, tags=None, attempt=1, hinted=false))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn observe<'py>(
        &self,
        py: Python<'py>,
        student: Name,
        item: Name,
        correct: &Bound<'py, PyAny>,
        time: Option<&Bound<'py, PyAny>>,
        id: Option<Name>,
        skill: Option<Names>,
        tags: Option<BTreeMap<String, Names>>,
        attempt: u32,
        hinted: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let when = time.map_or(Ok(When::Unknown), |time| when(time, &self.times))?;
        let mut response = Response {
            time: when.time(),
            date_only: when.precision() == Some(Precision::Day),
            id: id.map(|id| id.0),
            attempt,
            hinted,
            ..Response::new(student.0, item.0, outcome(correct)?)
        };
        for (level, Names(nodes)) in tags.into_iter().flatten().chain(skill.map(|skill| (Tag::SKILL.into(), skill))) {
            let nodes = nodes.iter().flat_map(|cell| cell.split(NODE_SEPARATOR));
            response.tags.extend(nodes.map(|node| Tag { level: level.clone(), node: node.into() }));
        }
        let verdict = self.quick(py, |engine| match engine.observe(&response)? {
            Verdict { status: Outcome::Rejected, reason, .. } => {
                Err(Invalid::Argument.error(reason.unwrap_or_default()))
            }
            verdict => Ok(verdict),
        })?;
        // Without text in between, `p_correct` is that of a replay to the bit.
        Ok(pythonize::pythonize(py, &verdict)?)
    }
}

fn outcome(correct: &Bound<PyAny>) -> Result<bool> {
    match correct.extract::<f64>() {
        Ok(0.0) => Ok(false),
        Ok(1.0) => Ok(true),
        _ => Err(Invalid::Argument.error(format!(
            "`correct` is {correct:?}; give True or 1 for a right answer, and False or 0 for a wrong one"
        ))),
    }
}

/// A datetime with a zone is a moment. Anything else is read as a log's cell is.
fn when(time: &Bound<PyAny>, reader: &TimeReader) -> PyResult<When> {
    let py = time.py();
    // pandas' NaT is a datetime too, unequal to itself.
    let text = if !time.is_instance_of::<PyDateTime>() || !time.eq(time)? {
        time.str()?.into_any()
    } else if time.getattr(intern!(py, "tzinfo"))?.is_none() {
        // pandas' own printing takes longer than the whole response.
        py.get_type::<PyDateTime>().call_method1(intern!(py, "isoformat"), (time,))?
    } else {
        let microseconds = (time.call_method0(intern!(py, "timestamp"))?.extract::<f64>()? * 1e6).round() as i64;
        return Ok(When::Given(Time(microseconds.div_euclid(1000)), Precision::Millisecond));
    };
    Ok(reader.read(text.extract()?)?)
}
