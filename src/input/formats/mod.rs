//! One module for each format of log, all yielding the same raw responses.

mod assistments;
mod datashop;
mod native;
mod objects;
mod steps;
mod transactions;
pub(crate) mod xapi;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

pub(crate) use self::objects::Objects;
use self::{assistments::Assistments, native::Native, steps::Steps, transactions::Transactions};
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
}

/// Tells a table's format by its header, unless the settings name one.
pub(super) fn recognise_layout(header: &mut Header, reader: &Reader) -> Result<Layout, String> {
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
        Format::Csv | Format::Json | Format::Xapi => {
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
        };
        read.inspect_err(|miss| out.attribute(miss, self.student(cells)))
    }

    #[cold]
    fn student<'a>(&self, cells: Cells<'a>) -> &'a str {
        match self {
            Self::Native(layout) => layout.student(cells),
            Self::Transactions(layout) => cells.get(layout.columns.student),
            Self::Steps(layout) => cells.get(layout.columns.student),
            Self::Assistments(layout) => layout.student(cells),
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
            Self::Assistments(layout) => layout.finish(&mut out.log.batch),
            _ => Keys::Unused,
        }
    }

    /// DataShop does not escape quotes, and its empty last cells are often trimmed away.
    pub fn adjust(&self, table: &mut TableShape) {
        table.reach = match self {
            Self::Transactions(layout) => layout.reach,
            Self::Steps(layout) => layout.reach,
            Self::Native(_) | Self::Assistments(_) => return,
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
        }
    }

    /// The encoding in which the format is published.
    pub fn encoding(&self) -> &'static Encoding {
        if matches!(self, Self::Assistments(_)) { WINDOWS_1252 } else { UTF_8 }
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
