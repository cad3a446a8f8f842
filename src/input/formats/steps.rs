//! DataShop's student-step export, and the KDD Cup 2010 files that derive from it.

use hashbrown::HashMap;

use super::datashop::{self, StepColumns};
use crate::input::{
    collector::{Collector, Miss, RawResponse},
    delimited::{Cells, Place},
    header::Header,
    outcomes::Scale,
    reader::Reader,
    values::is_missing,
};

/// The two levels in a `Problem Hierarchy` such as `Unit A, Section A-3`.
const HIERARCHY: [&str; 2] = ["unit", "section"];
/// Where a step's time is, best first; each is sometimes empty.
const TIMES: [&str; 4] = ["First Transaction Time", "Step Start Time", "Correct Transaction Time", "Step End Time"];

#[derive(Clone)]
pub(crate) struct Steps {
    pub is_kdd: bool,
    /// How many cells a row needs.
    pub reach: usize,
    pub(super) columns: StepColumns,
    outcome: usize,
    hierarchy: Option<usize>,
    tags_hierarchy: bool,
    times: Vec<usize>,
    sample: Option<usize>,
    /// The sample in which each step was first seen.
    samples: HashMap<u64, u64>,
    item: String,
}

impl Steps {
    pub fn new(header: &mut Header, reader: &Reader, is_kdd: bool) -> Result<Self, String> {
        let mut columns = StepColumns::new(header)?;
        let outcome =
            header.required_column(if is_kdd { "Correct First Attempt" } else { "First Attempt" }, "correct")?;
        let (hierarchy, sample) = (header.column("Problem Hierarchy", "item")?, header.column("Sample", "sample")?);
        let reach = header.reach();
        let times = TIMES.iter().flat_map(|name| header.all(name, "time")).collect();
        columns.choose_models(header, &reader.levels, &HIERARCHY);
        let is_wanted = |name: &&str| reader.levels.iter().any(|level| level.eq_ignore_ascii_case(name));
        let tags_hierarchy = is_kdd || HIERARCHY.iter().any(is_wanted);
        let (samples, item) = Default::default();
        Ok(Self { is_kdd, reach, columns, outcome, hierarchy, tags_hierarchy, times, sample, samples, item })
    }

    pub fn read(&mut self, cells: Cells, place: Place, out: &mut Collector) -> Result<(), Miss> {
        let correct = match cells.get(self.outcome) {
            cell if self.is_kdd && !is_missing(cell) => Scale::default().outcome(cell, None, &out.reader.settings)?,
            cell => datashop::outcome(cell)?,
        };
        let hierarchy = cells.optional(self.hierarchy);
        hierarchy.clone_into(&mut self.item);
        self.columns.name_item(cells, &mut self.item)?;
        let time =
            self.times.iter().map(|&column| cells.get(column)).find(|cell| !is_missing(cell)).unwrap_or_default();
        if let Some(column) = self.sample {
            let step = self.columns.viewing(cells, &self.item) ^ datashop::hash(&[time]);
            let sample = datashop::hash(&[cells.get(column)]);
            if *self.samples.entry(step).or_insert(sample) != sample {
                return Err(Miss::Skip("repeated for another sample"));
            }
        }
        let mut tags = self.columns.tags(cells);
        if self.tags_hierarchy {
            let unit = hierarchy.split_once(", Section ").or(hierarchy.split_once(", ")).map(|(unit, _)| unit);
            tags.extend(HIERARCHY.into_iter().zip(unit.map_or([hierarchy, ""], |unit| [unit, hierarchy])));
        }
        let student = cells.get(self.columns.student);
        out.add(&RawResponse { student, item: &self.item, correct, time, tags: &tags, ..RawResponse::default() }, place)
    }
}
