//! The tables of the change feed.

use super::parts::Parts;
use crate::{
    engine::{
        read::{feed::ChangeFilter, students::StateReader},
        state::{Change, ChangeKind, Cursor},
    },
    model::MasteryStatus,
    types::{Chance, Result, Table, TableBuilder, TableWriter, Time},
};

/// A change, with what is particular to its kind.
struct Row<T> {
    student: String,
    responses: u32,
    time: Option<Time>,
    sequence: u64,
    own: T,
}

struct Switch {
    levels: [String; 2],
    chances: [f32; 2],
}

struct StatusChange {
    level: String,
    node: String,
    statuses: [MasteryStatus; 2],
    p: f32,
    known: f32,
    overridden: bool,
}

pub(super) fn switches(reader: &StateReader, only: Option<&str>, out: &mut dyn TableWriter) -> Result<()> {
    let own = |kind| match kind {
        ChangeKind::Switch { from, to, p_from, p_to } => Some(Switch { levels: [from, to], chances: [p_from, p_to] }),
        _ => None,
    };
    write(reader, only, out, own, |table| {
        table
            .with_each(["from", "to"], |row, place| &row.own.levels[place])
            .with_each(["p_from", "p_to"], |row, place| Chance(row.own.chances[place]))
            .with("sequence", |row| row.sequence)
    })
}

pub(super) fn mastery_history(reader: &StateReader, only: Option<&str>, out: &mut dyn TableWriter) -> Result<()> {
    let own = |kind| match kind {
        ChangeKind::Mastery { level, node, from, to, p, known, overridden } => {
            Some(StatusChange { level, node, statuses: [from, to], p, known, overridden })
        }
        _ => None,
    };
    write(reader, only, out, own, |table| {
        table
            .with("level", |row| &row.own.level)
            .with("node", |row| &row.own.node)
            .with_each(["from", "to"], |row, place| row.own.statuses[place].as_str())
            .with("known", |row| Chance(row.own.known))
            .with("p", |row| Chance(row.own.p))
            .with("sequence", |row| row.sequence)
            .with("overridden", |row| row.own.overridden)
    })
}

fn write<T: Sync>(
    reader: &StateReader,
    only: Option<&str>,
    out: &mut dyn TableWriter,
    own: impl Fn(ChangeKind) -> Option<T>,
    own_columns: impl for<'a> Fn(TableBuilder<'a, Row<T>>) -> TableBuilder<'a, Row<T>>,
) -> Result<()> {
    let mut parts = Parts::new(out, |rows: &[Row<T>], out| {
        let table = Table::of(rows)
            .with("student", |row| &row.student)
            .with("responses", |row| row.responses)
            .with("time", |row| row.time);
        out.write(&own_columns(table).build())
    });
    let (mut cursor, end) = (Cursor::default(), *reader.core.head.lock());
    let filter = ChangeFilter { student: only.map(Into::into), class: None };
    while cursor.sequence < end.sequence {
        let page = reader.changes(&filter, cursor, Table::PART)?;
        let row = |Change { student, responses, time, sequence, kind, .. }| {
            Some(Row { student, responses, time, sequence, own: own(kind)? })
        };
        parts.add(page.changes.into_iter().filter_map(row))?;
        cursor = page.cursor;
    }
    parts.finish()
}
