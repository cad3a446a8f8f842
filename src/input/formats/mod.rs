//! One module for each format of log, all yielding the same raw responses.

mod assistments;
mod caliper;
mod datashop;
mod matrix;
mod native;
mod objects;
mod openedx;
mod sequences;
mod steps;
mod transactions;
pub(crate) mod xapi;

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use self::{assistments::Assistments, matrix::Matrix, native::Native, steps::Steps, transactions::Transactions};
pub(crate) use self::{objects::Objects, sequences::Sequences};
use super::{
    arrange::Keys,
    collector::{Collector, Miss},
    delimited::{Cells, Place},
    fast_path::Plain,
    header::Header,
    reader::Reader,
    table_shape::TableShape,
};
use crate::config::{Format, TimeUnit};

/// A table's format, with the places of its columns.
#[derive(Clone)]
pub(super) enum Layout {
    Native(Native),
    Transactions(Transactions),
    Steps(Steps),
    Assistments(Assistments),
    Matrix(Matrix),
}

/// Finds a table's header and its format. A matrix shows only in its cells, so it is looked for last.
pub(super) fn find_table<'a>(
    head: &str,
    reader: &'a Reader,
) -> Result<(TableShape, Header<'a>, Layout), (u64, String)> {
    let settings = &*reader.settings;
    TableShape::find(head, settings, false, |header| recognise_layout(header, reader)).or_else(|refusal| {
        let may_be_matrix = matches!(settings.format, None | Some(Format::Matrix));
        let matrix = may_be_matrix
            .then(|| TableShape::find(head, settings, true, |header| Matrix::new(header).ok_or_else(String::new)));
        let (table, header, matrix) = matrix.and_then(Result::ok).ok_or(refusal)?;
        let layout = matrix.map(Layout::Matrix).map_err(|reason| (table.header_line.max(1), reason))?;
        Ok((table, header, layout))
    })
}

/// Tells a table's format by its header, unless the settings name one.
fn recognise_layout(header: &mut Header, reader: &Reader) -> Result<Layout, String> {
    let format = reader.settings.format.unwrap_or_else(|| {
        if header.has("Step Name") && header.has("Correct First Attempt") {
            Format::Kdd
        } else if header.has("Step Name") && (header.has("First Attempt") || Transactions::fits(header)) {
            Format::Datashop
        } else if Assistments::fits(header) {
            Format::Assistments
        } else {
            Format::Csv
        }
    });
    Ok(match format {
        Format::Kdd => Layout::Steps(Steps::new(header, reader, true)?),
        Format::Datashop if header.has("First Attempt") => Layout::Steps(Steps::new(header, reader, false)?),
        Format::Datashop => Layout::Transactions(Transactions::new(header, reader)?),
        Format::Assistments => Layout::Assistments(Assistments::new(header, reader)?),
        Format::Matrix => return Err("there is no column of outcomes; give each item one".into()),
        _ => {
            let native = Native::new(header, reader)?;
            if !native.is_export() {
                header.check_mapped(&["time", "date", "id", "attempt", "hinted", "skill", "order", "max_score"])?;
            }
            Layout::Native(native)
        }
    })
}

impl Layout {
    #[inline(always)]
    pub fn read(&mut self, cells: Cells, place: Place, out: &mut Collector) -> Result<(), Miss> {
        let read = match self {
            Self::Native(layout) => layout.read(cells, place, out),
            Self::Transactions(layout) => layout.read(cells, place, out),
            Self::Steps(layout) => layout.read(cells, place, out),
            Self::Assistments(layout) => layout.read(cells, place, out),
            Self::Matrix(layout) => layout.read(cells, place, out),
        };
        read.inspect_err(|miss| out.attribute(miss, &self.student(cells)))
    }

    #[cold]
    fn student<'a>(&self, cells: Cells<'a>) -> Cow<'a, str> {
        match self {
            Self::Native(layout) => layout.student(cells).into(),
            Self::Transactions(layout) => cells.get(layout.columns.student).into(),
            Self::Steps(layout) => cells.get(layout.columns.student).into(),
            Self::Assistments(layout) => layout.student(cells).into(),
            Self::Matrix(layout) => layout.student(cells).into(),
        }
    }

    /// Does what needs all the rows, and says how to arrange them.
    pub fn finish(&self, out: &mut Collector) -> Keys {
        if matches!(self, Self::Transactions(_) | Self::Steps(_)) && out.assume_month_first_within_a_day() {
            out.log.recognised += "; all times are on one day, read with the month first";
        }
        match self {
            Self::Native(layout) if layout.is_export() => {
                out.log.is_export = true;
                Keys::Order
            }
            Self::Native(_) => Keys::Places,
            Self::Transactions(_) if !out.reader.settings.later_attempts => Keys::Attempts,
            Self::Matrix(layout) if layout.has_unnumbered_attempts() && !out.reader.settings.later_attempts => {
                Keys::Attempts
            }
            Self::Assistments(layout) => layout.finish(&mut out.log.batch),
            _ => Keys::Unused,
        }
    }

    /// DataShop does not escape quotes, and its empty last cells are often trimmed away.
    pub fn adjust(&self, table: &mut TableShape) {
        table.reach = match self {
            Self::Transactions(layout) => layout.reach,
            Self::Steps(layout) => layout.reach,
            Self::Native(_) | Self::Assistments(_) | Self::Matrix(_) => return,
        };
        table.dialect.stray_quotes = table.dialect.separator == b'\t';
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Native(layout) if layout.is_export() => "responses exported by grainwise",
            Self::Native(_) => "responses",
            Self::Transactions(_) => "DataShop transactions",
            Self::Steps(layout) if layout.is_kdd => "KDD Cup steps",
            Self::Steps(_) => "DataShop student-steps",
            Self::Assistments(_) => "ASSISTments responses",
            Self::Matrix(layout) => layout.name(),
        }
    }

    /// The encoding in which the format is published.
    pub fn encoding(&self) -> &'static Encoding {
        if matches!(self, Self::Assistments(_)) { WINDOWS_1252 } else { UTF_8 }
    }

    /// A matrix knows its rows of totals by any cell.
    pub fn needs_all_columns(&self) -> bool {
        matches!(self, Self::Matrix(_))
    }

    pub fn time_unit(&self) -> Option<TimeUnit> {
        if let Self::Native(layout) = self { layout.time_unit } else { None }
    }

    pub fn plain(&self) -> Option<Plain> {
        if let Self::Native(layout) = self { layout.plain() } else { None }
    }

    pub fn is_verbatim(&self) -> bool {
        matches!(self, Self::Native(layout) if layout.is_verbatim)
    }

    /// Whether further rows can be read without those before them.
    pub fn can_continue(&self) -> bool {
        matches!(self, Self::Native(_))
    }
}
