//! The hardest and the least informative items, from the histories of a bounded sample of students.

use hashbrown::HashMap;

use super::figures::{count, percent, thin};
use crate::{
    engine::Engine,
    study::TextTable,
    types::{Error, Result},
};

const MAX_STUDENTS: u64 = 2_000;
const MAX_RESPONSES: u64 = 300_000;
/// An item with fewer responses in the sample is not ranked.
const MIN_RESPONSES: f64 = 10.0;
const LISTED: usize = 8;

/// Sums over an item's responses. `rest` is the student's share right on all their other responses.
#[derive(Default)]
struct Sums {
    responses: f64,
    right: f64,
    rest: f64,
    rest_squared: f64,
    rest_when_right: f64,
}

impl Sums {
    fn share(&self) -> f64 {
        self.right / self.responses
    }

    /// The correlation between the outcome and `rest`; 0 if either is constant.
    fn discrimination(&self) -> f64 {
        let spread = self.right * (1.0 - self.share()) * (self.rest_squared - self.rest * self.rest / self.responses);
        if spread < 1e-9 { 0.0 } else { (self.rest_when_right - self.share() * self.rest) / spread.sqrt() }
    }
}

pub(super) fn tables(engine: &Engine, everyone: &[String], responses: u64) -> Result<[TextTable; 2]> {
    let wanted = (MAX_RESPONSES * everyone.len() as u64 / responses.max(1)).clamp(1, MAX_STUDENTS);
    let sample = thin(everyone, wanted as usize);
    let items = sum_by_item(engine, sample.clone())?;
    let whose = match sample.count() {
        sampled if sampled < everyone.len() => format!(" From a sample of {} students.", count(sampled as u64)),
        _ => String::new(),
    };
    // Ranking by the upper end of an interval keeps items off the lists that got there by luck.
    let table = |title: &str, caption: &str, upper_end: fn(&Sums) -> f64| {
        let mut ranked: Vec<_> = items.iter().filter(|(_, sums)| sums.responses >= MIN_RESPONSES).collect();
        ranked.sort_unstable_by(|one, other| upper_end(one.1).total_cmp(&upper_end(other.1)).then(one.0.cmp(other.0)));
        let rows = ranked.into_iter().take(LISTED).map(|(item, sums)| {
            vec![
                item.clone(),
                count(sums.responses as u64),
                percent(sums.share()),
                format!("{:.2}", sums.discrimination()),
            ]
        });
        TextTable::new(title, ["item", "answers", "right", "correlation"], rows).captioned(format!("{caption}{whose}"))
    };
    Ok([
        table("Hardest items", "Among those with 10 answers or more.", |sums| {
            sums.share() + 0.5 / sums.responses.sqrt()
        }),
        table(
            "Least informative items",
            "Answers to these correlate least with the student's other answers. \
             If one stays below 0 over many answers, check its key.",
            |sums| sums.discrimination() + 2.0 / sums.responses.sqrt(),
        ),
    ])
}

fn sum_by_item<'a>(engine: &Engine, students: impl Iterator<Item = &'a String>) -> Result<HashMap<String, Sums>> {
    let mut items = HashMap::<String, Sums>::new();
    for student in students {
        let mut past = match engine.responses(student) {
            // Erased since the names were read.
            Err(Error::NotFound(_)) => continue,
            past => past?,
        };
        past.retain(|response| !response.voided);
        let (answers, right) = (past.len() as f64, past.iter().filter(|response| response.correct).count() as f64);
        for response in past {
            let outcome = f64::from(response.correct);
            let rest = (right - outcome + 0.5) / answers;
            let sums = items.entry(response.item).or_default();
            sums.responses += 1.0;
            sums.right += outcome;
            sums.rest += rest;
            sums.rest_squared += rest * rest;
            sums.rest_when_right += outcome * rest;
        }
    }
    Ok(items)
}
