//! Reading and replaying logs in the caller's own process, and telling them what did not count.

use serde::Serialize;

use crate::{
    engine::{Engine, Keeping, LevelStatus, Replay, ResponseLog, Status},
    evaluation::EvaluationReport,
    input::{Document, Reader},
    types::{BadRow, Error, Invalid, Log, Result, Summary, progress},
};

/// Reads logs, saying what was recognised in each. Unless bad rows are to be skipped, any refuses them all.
pub(crate) fn read_logs(reader: &Reader, documents: &[Document], skip_bad_rows: bool) -> Result<Vec<Log>> {
    let mut logs = Vec::new();
    let read = progress::stage("reading", documents.iter().map(Document::size).sum(), || {
        documents.iter().try_for_each(|document| reader.log_in(document).map(|log| logs.push(log)))
    });
    logs.iter().for_each(|log| log::info!("{}: {}", log.name, log.recognised));
    read?;
    let rejected = bad_rows(&logs);
    if !skip_bad_rows && !rejected.is_empty() {
        let listing = Error::BadRows(rejected);
        return Err(Invalid::Argument
            .error(format!("{listing}\nnothing was applied; mend these rows, or pass --skip-bad-rows")));
    }
    Ok(logs)
}

fn bad_rows(logs: &[Log]) -> Vec<BadRow> {
    logs.iter().flat_map(|log| log.rejected.iter().cloned()).collect()
}

pub(crate) fn tell_of_exceptions(summary: &Summary, logs: &[Log]) {
    summary.skipped.iter().for_each(|(reason, rows)| log::info!("skipped {rows}: {reason}"));
    for rows in [bad_rows(logs), summary.conflicts.clone()].into_iter().filter(|rows| !rows.is_empty()) {
        Error::BadRows(rows).to_string().lines().for_each(|line| log::warn!("{line}"));
    }
    if summary.untagged > 0 {
        log::warn!("{} responses are to items with no tags, and count at `overall` alone", summary.untagged);
    }
}

/// The same for an analysis, whose results do not count duplicates.
pub(crate) fn tell_what_counts(summary: &Summary, logs: &[Log]) {
    if summary.duplicates > 0 {
        log::info!("{} responses are duplicates, and count once", summary.duplicates);
    }
    tell_of_exceptions(summary, logs);
}

pub(crate) fn replay_for_analysis(engine: &Engine, logs: Vec<Log>) -> Result<()> {
    engine.replay_keeping(&logs, None, Keeping::None).map(|(replay, _)| tell_what_counts(&replay.summary, &logs))
}

/// A fit needs the live model only to tell which responses count, and in a plain file they all do. The engine is empty.
pub(crate) fn responses_of(engine: &Engine, mut logs: Vec<Log>) -> Result<ResponseLog> {
    if let [log] = &logs[..]
        && log.voids.is_empty()
        && !log.batch.has_ids()
        && !log.batch.shows_milliseconds()
    {
        tell_of_exceptions(&Summary { skipped: log.skipped.clone(), ..Summary::default() }, &logs);
        return engine.response_log_of(logs.remove(0).batch);
    }
    replay_for_analysis(engine, logs)?;
    engine.state_reader().response_log()
}

/// What a replay did.
#[derive(Serialize)]
pub(crate) struct ReplayReport<'a> {
    pub applied: u64,
    pub duplicates: u64,
    pub skipped: u64,
    /// Bad rows and conflicts together.
    pub rejected: usize,
    pub conflicts: usize,
    pub voided: u64,
    pub untagged: u64,
    pub students: u64,
    pub switches: u64,
    pub log_loss: Option<f64>,
    pub auc: Option<f64>,
    pub levels: Vec<LevelReport>,
    pub skipped_by_reason: &'a std::collections::BTreeMap<String, u64>,
    pub evaluation: Option<&'a EvaluationReport>,
}

#[derive(Serialize)]
pub(crate) struct LevelReport {
    pub name: String,
    pub log_loss: Option<f64>,
    pub students: u64,
    pub nodes: u64,
}

impl<'a> ReplayReport<'a> {
    pub fn new(replay: &'a Replay, logs: &[Log], status: &Status) -> Self {
        let summary = &replay.summary;
        let evaluation = (summary.applied > 0).then_some(&replay.evaluation);
        let level = |(depth, level): (usize, &LevelStatus)| LevelReport {
            name: level.name.clone(),
            log_loss: evaluation.and_then(|evaluation| evaluation.fixed.get(depth)).map(|fixed| fixed.scores.log_loss),
            students: level.students,
            nodes: level.nodes,
        };
        Self {
            applied: summary.applied,
            duplicates: summary.duplicates,
            skipped: summary.skipped.values().sum(),
            rejected: logs.iter().map(|log| log.rejected.len()).sum::<usize>() + summary.conflicts.len(),
            conflicts: summary.conflicts.len(),
            voided: summary.voided,
            untagged: summary.untagged,
            students: status.students,
            switches: replay.switches,
            log_loss: evaluation.map(|evaluation| evaluation.blend.scores.log_loss),
            auc: evaluation.and_then(|evaluation| evaluation.blend.scores.auc),
            levels: status.levels.iter().enumerate().map(level).collect(),
            skipped_by_reason: &summary.skipped,
            evaluation,
        }
    }
}
