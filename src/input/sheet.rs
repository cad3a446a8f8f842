//! A small table, from separated text or JSON, read whole or not at all.

use std::ops::ControlFlow;

use encoding_rs::UTF_8;

use super::{
    collector::{Collector, Miss},
    delimited::{Cells, Place, Record, Splitter},
    document::Document,
    header::Header,
    json::{self, Framing, Pairs},
    reader::Reader,
    stream::Input,
    table_rows::skip_header,
    table_shape::TableShape,
    times::Times,
    values::UNDECODABLE,
};
use crate::{
    config::InputSettings,
    types::{Error, Names, Result, Texts, refusal, shown},
};

const MAX_ROWS: u64 = 5_000_000;
const SAMPLED_CELLS: usize = 200_000;

pub(super) fn read_document<'a, T>(
    reader: &'a Reader,
    document: &Document,
    interpret: impl Fn(&mut Header<'a>) -> Result<T, String>,
    take: impl FnMut(&T, Cells) -> Result<(), String>,
) -> Result<T> {
    document.read(reader, |input| read(reader, input, interpret, take))
}

/// Reads a table's rows with `take`, once `interpret` has found its columns. Any bad row refuses the table.
pub(super) fn read<'a, T>(
    reader: &'a Reader,
    input: Input,
    interpret: impl Fn(&mut Header<'a>) -> Result<T, String>,
    mut take: impl FnMut(&T, Cells) -> Result<(), String>,
) -> Result<T> {
    let mut times = Times::new(&reader.settings)?;
    let mut out = Collector::new(reader, input.name, &mut times);
    let mut take_text = |meaning: &T, header: &Header, cells: Cells, damaged: bool| {
        let is_lost = |&column: &usize| header.is_used(column) && cells.exact(column).contains('\u{fffd}');
        match (0..if damaged { header.names.len() } else { 0 }).find(is_lost) {
            Some(column) => Err(format!("{} {UNDECODABLE}", shown(cells.get(column)))),
            None => take(meaning, cells),
        }
    };
    let read_rows = if !input.is_frame() && json::begins(&input.head()) { read_objects } else { read_separated };
    let meaning = read_rows(input, &mut out, reader, &interpret, &mut take_text)?;
    if out.log.rejected.is_empty() { Ok(meaning) } else { Err(Error::BadRows(out.log.rejected)) }
}

type Interpret<'f, 'a, T> = &'f dyn Fn(&mut Header<'a>) -> Result<T, String>;
type Take<'f, T> = &'f mut dyn FnMut(&T, &Header, Cells, bool) -> Result<(), String>;

fn read_separated<'a, T>(
    input: Input,
    out: &mut Collector,
    reader: &'a Reader,
    interpret: Interpret<'_, 'a, T>,
    take: Take<T>,
) -> Result<T> {
    let settings = &*reader.settings;
    let found = TableShape::find(&input.head(), settings, true, interpret);
    let (mut table, header, meaning) = found.map_err(|fault| input.bad_header(fault))?;
    // People who type a table leave off its empty last cells.
    table.reach = 1;
    let mut splitter = Splitter::new(table.dialect, settings.max_line_bytes);
    let (name, encoding) = (input.name, input.encoding.unwrap_or(UTF_8));
    let mut take_record = |record: &Record, line: u64, damaged: bool| {
        if table.is_filler(record) {
            return Ok(());
        }
        let taken = check_row(&table, record, settings).and_then(|()| take(&meaning, &header, record.cells, damaged));
        taken.or_else(|reason| out.miss(Miss::Bad(reason), Place { line, text: record.text }))
    };
    if let Some(columns) = input.columns_under(table.header_line)? {
        check_length(name, columns.row_count() as u64)?;
        let (mut lines, mut outcome) = (columns.first_line().., Ok(()));
        let read = columns.read(&vec![true; columns.names().len()], |decoded| {
            let rows = decoded.all_rows()?;
            outcome =
                rows.records().zip(&mut lines).try_for_each(|(record, line)| take_record(&record, line, rows.damaged));
            Ok(if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        });
        return outcome.and(read.map_err(|reason| refusal(name, None, reason))).map(|()| meaning);
    }
    input.feed(encoding, settings, true, &mut 1, |block, line| {
        let mut used = skip_header(&table, &block, line);
        while let Some(record) = splitter.first(&block.text[used..], block.is_last) {
            take_record(&record, *line, block.damaged)?;
            (used, *line) = (used + record.length, *line + record.lines);
        }
        check_length(name, *line).map(|()| used)
    })?;
    Ok(meaning)
}

fn check_length(name: &str, rows: u64) -> Result<()> {
    if rows <= MAX_ROWS {
        return Ok(());
    }
    Err(refusal(name, None, format!("the table is over the limit of {MAX_ROWS} rows; leave out those not in use")))
}

/// A lone cell in a table of several columns is a note, or was written with another separator.
fn check_row(table: &TableShape, record: &Record, settings: &InputSettings) -> Result<(), String> {
    let is_lone = record.cells.len() == 1 && table.names.len() > 1;
    if is_lone && record.text.contains([',', ';', '\t', '|', ' ', '`', '#']) {
        return Err(format!(
            "the row has one cell and the header {}; part its cells with {}s, or remove it",
            table.names.len(),
            table.separator_name()
        ));
    }
    table.check(record, settings)
}

/// The columns are all the keys that any object has.
fn read_objects<'a, T>(
    input: Input,
    out: &mut Collector,
    reader: &'a Reader,
    interpret: Interpret<'_, 'a, T>,
    take: Take<T>,
) -> Result<T> {
    let (name, settings, encoding) = (input.name, &*reader.settings, input.encoding.unwrap_or(UTF_8));
    let (mut framing, mut damaged) = (Framing::of(&input.head()), false);
    let (mut keys, mut objects) = (<Names>::default(), Vec::new());
    input.feed(encoding, settings, true, &mut 1, |block, line| {
        damaged = block.damaged;
        framing.split(name, &block, line, &mut |place| match json::parse::<Pairs>(place.text, settings) {
            Ok(mut pairs) => {
                pairs.add_nested(settings);
                pairs.0.iter().filter(|(key, _)| !key.is_empty()).for_each(|(key, _)| _ = keys.intern(key));
                objects.push((place.line, place.text.to_owned()));
                check_length(name, objects.len() as u64)
            }
            Err(reason) => out.miss(Miss::Bad(reason), place),
        })
    })?;
    if keys.len() > json::MAX_KEYS {
        return Err(refusal(
            name,
            None,
            format!("the objects have over {} different keys; give each the same few", json::MAX_KEYS),
        ));
    }
    let mut header = Header::new(keys.iter().map(str::trim), settings);
    header.hide_parents();
    header.sample = vec![Texts::default(); keys.len()];
    for (_, text) in objects.iter().take(SAMPLED_CELLS / keys.len().max(1)) {
        let (cells, ends) = cells_of(text, &keys, settings, |_| false).unwrap_or_default();
        header
            .sample
            .iter_mut()
            .enumerate()
            .for_each(|(column, sample)| sample.push(Cells::joined(&cells, &ends).get(column)));
    }
    let meaning = interpret(&mut header).map_err(|reason| refusal(name, None, reason))?;
    for (line, text) in &objects {
        let taken = cells_of(text, &keys, settings, |column| header.is_used(column))
            .and_then(|(cells, ends)| take(&meaning, &header, Cells::joined(&cells, &ends), damaged));
        taken.or_else(|reason| out.miss(Miss::Bad(reason), Place { line: *line, text }))?;
    }
    Ok(meaning)
}

/// An object's values as a row: their text, and where each ends. Only a column in use has to be text or a list.
fn cells_of(
    object: &str,
    keys: &Names,
    settings: &InputSettings,
    is_used: impl Fn(usize) -> bool,
) -> Result<(String, Vec<usize>), String> {
    let (mut pairs, mut cells, mut ends) = (json::parse::<Pairs>(object, settings)?, String::new(), Vec::new());
    pairs.add_nested(settings);
    for (column, wanted) in keys.iter().enumerate() {
        if let Some((key, value)) = pairs.0.iter().find(|(key, _)| key == wanted) {
            json::write_cell(key, value, true, &mut cells)
                .or_else(|reason| if is_used(column) { Err(reason) } else { Ok(()) })?;
        }
        ends.push(cells.len());
    }
    Ok((cells, ends))
}
