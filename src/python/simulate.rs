//! `simulate`

use pyo3::{prelude::*, types::PyTuple};

use super::{
    arguments::choice,
    calls,
    frames::{Batches, Library},
    results::class,
};
use crate::{
    simulate::{Learning, Options, Simulation},
    types::{Result, StudentsRow, StudentsTable, Table, TableWriter, progress},
};

/// The log, skills, students and exam of simulated students of known grain, as `grainwise simulate` writes them.
#[pyfunction]
#[pyo3(signature = (students=30, responses=300, *, seed=1, changing=0.1, paper_shaped=false, learning=false, frames="pandas"))]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub(super) fn simulate<'py>(
    py: Python<'py>,
    students: u32,
    responses: u32,
    seed: u64,
    changing: f64,
    paper_shaped: bool,
    learning: bool,
    frames: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let options =
        Options { students, responses, seed, changing, paper_shaped, learning: learning.then(Learning::default) };
    let library = choice("frames", frames)?;
    let tables = calls::long(py, true, || {
        let simulation = Simulation::new(&options)?;
        let [skills, exam] =
            [simulation.skills(), simulation.exam_table()].map(|table| Batches::of(library, &table.table()));
        let log = progress::stage("simulating", u64::from(options.students) * u64::from(responses), || {
            log(library, &simulation)
        });
        Ok([log?, skills?, students_frame(library, &simulation.students())?, exam?])
    })?;
    let frames = tables.into_iter().map(|table| table.into_frame(py)).collect::<PyResult<Vec<_>>>()?;
    class(py, "Simulation")?.call1(PyTuple::new(py, frames)?)
}

fn log(library: Library, simulation: &Simulation) -> Result<Batches> {
    const ROWS_AT_ONCE: usize = 1 << 18;
    let (mut responses, mut batches) = (simulation.responses().peekable(), Batches::new(library));
    loop {
        let rows: Vec<_> = responses.by_ref().take(ROWS_AT_ONCE).collect();
        let table = Table::of(&rows)
            .with("student", |row| &row.student)
            .with("item", |row| &row.item)
            .with("time", |row| row.time)
            .with("correct", |row| u32::from(row.correct));
        batches.write(&table.build())?;
        progress::advance(rows.len() as u64);
        if responses.peek().is_none() {
            return Ok(batches);
        }
    }
}

fn students_frame(library: Library, students: &StudentsTable) -> Result<Batches> {
    let mut table = Table::of(&students.rows).with("student", |row| &row.student);
    for (column, name) in students.attributes.iter().enumerate() {
        let count = move |row: &StudentsRow| row.values[column].as_ref().map(|value| value.parse::<u64>().ok());
        table = match students.rows.iter().filter_map(count).all(|count| count.is_some()) {
            true => table.with(name, move |row| count(row).flatten()),
            false => table.with(name, move |row| row.values[column].as_ref()),
        };
    }
    Batches::of(library, &table.with("score", |row| row.score).build())
}
