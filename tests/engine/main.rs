//! The engine through the library: identity, recovery, rewriting history, and the channel.

mod channel;
mod classes;
mod courses;
mod deliveries;
mod erasure;
mod errors;
mod files;
mod follower;
mod identity;
mod journal;
mod late;
mod merge;
mod overlaps;
mod recovery;
mod revision;
mod scale;
mod stored;
#[path = "../support/mod.rs"]
mod support;

use grainwise::{
    Ambiguity, Detail, Engine, Error, InputSettings, Invalid, Options, Replay, ReplayOptions, Response, Result, Time,
    source::{Log, Reader},
};

/// An engine in memory that has learned `responses`.
fn clean(options: &Options, responses: &[Response]) -> Engine {
    let engine = Engine::in_memory(options).unwrap();
    engine.observe_all(responses).unwrap();
    engine
}

fn replay(engine: &Engine, csv: &str) -> Result<Replay> {
    engine.replay(vec![engine.reader().parse_log("log.csv", csv.as_bytes())?], ReplayOptions::default())
}

fn log_of(name: &str, csv: &str, if_ambiguous: Ambiguity) -> Log {
    let settings = InputSettings { if_ambiguous, ..InputSettings::default() };
    Reader::new(&settings, &[], Time::now()).parse_log(name, csv.as_bytes()).unwrap()
}

/// Passes over bad rows.
fn replay_as(engine: &Engine, name: &str, csv: &str, if_ambiguous: Ambiguity) -> Result<Replay> {
    engine.replay(vec![log_of(name, csv, if_ambiguous)], ReplayOptions { skip_bad_rows: true, ..Default::default() })
}

fn counts_of(engine: &Engine, name: &str, csv: &str, if_ambiguous: Ambiguity) -> (u64, u64) {
    let summary = replay_as(engine, name, csv, if_ambiguous).unwrap().summary;
    (summary.applied, summary.duplicates)
}

/// Whether it is a refusal that names the setting which settles it.
fn is_ambiguous(outcome: Result<Replay>) -> bool {
    matches!(outcome, Err(Error::Input(detail @ Detail { kind: Invalid::Ambiguous(_), .. })) if detail.contains("--if-ambiguous new"))
}

/// The numbers of rows applied and of duplicates.
fn counts(engine: &Engine, csv: &str) -> (u64, u64) {
    let summary = replay(engine, csv).unwrap().summary;
    (summary.applied, summary.duplicates)
}

/// Runs `rewrite`, and `meanwhile` at a time when it has begun and cannot end: no journal is swapped during a replay.
fn during_rewrite(engine: &Engine, rewrite: impl Fn() + Sync, meanwhile: impl Fn()) {
    let (next_journal, once) = (engine.directory().unwrap().join("journal.next"), std::sync::Once::new());
    std::thread::scope(|scope| {
        let progress = |_| {
            once.call_once(|| {
                scope.spawn(&rewrite);
                support::eventually("the rewrite to begin", || next_journal.exists());
                meanwhile();
                assert!(next_journal.exists());
            })
        };
        engine
            .replay(vec![Default::default()], ReplayOptions { progress: Some(&progress), ..Default::default() })
            .unwrap();
    });
    assert!(once.is_completed() && !next_journal.exists());
}
