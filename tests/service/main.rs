//! The binary: its commands, and the daemon over real sockets and kills.

mod api;
mod classes;
#[cfg(target_os = "linux")]
mod clocks;
mod commands;
mod courses;
mod daemon;
mod decisions;
#[cfg(target_os = "linux")]
mod faults;
mod guards;
mod load;
mod manual;
mod readers;
#[path = "../support/mod.rs"]
mod support;
mod watchers;
mod xapi;

use serde_json::{Value, json};
use support::{Folder, Running};

const SKILLS: &str = "item,strand,skill\nq1,number,add\nq2,number,add\nq3,number,halve\nq4,shape,area\n";

/// A daemon on a new state with four items. `config` is TOML.
fn serve(config: &str) -> (Folder, Running) {
    let folder = Folder::new();
    folder.write("skills.csv", SKILLS);
    folder.write("grainwise.toml", config);
    let daemon = restart(&folder);
    (folder, daemon)
}

fn restart(folder: &Folder) -> Running {
    folder.daemon("--state state --skills skills.csv --watch inbox --listen 0 --config grainwise.toml")
}

/// A student's n-th response.
fn response(student: &str, item: &str, correct: bool, n: u64) -> Value {
    json!({"student": student, "item": item, "correct": correct, "time": 1_700_000_000 + 60 * n, "id": format!("e{n}")})
}

/// Right answers to the two items of `add`, in turn.
fn streak(student: &str, length: u64) -> Value {
    (0..length).map(|n| response(student, ["q1", "q2"][n as usize % 2], true, n)).collect()
}

fn statuses(reply: &Value) -> Vec<&str> {
    reply["results"].as_array().unwrap().iter().map(|result| result["status"].as_str().unwrap()).collect()
}
