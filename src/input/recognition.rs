//! Telling a log's format from its beginning.

use super::{
    formats::{self, Layout, Objects, Sequences},
    json::{self, Framing},
    reader::Reader,
    stream::Input,
    table_shape::TableShape,
};
use crate::{
    config::Format,
    types::{ColumnUse, Result},
};

#[derive(Clone)]
pub(super) enum FileShape {
    Empty,
    Table(TableShape, Layout),
    Sequences(Sequences),
    Json(Framing, Objects),
}

/// A file's shape, the same in words, and the use of each of its columns.
pub(super) fn recognise(reader: &Reader, input: &Input) -> Result<(FileShape, String, Vec<ColumnUse>)> {
    let (head, format) = (&*input.head(), reader.settings.format);
    let json = || {
        let framing = Framing::of(head);
        let description = if framing.is_by_line() { "JSON Lines" } else { "JSON" };
        (FileShape::Json(framing, Objects::new(format)), description.to_owned(), Vec::new())
    };
    let sequences = |form: Sequences| {
        let description = format!("sequences, with {} lines for each student", form.lines);
        (FileShape::Sequences(form), description, Vec::new())
    };
    match format {
        _ if input.is_frame() => {}
        _ if head.trim().is_empty() && head.len() < 4096 => {
            return Ok((FileShape::Empty, "an empty file".into(), Vec::new()));
        }
        Some(Format::Json | Format::Xapi | Format::Openedx | Format::Caliper) => return Ok(json()),
        Some(Format::Sequences) => return Ok(sequences(Sequences::recognise(head).unwrap_or(Sequences::USUAL))),
        None if json::begins(head) => return Ok(json()),
        None if let Some(form) = Sequences::recognise(head) => return Ok(sequences(form)),
        _ => {}
    }
    match formats::find_table(head, reader) {
        Ok((mut table, header, layout)) => {
            layout.adjust(&mut table);
            let container = match input {
                _ if input.is_frame() => "a frame of".into(),
                Input { columnar: Some(_), .. } => "a Parquet file of".into(),
                Input { is_workbook: true, .. } => "a sheet of".into(),
                _ => format!("{}-separated", table.separator_name()),
            };
            let start =
                if table.header_line > 1 { format!(" below line {}", table.header_line) } else { String::new() };
            let description = format!("{container} {}{start}, {}", layout.name(), header.account());
            Ok((FileShape::Table(table, layout), description, header.uses()))
        }
        Err(_) if format.is_none() && !input.is_frame() && json::is_within(head) => Ok(json()),
        Err(fault) => Err(input.bad_header(fault)),
    }
}
