//! The predictions of a replay, each with the row that it is of.

use hashbrown::HashMap;

use crate::{
    curriculum::{MAX_LEVELS, Nodes},
    engine::state::{Applied, Catalog},
    model::skills,
    types::{Chance, Log, Outcome, Row, Table, TableBuilder, TaskName},
};

/// What was expected of a response, before its outcome was learned.
#[derive(Clone, Copy)]
pub(crate) struct Expectation {
    pub p_correct: f32,
    mastery: f32,
    known: f32,
    p_at: [f32; MAX_LEVELS],
    /// Their number among [`Predictions::skills`].
    skills: u32,
    level: u8,
    is_mastered: bool,
    is_excused: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct PredictedRow {
    /// Which of the logs it is from, and its number there.
    pub log: u32,
    pub record: u32,
    /// Its index among that log's responses, unless it gave none.
    pub index: Option<u32>,
    pub status: Outcome,
    pub expected: Option<Expectation>,
}

#[derive(Default)]
pub(crate) struct Predictions {
    levels: Vec<String>,
    skills: Vec<String>,
    numbers: HashMap<Nodes, u32>,
    pub rows: Vec<PredictedRow>,
}

impl Predictions {
    pub(super) fn new(levels: &[String]) -> Self {
        Self { levels: levels.into(), ..Self::default() }
    }

    #[inline]
    pub(super) fn add_applied(&mut self, place: (usize, &Log, usize), catalog: &Catalog, applied: &Applied) {
        let (nodes, prediction) = (&catalog.tasks[applied.task].nodes, applied.prediction);
        let skills = self.numbers.get(nodes).copied().unwrap_or_else(|| {
            self.skills.push(catalog.curriculum.skill_names(skills(nodes)));
            *self.numbers.entry(nodes.clone()).or_insert(self.skills.len() as u32 - 1)
        });
        let expected = Expectation {
            p_correct: prediction.p_correct,
            mastery: prediction.mastery,
            known: prediction.known,
            p_at: prediction.p_at,
            skills,
            level: prediction.level,
            is_mastered: prediction.mastered,
            is_excused: prediction.excused,
        };
        self.add(place, Outcome::Applied, Some(expected));
    }

    /// A row is placed by its log's number, that log, and its index there.
    #[inline]
    pub(super) fn add(
        &mut self,
        (number, log, index): (usize, &Log, usize),
        status: Outcome,
        expected: Option<Expectation>,
    ) {
        let (record, index) = (log.batch.record(index) as u32, Some(index as u32));
        self.rows.push(PredictedRow { log: number as u32, record, index, status, expected });
    }

    /// Takes in those of another run with the same levels.
    pub fn append(&mut self, mut other: Self) {
        let expectations = other.rows.iter_mut().filter_map(|row| row.expected.as_mut());
        expectations.for_each(|expected| expected.skills += self.skills.len() as u32);
        self.skills.append(&mut other.skills);
        self.rows.append(&mut other.rows);
        self.levels = other.levels;
    }

    /// Puts the rows in the order of their files, and adds one for each record that has none.
    pub fn align_with(&mut self, logs: &[Log]) {
        let mut lacking: Vec<_> =
            logs.iter().map(|log| vec![Some(Outcome::Skipped); log.records as usize + 1]).collect();
        for (log, lacking) in logs.iter().zip(&mut lacking) {
            log.rejected_records.iter().for_each(|&record| lacking[record as usize] = Some(Outcome::Rejected));
        }
        self.rows.iter().for_each(|row| lacking[row.log as usize][row.record as usize] = None);
        for (log, lacking) in (0..).zip(lacking) {
            let row = |(record, status): (u32, Option<Outcome>)| {
                Some(PredictedRow { log, record, index: None, status: status?, expected: None })
            };
            self.rows.extend((0..).zip(lacking).skip(1).filter_map(row));
        }
        // Mostly they are in order, or in a few runs that are.
        self.rows.sort_by_key(|row| (row.log, row.record, row.index));
    }

    /// The `logs` are those that were replayed.
    pub fn table<'a>(&'a self, logs: &'a [Log]) -> TableBuilder<'a, PredictedRow> {
        let log = move |row: &PredictedRow| &logs[row.log as usize];
        let response = move |row: &PredictedRow| -> Option<Row> { Some(log(row).batch.rows[row.index? as usize]) };
        let expected = |row: &'a PredictedRow| row.expected.as_ref();
        Table::of(&self.rows)
            .with("student", move |row| Some(log(row).batch.students.get(response(row)?.student)))
            .with("item", move |row| Some(TaskName::item_of(log(row).batch.tasks.get(response(row)?.task))))
            .with("time", move |row| response(row)?.when().time())
            .with("correct", move |row| Some(response(row)?.correct()))
            .with("p_correct", move |row| Some(Chance(expected(row)?.p_correct)))
            .with("level", move |row| Some(&self.levels[usize::from(expected(row)?.level)]))
            .with("mastery", move |row| Some(Chance(expected(row)?.mastery)))
            .with("mastered", move |row| Some(expected(row)?.is_mastered))
            .with_each(self.levels.iter().map(|level| format!("p_at_{level}")), move |row, depth| {
                Some(Chance(expected(row)?.p_at[depth]))
            })
            .with("known", move |row| Some(Chance(expected(row)?.known)))
            .with("excused", move |row| Some(expected(row)?.is_excused))
            .with("id", move |row| log(row).batch.id(row.index? as usize))
            .with("skills", move |row| Some(&self.skills[expected(row)?.skills as usize]))
            .with("row", |row| row.record - 1)
            .with_each((logs.len() > 1).then_some("file"), move |row, _| &log(row).name)
    }
}
