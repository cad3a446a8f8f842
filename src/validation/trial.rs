//! One fold under one model.

use super::folds::Folds;
use crate::{
    engine::{Engine, Keeping, Options, Predictions},
    evaluation::GroupTallies,
    types::{Batch, Log, Result, Summary},
};

/// What all the trials of a run share.
pub(crate) struct Design {
    pub logs: Vec<Log>,
    pub folds: Folds,
    /// Items and skills go on being learned from the held-out students, as they would in service.
    pub learns_from_test: bool,
}

/// What came of a fold's own rows.
pub(super) struct Trial {
    pub tallies: GroupTallies,
    pub summary: Summary,
    pub predictions: Predictions,
}

impl Design {
    /// The rows that one model goes through over all the folds.
    pub(super) fn rows_of_all_folds(&self) -> u64 {
        self.logs.iter().map(|log| (log.len() * self.folds.names.len()) as u64).sum()
    }

    /// `retag` makes a part of a log into what this model sees of it.
    pub(super) fn trial(&self, fold: usize, options: &Options, retag: impl Fn(&Log, &mut Batch)) -> Result<Trial> {
        let places: Vec<_> = self.logs.iter().map(|log| self.folds.of_students(log)).collect();
        let parts = |are_tested: bool| -> (Vec<Log>, Vec<Vec<usize>>) {
            let part = |(log, places): (&Log, &Vec<Option<_>>)| {
                let is_tested =
                    |index: usize| places[log.batch.rows[index].student].is_some_and(|(_, own)| own == fold);
                let indices: Vec<usize> = (0..log.len()).filter(|&index| is_tested(index) == are_tested).collect();
                let mut batch = log.batch.select(&indices);
                retag(log, &mut batch);
                (log.with_batch(batch), indices)
            };
            self.logs.iter().zip(&places).map(part).unzip()
        };
        let engine = Engine::in_memory(options)?;
        engine.replay_keeping(&parts(false).0, None, Keeping::None)?;
        engine.freeze(!self.learns_from_test)?;
        let (tested, indices) = parts(true);
        let (replay, mut predictions) = engine.replay_keeping(&tested, None, Keeping::All)?;
        let mut tallies = GroupTallies::default();
        for row in &mut predictions.rows {
            let log = row.log as usize;
            row.index = row.index.map(|index| indices[log][index as usize] as u32);
            if let Some((index, expected)) = row.index.zip(row.expected)
                && let response = self.logs[log].batch.rows[index as usize]
                && let Some((student, _)) = places[log][response.student]
            {
                tallies.record(student, expected.p_correct, response.correct());
            }
        }
        Ok(Trial { tallies, summary: replay.summary, predictions })
    }

    /// What became of the logs' rows, from what became of each fold's.
    pub(super) fn summary(&self, folds: impl Iterator<Item = Summary>) -> Summary {
        let unread = self.logs.iter().map(|log| Summary { skipped: log.skipped.clone(), ..Summary::default() });
        let mut summary = Summary::default();
        unread.chain(folds).for_each(|part| summary.add(part));
        summary
    }
}
