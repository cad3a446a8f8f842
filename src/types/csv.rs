//! CSV rows gathered in memory, so that no lock is held while a slow reader takes them.

use std::{fmt::Display, io::Write};

use super::{
    error::{Error, Result},
    spreadsheet::guard,
};

const IN_MEMORY: &str = "writing to memory cannot fail";

pub(crate) struct Sheet {
    rows: csv::Writer<Vec<u8>>,
    cell: Vec<u8>,
}

impl Default for Sheet {
    fn default() -> Self {
        Self { rows: csv::WriterBuilder::new().flexible(true).from_writer(Vec::new()), cell: Vec::new() }
    }
}

impl Sheet {
    /// A user's text, which a spreadsheet must not take for a formula.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.raw(guard(text).as_bytes())
    }

    pub fn texts(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        texts.into_iter().fold(self, |sheet, text| sheet.text(text.as_ref()))
    }

    pub fn raw(&mut self, cell: impl AsRef<[u8]>) -> &mut Self {
        self.rows.write_field(cell).expect(IN_MEMORY);
        self
    }

    pub fn value(&mut self, value: impl Display) -> &mut Self {
        self.cell.clear();
        write!(self.cell, "{value}").expect(IN_MEMORY);
        self.rows.write_field(&self.cell).expect(IN_MEMORY);
        self
    }

    pub fn optional(&mut self, value: Option<impl Display>) -> &mut Self {
        match value {
            Some(value) => self.value(value),
            None => self.raw(""),
        }
    }

    pub fn number(&mut self, number: f32) -> &mut Self {
        self.value(format_args!("{number:.6}"))
    }

    pub fn flag(&mut self, flag: bool) -> &mut Self {
        self.raw(if flag { "1" } else { "0" })
    }

    pub fn end(&mut self) {
        self.rows.write_record(None::<&[u8]>).expect(IN_MEMORY);
    }

    /// Writes out the rows so far, if there are enough to be worth it.
    pub fn drain_if_full(&mut self, out: &mut dyn Write) -> Result<()> {
        if self.rows.get_ref().len() >= 1 << 16 { self.drain(out) } else { Ok(()) }
    }

    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(self).rows.into_inner().expect(IN_MEMORY)
    }

    pub fn drain(&mut self, out: &mut dyn Write) -> Result<()> {
        out.write_all(&self.take()).map_err(Error::cannot("write the CSV"))
    }
}

/// Six decimals. General float printing would take longer than the prediction itself.
pub(crate) fn probability(p: f32) -> [u8; 8] {
    let mut millionths = (f64::from(p.clamp(0.0, 1.0)) * 1e6 + 0.5) as u32;
    let mut text = *b"0.000000";
    for at in [7, 6, 5, 4, 3, 2, 0] {
        text[at] += (millionths % 10) as u8;
        millionths /= 10;
    }
    text
}
