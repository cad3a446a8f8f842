//! A sheet of an xlsx workbook as CSV, row for row, so that it is read as any other table is.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Cursor, Read, Write},
};

use calamine::{DataRef, Reader, SheetVisible, Xlsx, XlsxError};

use super::{
    delimited::quoted,
    limits::{Allowance, MAX_COLUMNS, too_long, too_wide},
};
use crate::{config::InputSettings, types::shown};

/// The library holds a workbook's texts and styles in memory, at several times this size. Only sheets are streamed.
const MOST_HELD_BYTES: u64 = 128 << 20;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub(super) fn as_csv(bytes: &[u8], settings: &InputSettings) -> Result<Vec<u8>, String> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let allowance = Allowance::new(settings, bytes.len() as u64);
    let (mut unpacked, mut held) = (0_u64, 0_u64);
    for part in 0..archive.len() {
        let part = archive.by_index_raw(part).map_err(damaged)?;
        unpacked = unpacked.saturating_add(part.size());
        if !part.name_raw().starts_with(b"xl/worksheets/") && part.name_raw().ends_with(b".xml") {
            held = held.saturating_add(part.size());
        }
    }
    allowance.check(unpacked)?;
    if held > MOST_HELD_BYTES {
        return Err(format!(
            "the workbook's texts are over the limit of {MOST_HELD_BYTES} bytes; save the sheet as CSV"
        ));
    }
    for part in 0..archive.len() {
        let part = archive.by_index(part).map_err(damaged)?;
        if part.size() > MOST_HELD_BYTES / 2 && part.name_raw().ends_with(b".xml") {
            check_cell_lengths(part, settings)?;
        }
    }
    let mut workbook = Xlsx::new(Cursor::new(bytes))
        .map_err(|_| "this is a zip archive, and no xlsx workbook; unpack it, or save it as xlsx or CSV")?;
    let sheet = choose_sheet(&mut workbook, &settings.sheets)?;
    let mut cells = workbook.worksheet_cells_reader(&sheet).map_err(damaged)?;
    // Some writers declare no size, and some the largest.
    let mut width = Some(cells.dimensions().end.1 as usize + 1).filter(|&width| width <= MAX_COLUMNS).unwrap_or(1);
    let (mut csv, mut row, mut column) = (Vec::new(), 0, 0);
    while let Some(cell) = cells.next_cell().map_err(damaged)? {
        let (own_row, own_column) = cell.get_position();
        if matches!(cell.get_value(), DataRef::Empty) {
            continue;
        } else if own_column as usize >= MAX_COLUMNS {
            return Err(too_wide());
        } else if own_row > row {
            csv.resize(csv.len() + width - 1 - column, b',');
            csv.resize(csv.len() + (own_row - row).min(1 << 20) as usize, b'\n');
            (row, column) = (own_row, 0);
        }
        let gap = (own_column as usize).checked_sub(column).ok_or_else(|| damaged("its cells are out of order"))?;
        csv.resize(csv.len() + gap, b',');
        (column, width) = (column + gap, width.max(column + gap + 1));
        write_cell(cell.get_value(), &mut csv).map_err(damaged)?;
        allowance.make_room(&mut csv)?;
    }
    csv.resize(csv.len() + width - 1 - column, b',');
    csv.push(b'\n');
    Ok(csv)
}

/// The library reads a cell whole, however long it is.
fn check_cell_lengths(xml: impl Read, settings: &InputSettings) -> Result<(), String> {
    let mut xml = BufReader::new(xml);
    loop {
        match xml.by_ref().take(settings.max_line_bytes as u64).skip_until(b'<').map_err(damaged)? {
            0 => return Ok(()),
            length if length == settings.max_line_bytes => return Err(too_long(settings)),
            _ => {}
        }
    }
}

fn choose_sheet(workbook: &mut Workbook, wanted: &[String]) -> Result<String, String> {
    let sheets = workbook.sheets_metadata().to_vec();
    if let Some(sheet) =
        wanted.iter().find_map(|name| sheets.iter().find(|sheet| sheet.name.eq_ignore_ascii_case(name)))
    {
        return Ok(sheet.name.clone());
    }
    // A table has rows of several cells, and a sheet of notes has none.
    let mut table_rows = |name: &str| {
        let (mut cells, mut rows) = (workbook.worksheet_cells_reader(name)?, BTreeMap::<u32, usize>::new());
        while rows.len() < 100
            && let Some(cell) = cells.next_cell()?
        {
            *rows.entry(cell.get_position().0).or_default() += usize::from(*cell.get_value() != DataRef::Empty);
        }
        Ok::<_, XlsxError>(rows.values().filter(|&&cells| cells > 1).count().min(2) + usize::from(!rows.is_empty()))
    };
    let visible = sheets.into_iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let ranked: Vec<_> = visible.map(|sheet| (table_rows(&sheet.name).unwrap_or(0), sheet.name)).collect();
    let best = ranked.iter().map(|(rank, _)| *rank).fold(1, usize::max);
    let mut names: Vec<String> = ranked.into_iter().filter(|(rank, _)| *rank == best).map(|(_, name)| name).collect();
    if names.len() > 1 {
        let listing = names.iter().take(20).map(|name| shown(name)).collect::<Vec<_>>().join(", ");
        return Err(format!("the workbook has the sheets {listing}; say which to read with --sheet NAME"));
    }
    names.pop().ok_or_else(|| "the workbook has no sheet with cells; fill one in".into())
}

fn write_cell(value: &DataRef, csv: &mut Vec<u8>) -> std::io::Result<()> {
    let mut quote = |text: &str| write!(csv, "{}", quoted(text));
    match value {
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => quote(text),
        DataRef::SharedString(text) => quote(text),
        DataRef::Int(number) => write!(csv, "{number}"),
        DataRef::Float(number) => write!(csv, "{number}"),
        DataRef::Bool(truth) => write!(csv, "{truth}"),
        DataRef::Error(error) => write!(csv, "{error}"),
        DataRef::Empty => Ok(()),
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, millisecond) = moment.to_ymd_hms_milli();
            let (has_date, has_clock) =
                (moment.is_datetime() && moment.as_f64() >= 1.0, moment.as_f64().fract() != 0.0);
            if has_date {
                write!(csv, "{year:04}-{month:02}-{day:02}{}", if has_clock { " " } else { "" })?;
            }
            if has_clock || !has_date {
                write!(csv, "{hour:02}:{minute:02}:{second:02}")?;
            }
            if millisecond > 0 { write!(csv, ".{millisecond:03}") } else { Ok(()) }
        }
    }
}

fn damaged(error: impl std::fmt::Display) -> String {
    format!("the workbook cannot be read: {error}; check that it is a whole, undamaged file")
}
