//! The checks of a log's columns, once its rows are read.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use hashbrown::HashSet;

use super::{attempts::Numbering, skill_rows::FURTHER_SKILL, tags::Joiner};
use crate::{
    input::{
        collector::{Collector, LATER_ATTEMPT},
        outcomes::MINUS_ONE,
    },
    types::{Log, Response, TaskName},
};

/// March 1973 and 1990, in milliseconds. Only an unset clock gives a time before the first, and none one between them.
const UNSET_UNTIL: i64 = 100_000_000_000;
const PLAUSIBLE_FROM: i64 = 631_152_000_000;

/// What a file's rows so far have shown, which holds for those that are added.
#[derive(Clone, Default)]
pub(crate) struct Findings {
    has_dates: bool,
    has_wrong_answers: bool,
    numbering: Option<Numbering>,
    joiners: BTreeMap<String, Joiner>,
    /// The different cells of each level that has no joiner so far.
    cells: Arc<BTreeMap<String, BTreeSet<String>>>,
    /// The last response, if another row with its student, item, time and outcome would be a further skill of it.
    last: Option<Response>,
    has_skill_rows: bool,
    /// More rows may show that these have to be read otherwise.
    pub is_undecided: bool,
}

impl Findings {
    /// Adds the rows that turn out not to count to `dropped`.
    pub fn check(&mut self, out: &mut Collector, dropped: &mut HashSet<usize>) -> Result<(), String> {
        if out.times.has_guessed_unit() && !self.has_dates {
            self.check_times(&out.log, out.times.has_future)?;
        }
        self.check_minus_ones(&out.log)?;
        out.attempts.retain(|&(index, _)| !dropped.contains(&(index as usize)));
        if self.numbering.is_none() {
            self.numbering = Numbering::of(&out.log, &out.attempts)?;
        }
        match self.numbering.unwrap_or(Numbering::From(1)) {
            Numbering::From(first) => {
                let (before, later) = (dropped.len(), out.attempts.iter().filter(|&&(_, attempt)| attempt > first));
                dropped.extend(later.map(|&(index, _)| index as usize));
                out.log.skip(LATER_ATTEMPT, (dropped.len() - before) as u64);
                if first == 0 {
                    out.log.recognised += "; attempts are numbered from 0";
                }
            }
            Numbering::Running => {
                out.log.recognised += &format!(
                    "; warning: {} runs on from item to item, so every row counts, as with --later-attempts or --column attempt=",
                    out.log.column_of("attempt")
                );
            }
        }
        self.is_undecided = (!out.attempts.is_empty() && self.numbering.is_none())
            || (out.times.has_guessed_unit() && !self.has_dates)
            || (out.log.skipped.contains_key(MINUS_ONE) && !self.has_wrong_answers);
        if out.has_free_tags {
            self.split_tags(out)?;
        }
        if let Some(last) = &self.last {
            let is_further =
                |row: &Response| row.tags != last.tags && Response { tags: last.tags.clone(), ..row.clone() } == *last;
            let further = out.log.responses().take_while(is_further).count();
            out.log.skip(FURTHER_SKILL, (0..further).filter(|&index| dropped.insert(index)).count() as u64);
        }
        Ok(())
    }

    /// Hears of the rows as they were arranged, since a writer may pause between the rows of one response.
    pub fn note_end(&mut self, log: &Log) {
        self.has_skill_rows |= log.skipped.contains_key(FURTHER_SKILL);
        if let Some(index) = log.len().checked_sub(1) {
            let has_clock = log.batch.rows[index].when().has_clock();
            self.last = (!log.is_export && (has_clock || self.has_skill_rows)).then(|| log.batch.response(index));
        }
    }

    /// Numbers are taken for Unix times, unless they are too small for a few stray clocks to explain.
    fn check_times(&mut self, log: &Log, has_future: bool) -> Result<(), String> {
        let (mut unset, mut between, mut plausible, mut unset_values) = (0, 0, 0, BTreeSet::new());
        for time in log.batch.rows.iter().filter_map(|row| row.when().time()) {
            match time.0 {
                PLAUSIBLE_FROM.. => plausible += 1,
                UNSET_UNTIL.. => between += 1,
                _ => {
                    unset += 1;
                    unset_values.extend((unset_values.len() < 2).then_some(time));
                }
            }
        }
        let odd = unset + between + if has_future { log.rejected.len() } else { 0 };
        let spreads_from_zero = unset > 0 && between > 0 && odd * 20 > plausible;
        if spreads_from_zero || (odd > plausible && (between > 0 || unset_values.len() > 1)) {
            return Err(format!(
                "{} holds numbers too small to be Unix times; if they count from a start, give their unit with \
                 --time-unit seconds or --time-unit milliseconds, and if they are durations or places in an order, leave \
                 them out with --column time=",
                log.column_of("time")
            ));
        }
        self.has_dates = plausible > odd;
        Ok(())
    }

    fn check_minus_ones(&mut self, log: &Log) -> Result<(), String> {
        self.has_wrong_answers = self.has_wrong_answers || log.batch.rows.iter().any(|row| !row.correct());
        let count = log.skipped.get(MINUS_ONE).copied().unwrap_or(0);
        if self.has_wrong_answers || count < 2 || log.is_empty() {
            return Ok(());
        }
        Err(format!(
            "{} is -1 in {count} rows and never 0; if -1 is no answer, pass --no-answer -1, and if it is a wrong one, \
             --no-answer NA --pass-mark 1",
            log.column_of("correct")
        ))
    }

    fn split_tags(&mut self, out: &mut Collector) -> Result<(), String> {
        let mut grown = BTreeSet::new();
        for (level, cell) in out.log.batch.tasks.iter().flat_map(|key| TaskName::from_key(key).tags) {
            if !self.joiners.contains_key(level) && self.cells.get(level).is_none_or(|cells| !cells.contains(cell)) {
                Arc::make_mut(&mut self.cells).entry(level.into()).or_default().insert(cell.into());
                grown.insert(level);
            }
        }
        for level in grown {
            let cells = self.cells[level].iter().map(String::as_str).collect();
            self.joiners.extend(Joiner::of(level, &cells, &out.reader.settings)?.map(|joiner| (level.into(), joiner)));
        }
        if self.joiners.is_empty() {
            return Ok(());
        }
        self.joiners.iter().for_each(|(level, joiner)| out.log.recognised += &format!("; {}", joiner.account(level)));
        out.log.batch.rename_tasks(|task| {
            let mut tags = Vec::new();
            for &(level, cell) in &task.tags {
                let nodes = self.joiners.get(level).map_or_else(|| vec![cell], |joiner| joiner.split(cell));
                tags.extend(nodes.into_iter().map(|node| (level, node)));
            }
            TaskName { tags, ..task }.checked_key()
        })
    }
}
