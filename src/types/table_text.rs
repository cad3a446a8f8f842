//! Tables as CSV that is safe to open in a spreadsheet, or as a JSON array with an object for each row.

use std::{
    io::{self, Write},
    ops::Range,
};

use super::{
    error::{Error, Result},
    spreadsheet::guard,
    table::{Cell, Table, TableWriter},
};

pub(crate) struct TextWriter<'a> {
    out: &'a mut dyn Write,
    is_json: bool,
    has_header: bool,
    has_rows: bool,
}

impl<'a> TextWriter<'a> {
    pub fn new(out: &'a mut dyn Write, is_json: bool) -> Self {
        Self { out, is_json, has_header: false, has_rows: false }
    }

    pub fn csv(out: &'a mut dyn Write) -> Self {
        Self::new(out, false)
    }

    fn as_csv(&self, part: &Table, range: Range<usize>) -> io::Result<Vec<u8>> {
        let (mut rows, mut text) = (csv::Writer::from_writer(Vec::new()), Vec::new());
        if !self.has_header {
            rows.write_record(part.columns.iter().map(|column| guard(&column.name).into_owned()))?;
        }
        for index in range {
            for column in &part.columns {
                match (column.cell)(index) {
                    Cell::Text(name) => rows.write_field(guard(&name).as_bytes())?,
                    cell => {
                        text.clear();
                        print(&cell, &mut text)?;
                        rows.write_field(&text)?;
                    }
                }
            }
            rows.write_record(None::<&[u8]>)?;
        }
        rows.into_inner().map_err(|failure| failure.into_error())
    }

    fn as_json(&self, part: &Table, range: Range<usize>) -> io::Result<Vec<u8>> {
        let mut json = Vec::from_iter((!self.has_header).then_some(b'['));
        let keys: Vec<String> =
            part.columns.iter().map(|column| format!("{}:", serde_json::json!(column.name))).collect();
        for index in range.clone() {
            json.extend(if self.has_rows || index > range.start { ",\n" } else { "\n" }.bytes());
            for (place, (column, key)) in part.columns.iter().zip(&keys).enumerate() {
                json.push(if place == 0 { b'{' } else { b',' });
                json.extend(key.bytes());
                match (column.cell)(index) {
                    Cell::Empty => json.extend(b"null"),
                    Cell::Flag(flag) => write!(json, "{flag}")?,
                    Cell::Text(text) => serde_json::to_writer(&mut json, &text)?,
                    time @ (Cell::Time(_) | Cell::Day(_)) => {
                        json.push(b'"');
                        print(&time, &mut json)?;
                        json.push(b'"');
                    }
                    number => print(&number, &mut json)?,
                }
            }
            json.push(b'}');
        }
        Ok(json)
    }
}

impl TableWriter for TextWriter<'_> {
    fn write(&mut self, part: &Table) -> Result<()> {
        for start in (0..part.length.max(1)).step_by(Table::PART) {
            let range = start..part.length.min(start + Table::PART);
            let text = if self.is_json { self.as_json(part, range) } else { self.as_csv(part, range) };
            (self.has_header, self.has_rows) = (true, self.has_rows || part.length > 0);
            text.and_then(|text| self.out.write_all(&text)).map_err(Error::cannot("write the table"))?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.out.write_all(if self.is_json { b"\n]\n" } else { b"" }).map_err(Error::cannot("write the table"))
    }
}

impl Table<'_> {
    pub fn csv(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write_to(&mut TextWriter::csv(&mut bytes)).expect("writing to memory cannot fail");
        bytes
    }
}

#[inline]
fn print(cell: &Cell, text: &mut Vec<u8>) -> io::Result<()> {
    match *cell {
        Cell::Empty => Ok(()),
        Cell::Flag(flag) => text.write_all(if flag { b"1" } else { b"0" }),
        Cell::Count(count) => text.write_all(itoa::Buffer::new().format(count).as_bytes()),
        Cell::Chance(p) => text.write_all(&probability(p)),
        Cell::Rounded(number) => write!(text, "{number:.6}"),
        Cell::Single(number) => write!(text, "{number}"),
        Cell::Double(number) => Ok(serde_json::to_writer(text, &number)?),
        Cell::Time(time) => write!(text, "{time}"),
        Cell::Day(day) => write!(text, "{}", day.date()),
        Cell::Text(ref name) => text.write_all(name.as_bytes()),
    }
}

/// Six decimals. General float printing would take longer than the prediction itself.
fn probability(p: f32) -> [u8; 8] {
    let mut millionths = (f64::from(p.clamp(0.0, 1.0)) * 1e6 + 0.5) as u32;
    let mut text = *b"0.000000";
    for at in [7, 6, 5, 4, 3, 2, 0] {
        text[at] += (millionths % 10) as u8;
        millionths /= 10;
    }
    text
}
