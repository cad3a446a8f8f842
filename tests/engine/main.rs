//! The engine through the library: identity, recovery, rewriting history, and the channel.

mod channel;
mod erasure;
mod files;
mod identity;
mod recovery;
mod revision;
mod stored;
#[path = "../support/mod.rs"]
mod support;

use grainwise::{Engine, Options, Replay, ReplayOptions, Response, Result};

/// An engine in memory that has learned `responses`.
fn clean(options: &Options, responses: &[Response]) -> Engine {
    let engine = Engine::in_memory(options).unwrap();
    engine.observe_all(responses).unwrap();
    engine
}

fn replay(engine: &Engine, csv: &str) -> Result<Replay> {
    engine.replay(vec![engine.reader().parse_log("log.csv", csv.as_bytes())?], ReplayOptions::default())
}

/// The numbers of rows applied and of duplicates.
fn counts(engine: &Engine, csv: &str) -> (u64, u64) {
    let summary = replay(engine, csv).unwrap().summary;
    (summary.applied, summary.duplicates)
}
