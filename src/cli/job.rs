//! The part of a command that needs the engine. It runs in whichever process holds the state.

use std::{io::Write, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    advice::Question, amend, erase, fit::FitRequest, forecast::ForecastRequest, inspect, print, rebuild,
    study::StudyRequest,
};
use crate::{
    engine::{Engine, Export, Focus, Options},
    report,
    types::{Result, Time},
};

#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    pub action: Operation,
    pub json: bool,
}

/// Input files are read by the command itself, since the daemon may not see them.
#[derive(Serialize, Deserialize)]
pub(super) enum Operation {
    Settings,
    Status,
    Show { student: String, at: Option<Time> },
    Ask(Question, Focus),
    Forecast(ForecastRequest),
    Export { table: Export, student: Option<String>, at: Option<Time> },
    Fit(FitRequest),
    Study(Box<StudyRequest>),
    Report(report::PageOptions),
    Pin { student: String, level: Option<String> },
    Void { student: String, id: String },
    Freeze(bool),
    Backup(PathBuf),
    Erase { students: Vec<String>, inactive_since: Option<Time>, dry_run: bool },
    Rebuild { options: Box<Options>, dry_run: bool },
}

impl Job {
    pub fn run(self, engine: &Engine, out: &mut dyn Write) -> Result<()> {
        let json = self.json;
        match self.action {
            Operation::Settings => print::json(out, &engine.settings()),
            Operation::Status => print::either(out, json, &engine.status(), inspect::print_status),
            Operation::Show { student, at } => {
                print::either(out, json, &engine.student(&student, at)?, inspect::print_profile)
            }
            Operation::Ask(question, focus) => question.answer(engine, &focus, json, out),
            Operation::Forecast(request) => request.run(engine, out),
            Operation::Export { table, student, at } => engine.export_at(table, student.as_deref(), at, out),
            Operation::Fit(request) => request.run(engine, json)?.send(out),
            Operation::Study(request) => request.run(engine, json)?.send(out),
            Operation::Report(options) => {
                out.write_all(report::page(engine, &options)?.as_bytes()).map_err(print::failed)
            }
            Operation::Pin { student, level } => amend::pin(engine, &student, level.as_deref(), json, out),
            Operation::Void { student, id } => amend::void(engine, &student, &id, json, out),
            Operation::Freeze(frozen) => amend::freeze(engine, frozen, json, out),
            Operation::Backup(directory) => amend::backup(engine, &directory, json, out),
            Operation::Erase { students, inactive_since, dry_run } => {
                erase::erase(engine, students, inactive_since, dry_run, json, out)
            }
            Operation::Rebuild { options, dry_run } => rebuild::rebuild(engine, &options, dry_run, json, out),
        }
    }
}
