//! Our own clock, wrong for a while.

use std::process::Command;

use grainwise::Time;
use serde_json::{Value, json};

use crate::{
    statuses,
    support::{Folder, Running, eventually},
};

const RUN: &str = "run --state state --watch inbox --listen 0";

fn folder(days_off: i64) -> Folder {
    let folder = Folder::new();
    folder.build_shim("stray_clock");
    set_clock(&folder, days_off);
    folder
}

fn set_clock(folder: &Folder, days_off: i64) {
    std::fs::rename(folder.write("next", days_off.to_string()), folder.path("days-off")).unwrap();
}

fn under_clock(folder: &Folder, arguments: &str) -> Command {
    let mut command = folder.command(arguments);
    command.env("LD_PRELOAD", folder.path("stray_clock.so"));
    command
}

fn post(daemon: &Running, student: &str, time: Option<Time>) -> String {
    let response = json!({"student": student, "item": "q", "skill": "k", "correct": 1, "time": time});
    statuses(&daemon.ok("POST /v1/responses", response))[0].into()
}

fn is_today(time: &Value) -> bool {
    (time.as_str().unwrap().parse::<Time>().unwrap().0 - Time::now().0).abs() < Time::DAY
}

#[test]
fn a_clock_that_strays_and_comes_back_leaves_no_mark_on_arrivals_or_erasures() {
    for days_off in [365, -40] {
        let folder = folder(0);
        let daemon = Running::start(under_clock(&folder, RUN));
        ["stays", "leaves"].iter().for_each(|student| drop(post(&daemon, student, None)));
        set_clock(&folder, days_off);
        ["stays", "stays", "new"].iter().for_each(|student| drop(post(&daemon, student, None)));
        folder.ok("erase leaves --state state");
        set_clock(&folder, 0);
        daemon.wait_for_log("mended 3 arrival times");
        assert_eq!(post(&daemon, "leaves", Some(Time::now())), "applied");
        daemon.kill();
        for student in ["stays", "new"] {
            assert!(is_today(&folder.json(&format!("show {student} --state state"))["last_response"]));
        }
        let export = folder.ok("export responses --state state");
        assert!(export.lines().skip(1).all(|row| is_today(&json!(row.split(',').nth(2)))), "{export}");
    }
}

#[test]
fn what_a_process_stamped_under_a_wrong_clock_is_outlived_by_the_next_responses() {
    let folder = folder(365);
    let daemon = Running::start(under_clock(&folder, RUN));
    ["stays", "leaves"].iter().for_each(|student| drop(post(&daemon, student, None)));
    folder.ok("erase leaves --state state");
    daemon.kill();
    let daemon = Running::start(folder.command(RUN));
    assert_eq!([post(&daemon, "stays", None), post(&daemon, "leaves", Some(Time::now()))], ["applied"; 2]);
    assert!(is_today(&daemon.ok("GET /v1/students/stays", "")["last_response"]));
    folder.write("export.csv", folder.ok("export responses --state state"));
    assert_eq!(folder.json("replay export.csv")["applied"], 3);
}

#[test]
fn rows_refused_while_our_clock_was_behind_are_taken_once_it_is_right() {
    for restarts in [false, true] {
        let (folder, now) = (folder(-3), Time::now().0 / 1000);
        let rows: String =
            [9, 0, 0, -400].iter().map(|days_ago| format!("s,q,{},1\n", now - days_ago * 86_400)).collect();
        folder.write("inbox/a.csv", format!("student,item,time,correct\n{rows}"));
        let mut daemon = Running::start(under_clock(&folder, RUN));
        let responses = || folder.json("status --state state")["responses"].clone();
        eventually("the old row", || responses() == 1);
        if restarts {
            daemon.terminate();
            daemon = Running::start(folder.command(RUN));
        } else {
            set_clock(&folder, 0);
        }
        eventually("the rows of today", || responses() == 3);
        assert!(daemon.terminate().0.success() && responses() == 3);
        assert_eq!(folder.read("state/rejected.jsonl").lines().count(), 3);
    }
}
