//! The checks of a log's columns, once its rows are read.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashSet;

use super::{attempts::Numbering, tags::Joiner};
use crate::{
    input::{
        collector::{Collector, LATER_ATTEMPT},
        outcomes::MINUS_ONE,
    },
    types::{Log, TaskName},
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
        if out.has_free_tags { self.split_tags(out) } else { Ok(()) }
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
        let mut levels = BTreeMap::<&str, BTreeSet<&str>>::new();
        for (level, node) in out.log.batch.tasks.iter().flat_map(|key| TaskName::from_key(key).tags) {
            levels.entry(level).or_default().insert(node);
        }
        for (level, cells) in levels {
            if !self.joiners.contains_key(level) {
                self.joiners
                    .extend(Joiner::of(level, &cells, &out.reader.settings)?.map(|joiner| (level.into(), joiner)));
            }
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
