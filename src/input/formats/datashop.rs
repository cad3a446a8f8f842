//! What DataShop's exports and the KDD Cup files share: steps, KC models and outcomes.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::input::{collector::Miss, delimited::Cells, header::Header, values::is_missing};

/// The columns named `prefix (something)`, each with what stands in its brackets.
pub(super) fn bracketed(header: &Header, prefix: &str) -> Vec<(String, usize)> {
    let inner = |name: &str| {
        let (before, rest) = name.split_once('(')?;
        before.trim().eq_ignore_ascii_case(prefix).then_some(rest.strip_suffix(')')?.trim().to_owned())
    };
    header.names.iter().enumerate().filter_map(|(column, name)| Some((inner(name)?, column))).collect()
}

/// The columns that say who took which step, and what it teaches.
#[derive(Clone)]
pub(super) struct StepColumns {
    pub student: usize,
    problem: usize,
    step: usize,
    view: Option<usize>,
    start: Option<usize>,
    models: Vec<(String, usize)>,
}

impl StepColumns {
    pub fn new(header: &mut Header) -> Result<Self, String> {
        Ok(Self {
            student: header.required("student")?,
            problem: header.required_column("Problem Name", "item")?,
            step: header.required_column("Step Name", "item")?,
            view: header.column("Problem View", "view")?,
            start: header.column("Problem Start Time", "view")?,
            models: Vec::new(),
        })
    }

    /// Takes the KC models that `levels` names. If it names none, or one that is not here, all are kept on offer.
    pub fn choose_models(&mut self, header: &mut Header, levels: &[String], other_levels: &[&str]) {
        self.models = bracketed(header, "KC");
        let offered = || self.models.iter().map(|(model, _)| model.as_str()).chain(other_levels.iter().copied());
        if !levels.is_empty() && levels.iter().all(|level| offered().any(|model| model.eq_ignore_ascii_case(level))) {
            self.models.retain(|(model, _)| levels.iter().any(|level| model.eq_ignore_ascii_case(level)));
        }
        self.models.iter().for_each(|&(_, column)| header.mark(column, "level"));
    }

    /// Completes an item's name after its hierarchy, so that both exports of a data set agree on it.
    pub fn name_item(&self, cells: Cells, item: &mut String) -> Result<(), Miss> {
        let step = cells.get(self.step);
        if step.is_empty() {
            return Err(Miss::Skip("no step"));
        }
        item.extend([if item.is_empty() { "" } else { " | " }, cells.get(self.problem), " | ", step]);
        Ok(())
    }

    /// Stands for one student's one viewing of a step.
    pub fn viewing(&self, cells: Cells, item: &str) -> u64 {
        let view = Some(cells.optional(self.view)).filter(|view| !is_missing(view));
        hash(&[cells.get(self.student), item, view.unwrap_or(cells.optional(self.start))])
    }

    pub fn tags<'a>(&'a self, cells: Cells<'a>) -> SmallVec<(&'a str, &'a str), 16> {
        self.models.iter().map(|(model, column)| (model.as_str(), cells.get(*column))).collect()
    }
}

pub(super) fn hash(parts: &[&str]) -> u64 {
    parts.iter().fold(0, |seed, part| xxh3_64_with_seed(part.as_bytes(), seed))
}

/// Asking for a hint first counts as wrong.
pub(super) fn outcome(cell: &str) -> Result<bool, Miss> {
    let is = |word: &str| cell.eq_ignore_ascii_case(word);
    if is("correct") || is("incorrect") || is("hint") {
        Ok(is("correct"))
    } else {
        Err(Miss::Skip(if is_missing(cell) { "no outcome" } else { "neither right nor wrong" }))
    }
}
