//! Replaying whole logs, with an evaluation of the predictions made on the way.

use std::io::Write;

use crossbeam_channel::{Sender, bounded};
use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::{core::Core, files::Follower, predictions::Predictions};
use crate::{
    engine::{
        identity::{Intake, Unjournaled},
        state::{Applied, Catalog},
    },
    evaluation::{Evaluation, EvaluationReport},
    model::Prediction,
    types::{
        BadRow, Continuation, Ingested, ItemId, Log, Outcome, Result, StudentId, Summary, TableWriter, progress, spawn,
    },
};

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

impl Core {
    /// Refuses as a replay would, and changes nothing.
    pub fn rehearse(&self, logs: &[Log]) -> Result<()> {
        let _one_file_at_a_time = self.lock_ingesting()?;
        self.judge_in_turn(logs)
    }

    fn judge_in_turn(&self, logs: &[Log]) -> Result<()> {
        let (mut pending, mut listings) = (Unjournaled::default(), HashMap::new());
        for (number, log) in (1..).zip(logs) {
            let mut from = self.beginning(log);
            let log = &*self.following_merges(log);
            from.listing = listings.get(&from.key).copied();
            let intake = self.judge((log, Intake::of_replayed(log)), &mut from, Some(&pending))?.intake;
            if number < logs.len() {
                listings.extend(Some((from.key, intake.whole_listing())).filter(|(_, listing)| listing.rows > 0));
                intake.add_to(&mut pending);
            }
        }
        Ok(())
    }

    /// A replayed file is known by its path.
    fn beginning(&self, log: &Log) -> Continuation<'static> {
        let path = std::path::absolute(&log.name).unwrap_or_default();
        let key = xxh3_64(path.as_os_str().as_encoded_bytes());
        let is_listed = self.state.read().metadata.listings.contains_key(&key);
        let known_rows = if is_listed { 0 } else { self.identity.lock().marks.known_rows(&log.batch) };
        Continuation { known_rows, ..Continuation::whole(key) }
    }

    pub fn replay(
        &self,
        logs: &[Log],
        levels: &[String],
        progress: Option<&dyn Fn(u64)>,
        keeping: Keeping,
    ) -> Result<(Replay, Predictions)> {
        let _one_file_at_a_time = self.lock_ingesting()?;
        if logs.len() > 1 {
            self.judge_in_turn(logs)?;
        }
        let (to_score, queue) = bounded::<Vec<Scored>>(16);
        let scoring = spawn("evaluation", move || {
            let mut evaluation = Evaluation::default();
            for (student, item, prediction, correct) in queue.into_iter().flatten() {
                evaluation.record(student, item, &prediction, correct);
            }
            evaluation
        })?;
        let mut predictions = Predictions::new(levels);
        if let Keeping::All = keeping {
            predictions.rows.reserve_exact(logs.iter().map(Log::len).sum());
        }
        let mut scorer =
            Scorer { to_score, unscored: Vec::new(), logs, log: 0, predictions, keeping, progress, written: Ok(()) };
        let switches = || self.state.read().metadata.feed.switches;
        let (mut summary, switches_before) = (Summary::default(), switches());
        let stored = logs.iter().enumerate().try_for_each(|(number, log)| {
            progress::check()?;
            let mut from = Continuation { syncs_later: true, ..self.beginning(log) };
            let log = self.following_merges(log);
            let judged = self.judge((&log, Intake::of_replayed(&log)), &mut from, None)?;
            scorer.log = number;
            if let Ingested::Done { summary: part, .. } = self.store(judged, from, &mut scorer)? {
                summary.add(part);
            }
            Ok(())
        });
        stored.and(self.sync())?;
        let predictions = scorer.finish();
        let evaluation = scoring
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            .finish(levels.iter().map(String::as_str));
        let switches = switches().saturating_sub(switches_before);
        Ok((Replay { summary, rejected: Vec::new(), switches, evaluation }, predictions?))
    }
}

/// What becomes of a replay's predictions.
pub(crate) enum Keeping<'a> {
    None,
    /// Those of the applied responses are written as they are made.
    Written(&'a mut dyn TableWriter),
    /// They are returned, with the responses that were not applied.
    All,
}

/// The student, the item, the prediction and the outcome.
type Scored = (StudentId, ItemId, Prediction, bool);

/// Predictions are scored on another thread, in lots small enough to stay in the processor's cache.
const LOT: usize = 2048;

struct Scorer<'a, 'b> {
    to_score: Sender<Vec<Scored>>,
    unscored: Vec<Scored>,
    logs: &'a [Log],
    /// The number of the one in hand.
    log: usize,
    predictions: Predictions,
    keeping: Keeping<'b>,
    progress: Option<&'a dyn Fn(u64)>,
    /// The first failure to write the predictions. The replay goes on without them, and ends in this error.
    written: Result<()>,
}

impl Scorer<'_, '_> {
    fn hand_over(&mut self) {
        // It fails only if the scorer has panicked, which joining it reports.
        let _ = self.to_score.send(std::mem::replace(&mut self.unscored, Vec::with_capacity(LOT)));
    }

    fn finish(mut self) -> Result<Predictions> {
        self.passed(0);
        self.hand_over();
        if let Keeping::Written(out) = self.keeping {
            out.finish()?;
        }
        self.written.map(|()| self.predictions)
    }
}

impl Follower for Scorer<'_, '_> {
    #[inline]
    fn applied(&mut self, index: usize, catalog: &Catalog, applied: &Applied) {
        let &Applied { student, task, prediction, correct, .. } = applied;
        self.unscored.push((student, catalog.tasks[task].item, *prediction, correct));
        if self.unscored.len() == LOT {
            self.hand_over();
        }
        if self.wants_mastery() {
            self.predictions.add_applied((self.log, &self.logs[self.log], index), catalog, applied);
        }
    }

    fn left_out(&mut self, index: usize, status: Outcome) {
        if let Keeping::All = self.keeping {
            self.predictions.add((self.log, &self.logs[self.log], index), status, None);
        }
    }

    fn wants_mastery(&self) -> bool {
        !matches!(self.keeping, Keeping::None)
    }

    fn passed(&mut self, rows: usize) {
        self.progress.iter().for_each(|progress| progress(rows as u64));
        if let Keeping::Written(out) = &mut self.keeping {
            self.written = out.write(&self.predictions.table(self.logs).build());
            self.predictions.rows.clear();
        }
        if self.written.is_err() {
            self.keeping = Keeping::None;
        }
    }
}
