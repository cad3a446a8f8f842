//! Replaying whole logs, with an evaluation of the predictions made on the way.

use std::io::Write;

use super::{
    Engine, Ingested, Summary, Trail,
    apply::Applied,
    catalog::Catalog,
    ingest::Follower,
    sheet::{Sheet, probability},
};
use crate::{BadRow, Error, EvaluationReport, Result, batch::TaskName, model::Evaluation, source::Log};

/// How to replay.
#[derive(Default)]
pub struct ReplayOptions<'a> {
    /// Pass over bad rows, instead of refusing the logs whole.
    pub skip_bad_rows: bool,
    /// Takes a CSV row for each applied response, with the predictions made before its outcome was learned.
    pub predictions: Option<&'a mut dyn Write>,
    /// Is told, now and then, how many more rows are done.
    pub progress: Option<&'a dyn Fn(u64)>,
}

/// What a replay did.
#[derive(Clone, Debug)]
pub struct Replay {
    /// What became of the rows.
    pub summary: Summary,
    /// The bad rows that were passed over.
    pub rejected: Vec<BadRow>,
    /// The switches that it brought about.
    pub switches: u64,
    /// How good its predictions were.
    pub evaluation: EvaluationReport,
}

impl Engine {
    /// Applies logs in the order given, each in time order, and returns once they are durable.
    /// Responses that are known already count once, so an interrupted replay can simply be run again.
    pub fn replay(&self, mut logs: Vec<Log>, options: ReplayOptions) -> Result<Replay> {
        let rejected: Vec<BadRow> = logs.iter_mut().flat_map(|log| std::mem::take(&mut log.rejected)).collect();
        if !rejected.is_empty() && !options.skip_bad_rows {
            return Err(Error::BadRows(rejected));
        }
        self.adopt_levels(logs.iter().flat_map(|log| log.batch.tasks.iter()))?;
        let mut judge = Judge { evaluation: Evaluation::default(), sheet: Sheet::default(), options };
        judge.sheet.texts(["student", "item", "time", "correct", "p_correct", "level", "mastery", "mastered"]);
        judge.sheet.texts(self.levels().iter().map(|level| format!("p_at_{level}"))).end();
        let switches = || self.inner.state.read().books.feed.switches;
        let (mut summary, switches_before) = (Summary::default(), switches());
        for log in logs {
            if let Ingested::Done(part) = self.ingest_followed(log, &mut Trail::once(), None, &mut judge)? {
                summary.add(part);
            }
        }
        judge.passed(0)?;
        let evaluation = judge.evaluation.finish(self.levels().iter().map(String::as_str));
        Ok(Replay { summary, rejected, switches: switches().saturating_sub(switches_before), evaluation })
    }
}

struct Judge<'a> {
    evaluation: Evaluation,
    sheet: Sheet,
    options: ReplayOptions<'a>,
}

impl Follower for Judge<'_> {
    #[inline]
    fn applied(&mut self, catalog: &Catalog, applied: &Applied) {
        let &Applied { student, task, prediction, correct, .. } = applied;
        self.evaluation.record(student, &catalog.tasks[task as usize], prediction, correct);
        if self.options.predictions.is_some() {
            let (sheet, curriculum) = (&mut self.sheet, &catalog.curriculum);
            sheet.texts([catalog.students.get(student), TaskName::item_of(catalog.task_keys.get(task))]);
            sheet.optional(applied.time).flag(correct).raw(probability(prediction.p_correct));
            sheet
                .text(curriculum.level_name(prediction.level))
                .raw(probability(prediction.mastery))
                .flag(prediction.mastered);
            prediction.p_at[..curriculum.level_count()].iter().for_each(|&p| _ = sheet.raw(probability(p)));
            sheet.end();
        }
    }

    fn passed(&mut self, rows: usize) -> Result<()> {
        self.options.progress.iter().for_each(|progress| progress(rows as u64));
        self.options.predictions.as_mut().map_or(Ok(()), |out| self.sheet.drain(out))
    }
}
