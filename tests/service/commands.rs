//! The command line's contract.

use grainwise::Config;

use crate::{SKILLS, support::Folder};

const LOG: &str = "student,item,time,correct\ns1,q1,1700000000,1\ns2,q4,1700000060,0\ns1,q3,1700000120,1\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("skills.csv", SKILLS);
    folder.write("log.csv", LOG);
    folder
}

#[test]
fn replay_reports_in_json_and_writes_a_prediction_for_each_applied_response() {
    let folder = folder();
    let report = folder.json("replay log.csv log.csv --skills skills.csv --predictions p.csv");
    assert_eq!(
        ["applied", "duplicates", "skipped", "rejected", "students"].map(|key| report[key].as_u64().unwrap()),
        [3, 3, 0, 0, 2]
    );
    assert_eq!((&report["levels"][2]["name"], &report["levels"][2]["students"]), (&"skill".into(), &2.into()));

    let predictions = folder.read("p.csv");
    let rows: Vec<Vec<&str>> = predictions.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(
        rows[0].join(","),
        "student,item,time,correct,p_correct,level,mastery,mastered,p_at_overall,p_at_strand,p_at_skill,known,excused,id,skills,row,file"
    );
    assert_eq!((rows.len(), &rows[1][..4], rows[1][4].len()), (4, &["s1", "q1", "2023-11-14T22:13:20Z", "1"][..], 8));
    let loss = |row: &Vec<&str>| -(row[4].parse::<f64>().unwrap() - f64::from(u8::from(row[3] == "0"))).abs().ln();
    assert!((rows[1..].iter().map(loss).sum::<f64>() / 3.0 - report["log_loss"].as_f64().unwrap()).abs() < 1e-3);
}

#[test]
fn a_file_with_bad_rows_is_refused_whole_unless_they_are_to_be_skipped() {
    let folder = folder();
    folder.write("bad.csv", format!("{LOG}s3,q1,1700000180,maybe\n"));
    let message = folder.fails(2, "replay log.csv bad.csv --state state");
    assert!(message.contains("bad.csv:5: ") && message.contains("--skip-bad-rows"), "{message}");
    assert!(folder.fails(2, "status --state state").contains("holds no grainwise state"));
    let report = folder.json("replay bad.csv --state state --skip-bad-rows");
    assert_eq!((&report["applied"], &report["rejected"]), (&3.into(), &1.into()));
}

#[test]
fn one_file_into_two_states_gives_identical_exports_and_a_state_remembers_its_settings() {
    let folder = folder();
    folder.ok("simulate --students 12 --responses 300 --out data");
    for state in ["a", "b"] {
        folder.ok(&format!(
            "replay data/events.csv --skills data/skills.csv --levels strand,skill --preset paper --state {state}"
        ));
    }
    assert_eq!(folder.json("replay data/events.csv --state b")["duplicates"], 3600);
    assert_eq!(
        folder.ok("rebuild --state b --skills data/skills.csv --dry-run").lines().next(),
        Some("nothing differs")
    );
    assert!(folder.exports("a") == folder.exports("b"));
    assert!(
        folder
            .ok("export students --state a")
            .starts_with("student,level,responses,ability,ability_sd,growth,growth_sd,")
    );
}

#[test]
fn a_replay_killed_at_any_moment_is_finished_by_running_it_again() {
    let folder = folder();
    folder.ok("simulate --students 100 --responses 700 --out data");
    let untimed = |line: &str| {
        line.split(',')
            .enumerate()
            .filter(|(column, _)| *column != 2)
            .map(|(_, cell)| cell)
            .collect::<Vec<_>>()
            .join(",")
            + "\n"
    };
    folder.write("untimed.csv", folder.read("data/events.csv").lines().map(untimed).collect::<String>());
    for (log, state) in [("data/events.csv", "timed"), ("untimed.csv", "untimed")] {
        let replay = |state: &str| format!("replay {log} --skills data/skills.csv --state {state}");
        for bytes in [0, 100_000, 300_000] {
            let mut child = folder
                .command(&replay(state))
                .stdout(std::process::Stdio::null())
                .stderr(std::process::Stdio::null())
                .spawn()
                .unwrap();
            let has_grown = || folder.path(state).join("journal").metadata().is_ok_and(|journal| journal.len() > bytes);
            crate::support::eventually("the journal's growth", has_grown);
            child.kill().unwrap();
            child.wait().unwrap();
        }
        folder.ok(&replay(state));
        folder.ok(&replay(&format!("clean-{state}")));
        assert!(folder.exports(state) == folder.exports(&format!("clean-{state}")), "{state}");
    }
}

#[test]
fn a_new_deployment_starts_from_exported_parameters_and_can_freeze_them() {
    let folder = folder();
    folder.ok("simulate --students 60 --responses 300 --out data");
    folder.ok("replay data/events.csv --skills data/skills.csv --state old");
    let parameters = folder.ok("export parameters --state old");
    assert!(!parameters.contains("s001"));
    folder.write("parameters.csv", &parameters);
    folder.write("few.csv", folder.read("data/events.csv").lines().take(500).collect::<Vec<_>>().join("\n"));
    let loss = |more: &str| {
        folder.json(&format!("replay few.csv --skills data/skills.csv {more}"))["log_loss"].as_f64().unwrap()
    };
    assert!(loss("--parameters parameters.csv --freeze --state new") < loss(""));
    assert!(folder.ok("export parameters --state new") == parameters);
}

#[test]
fn erase_names_the_unknown_and_has_a_dry_run_and_one_student_can_be_exported() {
    let folder = folder();
    folder.ok("replay log.csv --state state");
    assert_eq!(folder.ok("export responses --student s1 --state state").lines().count(), 3);
    assert_eq!(folder.ok("erase --inactive-since 2023-11-14T22:15:00Z --dry-run --state state"), "s2\n");
    assert!(folder.fails(2, "erase s2 misspelled --state state").contains("\"misspelled\""));
    folder.write("leavers.csv", "student\ns1\ns2\n");
    let erasure = folder.json("erase --students leavers.csv --state state");
    assert_eq!((&erasure["erased"], &erasure["already_erased"]), (&1.into(), &1.into()));
}

#[test]
fn the_printed_configuration_has_every_setting_at_its_default() {
    let folder = folder();
    let (template, mut is_example) = (folder.ok("config"), false);
    let read = |text: String| toml::Table::try_from(Config::read(&folder.write("all.toml", text)).unwrap()).unwrap();
    let mut uncomment = |line: &str, with_examples: bool| {
        is_example = if line.starts_with("# ") { line.contains("(example)") } else { is_example && !line.is_empty() };
        let is_setting = line.starts_with('#') && !line.starts_with("# ") && (with_examples || !is_example);
        format!("{}\n", &line[usize::from(is_setting)..])
    };
    let defaults = Config {
        model: Some(Default::default()),
        mastery: Some(Default::default()),
        input: Some(Default::default()),
        ..Config::default()
    };
    assert_eq!(
        read(template.lines().map(|line| uncomment(line, false)).collect()),
        toml::Table::try_from(&defaults).unwrap()
    );
    read(template.lines().map(|line| uncomment(line, true)).collect());
    for (name, value) in serde_json::json!(defaults).as_object().unwrap() {
        let names: Vec<&String> = value.as_object().map_or(vec![name], |table| table.keys().collect());
        names.iter().for_each(|name| assert!(template.contains(&format!("\n#{name} = ")), "{name}"));
    }
}

#[test]
fn a_configuration_stands_in_for_flags_and_a_mistake_in_it_is_named() {
    let folder = folder();
    folder.write("etc/grainwise.toml", "state = \"state\"\nskills = \"../skills.csv\"\n");
    folder.ok("replay log.csv --config etc/grainwise.toml");
    assert_eq!(folder.json("status --state etc/state")["levels"][1]["name"], "strand");
    folder.write("typo.toml", "[store]\ncache_md = 1\n");
    let message = folder.fails(2, "replay log.csv --config typo.toml");
    assert!(message.contains("typo.toml") && message.contains("line 2") && message.contains("cache_mb"), "{message}");
}

#[test]
fn predictions_never_overwrite_an_input() {
    let folder = folder();
    assert!(folder.fails(2, "replay log.csv --predictions ./log.csv").contains("would overwrite"));
    assert_eq!(folder.read("log.csv"), LOG);
}

#[test]
fn every_command_has_an_example_in_its_help_and_a_completion() {
    let folder = folder();
    let (help, completions) = (folder.ok("--help"), folder.ok("completions bash"));
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands: Vec<&str> =
        listed.filter_map(|line| line[2..].split(' ').next()).filter(|name| !["", "help"].contains(name)).collect();
    assert!(commands.len() > 10);
    for command in commands {
        assert!(folder.ok(&format!("{command} --help")).contains(&format!("  grainwise {command}")), "{command}");
        assert!(completions.contains(command));
    }
}

#[test]
fn a_restored_backup_takes_the_erasures_made_since_or_says_what_it_needs() {
    let folder = Folder::new();
    let row = |student: &str| format!("student,item,time,correct\n{student},q1,1735722000,1\n");
    ["leaver", "stayer"].iter().for_each(|student| drop(folder.write(&format!("inbox/{student}.csv"), row(student))));
    folder.ok("replay inbox --state state");
    for backup in ["first", "second", "third"] {
        folder.ok(&format!("backup --state state --out {backup}"));
    }
    folder.write("inbox/later.csv", row("visitor"));
    folder.ok("replay inbox --state state");
    folder.ok("erase leaver visitor --state state");
    let served = |arguments: &str, state: &str| {
        assert!(folder.daemon(&format!("--watch inbox --state {state} {arguments}")).terminate().0.success());
        ["leaver", "stayer", "visitor"].map(|name| !crate::support::files_holding(&folder.path(state), name).is_empty())
    };
    assert_eq!(served("", "first"), [false, true, false]);

    std::fs::rename(folder.path("state"), folder.path("broken")).unwrap();
    std::fs::rename(folder.path("second"), folder.path("state")).unwrap();
    assert!(folder.fails(2, "run --state state").contains("--erasures FILE"));
    assert!(folder.fails(2, "run --state state --erasures inbox/later.csv").contains("does not list the erasures"));
    assert_eq!(served("--erasures broken/erasures", "state"), [false, true, false]);
    assert_eq!(served("", "state"), [false, true, false]);
    assert_eq!(served("--no-later-erasures", "third"), [true; 3]);
}

#[test]
fn a_student_moved_to_another_state_and_back_keeps_their_history() {
    let folder = Folder::new();
    folder.write(
        "log.csv",
        "student,item,time,correct,id\ns1,q1,1735722000,1,a\ns1,q2,1735722060,0,\ns2,q1,1735722000,1,\n",
    );
    folder.ok("replay log.csv --state here");
    folder.write("all.csv", folder.ok("export responses --state here"));
    for (from, to) in [("here", "there"), ("there", "here")] {
        folder.write("moving.csv", folder.ok(&format!("export responses --student s1 --state {from}")));
        assert_eq!(folder.json(&format!("replay moving.csv --state {to}"))["applied"], 2);
        folder.ok(&format!("erase s1 --state {from}"));
    }
    assert_eq!(folder.json("replay all.csv --state there")["skipped"], 2);
}
