//! Results on standard output: tables for people, or JSON. Users' text cannot steer the terminal.

use std::{fmt::Display, io::Write};

use serde::Serialize;

pub(super) use crate::api::text::figure;
use crate::{
    api::text,
    types::{Error, Result, on_one_line},
};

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

pub(super) fn table<Row: AsRef<[String]>>(
    out: &mut dyn Write,
    header: &[&str],
    rows: impl IntoIterator<Item = Row>,
) -> Result<()> {
    out.write_all(text::table(header, rows).as_bytes()).map_err(failed)
}
