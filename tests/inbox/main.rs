//! The watched inbox, against the real `grainwise run`.

mod files;
mod generated;
mod rotation;
#[path = "../support/mod.rs"]
mod support;

use std::{fs::File, io::Write};

use support::{Folder, Running, eventually};

/// Long enough that no test takes an unfinished line unless it means to.
const PATIENT: f64 = 600.0;

/// A folder with an inbox, and the settings for a daemon on it.
struct Site(Folder);

impl std::ops::Deref for Site {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.0
    }
}

impl Site {
    fn new(quiet_seconds: f64) -> Self {
        let folder = Folder::new();
        folder.write("settings.toml", format!("[input]\nquiet_seconds = {quiet_seconds:?}\n"));
        folder.write("skills.csv", "item,strand,skill\nq0,a,a1\nq1,a,a1\nq2,a,a2\nq3,b,b1\nq4,b,b2\n");
        std::fs::create_dir(folder.path("inbox")).unwrap();
        Self(folder)
    }

    fn start(&self) -> Running {
        self.daemon("--config settings.toml --state state --skills skills.csv --watch inbox")
    }

    fn append(&self, name: &str, bytes: impl AsRef<[u8]>) {
        File::options().append(true).create(true).open(self.path(name)).unwrap().write_all(bytes.as_ref()).unwrap();
    }

    fn rename(&self, from: &str, to: &str) {
        std::fs::rename(self.path(from), self.path(to)).unwrap();
    }

    fn responses(&self) -> u64 {
        self.json("status --state state")["responses"].as_u64().unwrap()
    }

    #[track_caller]
    fn wait_for(&self, responses: u64) {
        eventually(&format!("{responses} responses"), || self.responses() >= responses);
        assert_eq!(self.responses(), responses);
    }

    /// Each kept bad row, as its line, reason and text.
    fn rejected(&self) -> Vec<(u64, String, String)> {
        let rows = self.read("state/rejected.jsonl");
        let rows = rows.lines().filter_map(|line| serde_json::from_str::<grainwise::BadRow>(line).ok());
        rows.map(|row| (row.line, row.reason, row.row)).collect()
    }

    fn rejected_lines(&self) -> Vec<u64> {
        self.rejected().iter().map(|row| row.0).collect()
    }

    /// The stored responses, as `student,item,time,correct`.
    fn history(&self) -> Vec<String> {
        let rows = self.ok("export responses --state state");
        rows.lines().skip(1).map(|row| row.split(',').take(4).collect::<Vec<_>>().join(",")).collect()
    }
}

/// Stops a daemon, which first reads all that is complete.
fn drain(daemon: Running) {
    let (status, log) = daemon.terminate();
    assert!(status.success(), "{log}");
}
