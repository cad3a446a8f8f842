//! What an operator sees of the daemon, and does while it runs.

use serde_json::Value;

use crate::{
    SKILLS, response, restart, serve,
    support::{Folder, eventually},
};

fn simulate(folder: &Folder) {
    folder.ok("simulate --students 40 --responses 400 --out data");
    folder.ok("replay data/events.csv --skills data/skills.csv --state clean");
}

#[test]
fn sigterm_drains_the_inbox_and_checkpoints_and_the_log_accounts_for_every_switch() {
    let folder = Folder::new();
    simulate(&folder);
    let daemon = folder.daemon("--state state --skills data/skills.csv --watch inbox --log-format json");
    std::fs::rename(folder.path("data/events.csv"), folder.path("inbox/events.csv")).unwrap();
    let (status, log) = daemon.terminate();
    assert!(status.success());

    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let of_kind = |kind: &'static str| lines.iter().filter(move |line| line["event"] == kind);
    let summarised: u64 = of_kind("burst").map(|burst| burst["switches"].as_u64().unwrap()).sum();
    assert_eq!(of_kind("switch").count() as u64 + summarised, folder.json("status --state clean")["switches"]);
    assert!(of_kind("switch").all(|switch| switch["p_to"].as_f64() > switch["p_from"].as_f64()) && lines.len() < 400);
    let last = of_kind("summary").next_back().unwrap();
    assert_eq!((&last["responses"], &last["students"], &last["backlog"]), (&16_000.into(), &40.into(), &0.into()));

    assert!(!String::from_utf8(folder.run("status --state state").stderr).unwrap().contains("recovered"));
    assert!(folder.exports("state") == folder.exports("clean"));
}

#[test]
fn commands_work_through_the_running_daemon_and_a_second_writer_is_refused() {
    let folder = Folder::new();
    simulate(&folder);
    let (state, expected) = (format!("{}/state", "long-name-".repeat(12)), folder.exports("clean"));
    folder.ok(&format!("backup --state clean --out {state}"));
    let daemon = folder.daemon(&format!("--state {state}"));
    assert!(folder.exports(&state) == expected);
    assert_eq!(folder.ok(&format!("show s001 --state {state}")), folder.ok("show s001 --state clean"));
    assert!(folder.fails(2, &format!("show nobody --state {state}")).contains("no student \"nobody\""));
    for writer in ["run", "replay data/events.csv"] {
        assert!(folder.fails(1, &format!("{writer} --state {state}")).contains("in use by another grainwise process"));
    }
    folder.ok(&format!("backup --state {state} --out backup"));
    assert!(folder.exports("backup") == expected);
    assert_eq!(folder.json(&format!("erase s001 s002 --state {state}"))["responses"], 800);
    assert_eq!(folder.json(&format!("rebuild --preset paper --state {state}"))["needs_rebuild"], true);
    daemon.kill();
    assert_eq!(folder.json(&format!("status --state {state}"))["students"], 38);
}

#[test]
fn the_skills_file_is_followed_and_a_broken_one_leaves_the_last_good() {
    let (folder, daemon) = serve("");
    let skill_of = |daemon: &crate::Running, student: &str| {
        daemon.ok(&format!("GET /v1/students/{student}"), "")["tracked"][0]["node"].clone()
    };
    folder.write("skills.csv", format!("{SKILLS}q5,shape,angles\n"));
    daemon.wait_for_log("1 items added (\"q5\")");
    daemon.ok("POST /v1/responses", response("s1", "q5", true, 1));
    assert_eq!(skill_of(&daemon, "s1"), "angles");

    folder.write("skills.csv", format!("{SKILLS}q5,shape,turns\n"));
    daemon.wait_for_log("rebuilding from the journal: 1 items retagged");
    eventually("the swap", || skill_of(&daemon, "s1") == "turns");

    folder.write("skills.csv", "not,a\nskills,table\n");
    daemon.wait_for_log("the last good one stays");
    daemon.kill();
    let daemon = restart(&folder);
    assert!(daemon.log().contains("the last good one stays"));
    assert_eq!(skill_of(&daemon, "s1"), "turns");
}

#[test]
fn users_text_cannot_forge_a_log_line_or_steer_a_terminal() {
    let (folder, daemon) = serve("");
    let name = "s1\n2020-01-01T00:00:00Z error    forged\u{1b}[2J\u{2028}\r";
    daemon.ok("POST /v1/responses", crate::streak(&format!("{name}."), 30));
    folder.write(&format!("inbox/{name}.csv"), format!("student,item,correct\ns2,q1,\"{name}\"\n"));
    daemon.wait_for_log(" rejected \"");
    let log = daemon.terminate().1;
    assert!(log.contains("mastered") && log.contains("forged"));
    assert!(!log.contains("\n2020") && !log.contains(['\u{1b}', '\u{2028}', '\r']), "{log}");
}

#[test]
fn the_demo_shows_switches_and_leaves_nothing_behind() {
    let folder = Folder::new();
    let mut command = folder.command("demo --students 10 --responses 500 --rate 1000000");
    command.env("TMPDIR", folder.path(""));
    let demo = crate::Running::spawn(command);
    demo.wait_for_log("the course is over");
    demo.wait_for_log(" switch ");
    demo.wait_for_log("problems and was excused");
    assert!(demo.terminate().0.success());
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 0);
}

#[test]
fn the_daemon_goes_on_by_itself_after_its_journal_was_deleted() {
    let (folder, daemon) = serve("");
    daemon.ok("POST /v1/responses", response("s1", "q1", true, 1));
    std::fs::remove_file(folder.path("state/journal")).unwrap();
    daemon.wait_for_log("put back whole");
    eventually("the second start", || daemon.log().matches(" ready").count() == 2);
    daemon.ok("POST /v1/responses", response("s1", "q1", true, 2));
    assert!(folder.ok("check --state state").contains("2 responses"));
    assert!(daemon.terminate().0.success());
}

#[test]
fn the_daemon_finds_old_damage_by_itself_and_repair_says_what_it_saved() {
    let (folder, daemon) = serve("");
    (0..30).for_each(|n| drop(daemon.ok("POST /v1/responses", response("s1", "q1", true, n))));
    let journal = std::fs::OpenOptions::new().write(true).open(folder.path("state/journal")).unwrap();
    std::os::unix::fs::FileExt::write_all_at(&journal, b"???", journal.metadata().unwrap().len() - 300).unwrap();
    daemon.wait_for_log("is damaged at byte");
    assert_eq!(daemon.call("POST /v1/responses", response("s1", "q1", true, 30)).status, 503);
    assert_eq!(daemon.ok("GET /v1/students/s1", "")["responses"], 30);
    daemon.kill();
    assert!(folder.fails(1, "check --state state").contains("grainwise repair"));
    assert!(folder.ok("repair --state state --out repaired").starts_with("saved 30 responses in repaired\n"));
    assert_eq!(folder.json("check --state repaired")["responses"], 30);
}

#[test]
#[cfg(not(feature = "kafka"))]
fn a_build_without_kafka_says_how_to_get_it() {
    let refusal = Folder::new().fails(2, "run --state state --kafka 127.0.0.1:1 --topic responses --partition 0");
    assert!(refusal.contains("build it with `--features kafka`"), "{refusal}");
}
