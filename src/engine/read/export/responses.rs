//! The table of responses, which replays to the same estimates.

use std::collections::BTreeSet;

use super::parts::Parts;
use crate::{
    engine::read::students::StateReader,
    store::scan_counted,
    types::{Cell, Kind, NODE_SEPARATOR, Precision, Result, StudentId, Table, TableWriter, TaskName, Time, When},
};

struct ResponseRow<'a> {
    student: &'a str,
    task: &'a TaskName<'a>,
    when: When,
    correct: bool,
    id: String,
    order: u64,
    ends_delivery: bool,
}

pub(super) fn responses(reader: &StateReader, only: Option<StudentId>, out: &mut dyn TableWriter) -> Result<()> {
    let state = reader.core.state.read();
    let (journal, end, has_relearned) = (state.journal.clone(), state.position, state.metadata.census.has_relearned);
    let (students, keys) = (state.catalog.students.current_names(), state.catalog.task_keys.clone());
    drop(state);
    let tasks: Vec<TaskName> = keys.iter().map(TaskName::from_key).collect();
    let levels: BTreeSet<&str> = tasks.iter().flat_map(|task| &task.tags).map(|&(level, _)| level).collect();
    let (levels, now) = (&Vec::from_iter(levels), Time::now());
    let mut parts = Parts::new(out, |rows: &[ResponseRow], out| {
        let nodes = |row: &ResponseRow, place: usize| {
            let nodes = row.task.tags.iter().filter(|(level, _)| *level == levels[place]).map(|&(_, node)| node);
            nodes.collect::<Vec<_>>().join(NODE_SEPARATOR)
        };
        let table = Table::of(rows)
            .with("student", |row| row.student)
            .with("item", |row| row.task.item)
            .with_cells("time", Kind::Time, |row| time_cell(row.when, now))
            .with("correct", |row| row.correct)
            .with("id", |row| &row.id)
            .with("scaffold_of", |row| row.task.scaffold_of)
            .with("applied_order", |row| row.order)
            .with_each(levels.iter().map(|level| format!("tag:{level}")), nodes)
            // With this, a replay learns students again at the same points.
            .with_each(has_relearned.then_some("ends_delivery"), |row, _| row.ends_delivery);
        out.write(&table.build())
    });
    let mut order = 0;
    scan_counted(&journal, end, |student, answer| {
        if only.is_some_and(|only| only != student) {
            return Ok(());
        }
        order += 1;
        parts.add([ResponseRow {
            student: students.get(student),
            task: &tasks[answer.task],
            when: answer.when(),
            correct: answer.correct(),
            id: answer.id.into(),
            order,
            ends_delivery: answer.ends_delivery(),
        }])
    })?;
    parts.finish()
}

fn time_cell(when: When, now: Time) -> Cell<'static> {
    match when {
        When::Given(day, Precision::Day) if day.0 % Time::DAY == 0 => Cell::Day(day),
        // Only a stray clock stamps an arrival that is yet to come, and no state would take it.
        When::Arrival(time) => Cell::Time(time.min(now)),
        when => when.time().map_or(Cell::Empty, Cell::Time),
    }
}
