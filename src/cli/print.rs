//! Results on standard output: tables for people, or JSON. Users' text cannot steer the terminal.

use std::{fmt::Display, io::Write};

use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

use crate::types::{Error, Result, on_one_line};

pub(super) fn failed(source: std::io::Error) -> Error {
    Error::cannot("write the output")(source)
}

/// One line. Any line break in it is spelled out.
pub(super) fn line(out: &mut dyn Write, text: impl Display) -> Result<()> {
    writeln!(out, "{}", on_one_line(&text.to_string())).map_err(failed)
}

pub(crate) fn json(out: &mut dyn Write, value: &(impl Serialize + ?Sized)) -> Result<()> {
    serde_json::to_writer_pretty(&mut *out, value).map_err(|cause| failed(cause.into()))?;
    writeln!(out).map_err(failed)
}

/// `value` as JSON, or as `for_people` prints it.
pub(super) fn either<T: Serialize + ?Sized>(
    out: &mut dyn Write,
    as_json: bool,
    value: &T,
    for_people: impl FnOnce(&mut dyn Write, &T) -> Result<()>,
) -> Result<()> {
    if as_json { json(out, value) } else { for_people(out, value) }
}

/// A blank line and a table, with columns of numbers set to the right.
pub(super) fn table<Row: AsRef<[String]>>(
    out: &mut dyn Write,
    header: &[&str],
    rows: impl IntoIterator<Item = Row>,
) -> Result<()> {
    let (mut table, mut is_numeric) = (Table::new(), vec![true; header.len()]);
    table.load_style(presets::NOTHING).set_header(header.iter().map(|name| on_one_line(name)));
    for row in rows {
        for (is_numeric, cell) in is_numeric.iter_mut().zip(row.as_ref()) {
            *is_numeric &= cell.trim_end_matches('%').parse::<f64>().is_ok() || matches!(cell.as_str(), "" | "-");
        }
        table.add_row(row.as_ref().iter().map(|cell| on_one_line(cell)));
    }
    for (column, is_numeric) in table.column_iter_mut().zip(is_numeric) {
        column.set_padding((2, 0));
        column.set_cell_alignment(if is_numeric { CellAlignment::Right } else { CellAlignment::Left });
    }
    writeln!(out, "\n{}", table.trim_fmt()).map_err(failed)
}

/// A figure to so many decimals, or a dash.
pub(super) fn figure(value: Option<f64>, decimals: usize) -> String {
    value.map_or("-".into(), |value| format!("{value:.decimals$}"))
}
