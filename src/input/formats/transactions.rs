//! DataShop's transaction export.

use super::datashop::{self, StepColumns};
use crate::input::{
    collector::{Collector, Miss, RawResponse},
    delimited::{Cells, Place},
    header::Header,
    reader::Reader,
    values,
};

#[derive(Clone)]
pub(crate) struct Transactions {
    /// How many cells a row needs.
    pub reach: usize,
    pub(super) columns: StepColumns,
    outcome: usize,
    hierarchy: Vec<(String, usize)>,
    time: Option<usize>,
    zone: Option<usize>,
    id: Option<usize>,
    subtype: Option<usize>,
    attempt: Option<usize>,
    item: String,
}

impl Transactions {
    pub fn fits(header: &Header) -> bool {
        header.has("Problem Name") && header.has("Outcome")
    }

    pub fn new(header: &mut Header, reader: &Reader) -> Result<Self, String> {
        let hierarchy = datashop::bracketed(header, "Level");
        hierarchy.iter().for_each(|&(_, column)| header.mark(column, "item"));
        let mut layout = Self {
            columns: StepColumns::new(header)?,
            outcome: header.required_column("Outcome", "correct")?,
            hierarchy,
            time: header.field("time")?,
            zone: header.column("Time Zone", "zone")?,
            id: header.field("id")?,
            subtype: header.column("Student Response Subtype", "subtype")?,
            attempt: header.column("Attempt At Step", "attempt")?,
            item: String::new(),
            reach: header.reach(),
        };
        layout.columns.choose_models(header, &reader.levels, &[]);
        Ok(layout)
    }

    pub fn read(&mut self, cells: Cells, place: Place, out: &mut Collector) -> Result<(), Miss> {
        if cells.optional(self.subtype).eq_ignore_ascii_case("tutor-performed") {
            return Err(Miss::Skip("performed by the tutor"));
        }
        self.item.clear();
        for (kind, column) in self.hierarchy.iter().filter(|(_, column)| !cells.get(*column).is_empty()) {
            self.item.extend([if self.item.is_empty() { "" } else { ", " }, kind, " ", cells.get(*column)]);
        }
        self.columns.name_item(cells, &mut self.item)?;
        let correct = datashop::outcome(cells.get(self.outcome))?;
        out.check_attempt(values::count("attempt", cells.optional(self.attempt)).ok(), 1)?;
        let raw = RawResponse {
            student: cells.get(self.columns.student),
            item: &self.item,
            correct,
            time: cells.optional(self.time),
            zone: cells.optional(self.zone),
            id: cells.optional(self.id),
            tags: &self.columns.tags(cells),
            key: Some(self.columns.viewing(cells, &self.item)),
            ..RawResponse::default()
        };
        out.add(&raw, place)
    }
}
