//! Logs and tables in every format, as people save them, through the public reader.

mod bad_input;
mod binary;
mod columns;
mod commands;
mod events;
mod exports;
mod generated;
mod levels;
mod limits;
mod outputs;
mod requests;
mod savings;
mod shapes;
#[path = "../support/mod.rs"]
mod support;
mod tables;
mod times;

use std::path::PathBuf;

use grainwise::{
    InputSettings, Response, Time,
    source::{Log, Reader},
};

fn at(time: &str) -> Time {
    time.parse().unwrap()
}

fn reader_with(change: impl FnOnce(&mut InputSettings)) -> Reader {
    let mut settings = InputSettings::default();
    change(&mut settings);
    settings.check().unwrap();
    Reader::new(&settings, &[], at("2026-01-01"))
}

fn reader() -> Reader {
    reader_with(|_| {})
}

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "fixtures/formats", name].iter().collect()
}

fn fixture_text(name: &str) -> String {
    std::fs::read_to_string(fixture(name)).unwrap()
}

fn log(bytes: impl AsRef<[u8]>) -> Log {
    reader().parse_log("log", bytes.as_ref()).unwrap()
}

fn refusal(reader: &Reader, bytes: impl AsRef<[u8]>) -> String {
    let error = reader.parse_log("log", bytes.as_ref()).unwrap_err();
    assert!(error.is_bad_input());
    error.to_string()
}

/// A log's outcomes in order, as digits.
#[track_caller]
fn outcomes(reader: &Reader, text: &str) -> String {
    let log = reader.parse_log("log", text.as_bytes()).unwrap();
    clean(&log).iter().map(|response| if response.correct { '1' } else { '0' }).collect()
}

/// The responses of a log that has no bad row.
#[track_caller]
fn clean(log: &Log) -> Vec<Response> {
    assert_eq!(log.rejected, []);
    log.responses().collect()
}

fn bad_rows(log: &Log) -> Vec<String> {
    log.rejected.iter().map(ToString::to_string).collect()
}

fn skips(log: &Log) -> Vec<(&str, u64)> {
    log.skipped.iter().map(|(reason, rows)| (reason.as_str(), *rows)).collect()
}

/// Each response on one line: student, item, outcome, then whatever else it has.
fn lines(log: &Log) -> Vec<String> {
    let line = |response: Response| {
        let mut parts = vec![response.student, response.item, u8::from(response.correct).to_string()];
        parts.extend(response.time.map(|time| time.to_string()));
        parts.extend(response.id.map(|id| format!("#{id}")));
        parts.extend(response.tags.iter().map(|tag| format!("{}={}", tag.level, tag.node)));
        parts.join("; ")
    };
    log.responses().map(line).collect()
}

/// What an engine exports of a log's responses, without the header.
fn exported(log: Log) -> Vec<csv::StringRecord> {
    let (engine, mut table) = (grainwise::Engine::in_memory(&Default::default()).unwrap(), Vec::new());
    engine.replay(vec![log], grainwise::ReplayOptions { skip_bad_rows: true, ..Default::default() }).unwrap();
    engine.export(grainwise::Export::Responses, None, &mut table).unwrap();
    csv::Reader::from_reader(&table[..]).into_records().map(Result::unwrap).collect()
}

/// As `lines`, with the original question of each scaffold.
fn lines_with_originals(log: &Log) -> Vec<String> {
    let rows = exported(log.clone());
    let line = |(line, response): (String, Response)| match &rows.iter().find(|row| row[1] == response.item).unwrap()[5]
    {
        "" => line,
        original => format!("{line}; under {}", grainwise::source::spreadsheet::unguard(original)),
    };
    lines(log).into_iter().zip(log.responses()).map(line).collect()
}
