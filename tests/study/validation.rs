//! `cross-validate` and `compare`.

use std::collections::{BTreeMap, BTreeSet};

use rand::{SeedableRng, seq::SliceRandom};
use serde_json::Value;

use crate::support::Folder;

const SIMULATED: &str = "events.csv --skills skills.csv";

fn simulated(students: u32) -> Folder {
    let folder = Folder::new();
    folder.ok(&format!("simulate --students {students} --responses 150 --out ."));
    folder
}

fn rows(json: &str) -> Vec<Value> {
    serde_json::from_str(json).unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn a_fold_is_a_replay_of_the_others_and_then_of_its_own_students() {
    let folder = simulated(12);
    for (flag, freezing) in [("", "--freeze"), ("--learn-from-test", "")] {
        let held_out = rows(&folder.ok(&format!("cross-validate {SIMULATED} --folds 3 {flag} --predictions - --json")));
        assert!(held_out.iter().map(|row| row["row"].as_u64().unwrap()).eq(0..1800));
        let events = folder.read("events.csv");
        let (header, lines) = events.split_once('\n').unwrap();
        for (name, is_tested) in [("train.csv", false), ("test.csv", true)] {
            let own = lines.lines().zip(&held_out).filter(|(_, row)| (row["fold"] == "2") == is_tested);
            folder.write(name, own.fold(header.to_owned(), |file, (line, _)| file + "\n" + line));
        }
        folder.ok(&format!("replay train.csv --skills skills.csv --state state{flag}"));
        let replayed =
            rows(&folder.ok(&format!("replay test.csv --state state{flag} {freezing} --predictions - --json")));
        let tested = held_out.iter().filter(|row| row["fold"] == "2");
        assert_eq!(replayed.len(), 600);
        assert!(tested.map(|row| &row["p_correct"]).eq(replayed.iter().map(|row| &row["p_correct"])));
    }
}

#[test]
fn the_scores_are_those_of_the_held_out_predictions_and_lie_within_their_intervals() {
    let folder = simulated(40);
    let results = folder.json(&format!("cross-validate {SIMULATED}"));
    let held_out = rows(&folder.ok(&format!("cross-validate {SIMULATED} --predictions - --json")));
    let loss = |row: &Value| -(number(&row["p_correct"]) - f64::from(row["correct"] == false)).abs().ln();
    assert!((held_out.iter().map(loss).sum::<f64>() / 6000.0 - number(&results["log_loss"])).abs() < 1e-5);
    for score in ["log_loss", "auc", "rmse"] {
        let [low, high] = [0, 1].map(|end| number(&results[format!("{score}_interval")][end]));
        assert!(low < number(&results[score]) && number(&results[score]) < high && high - low < 0.1, "{results}");
    }
    let sizes =
        results["folds"].as_array().unwrap().iter().map(|fold| (number(&fold["students"]), number(&fold["responses"])));
    assert!(sizes.eq([(8.0, 1200.0); 5]));
}

#[test]
fn the_folds_follow_from_the_seed_and_the_names_and_not_from_the_order_of_the_rows() {
    let folder = simulated(12);
    let events = folder.read("events.csv");
    let mut lines: Vec<&str> = events.lines().collect();
    lines[1..].reverse();
    folder.write("reversed.csv", lines.join("\n"));
    let folds = |arguments: &str| -> BTreeSet<String> {
        let held_out = rows(&folder.ok(&format!("cross-validate {arguments} --predictions - --json")));
        held_out.iter().map(|row| format!("{} {}", row["student"], row["fold"])).collect()
    };
    assert_eq!(folds("events.csv").len(), 12);
    assert_eq!(folds("events.csv"), folds("reversed.csv"));
    assert_ne!(folds("events.csv"), folds("events.csv --seed 1"));
}

#[test]
fn a_table_gives_the_folds_and_a_student_with_none_is_only_learned_from() {
    let folder = simulated(4);
    folder.write("folds.csv", "student,fold\ns001,2\ns002,2.0\ns003,\ns004,south\ns005,west\n");
    let results = folder.json(&format!("cross-validate {SIMULATED} --folds folds.csv"));
    let folds =
        results["folds"].as_array().unwrap().iter().map(|fold| format!("{} {}", fold["fold"], fold["responses"]));
    assert_eq!(folds.collect::<Vec<_>>(), [r#""2" 300"#, r#""south" 150"#]);
    assert_eq!(results["students"], 3);
}

#[test]
fn a_response_that_two_files_hold_is_scored_once() {
    let folder = simulated(6);
    folder.write("again.csv", folder.read("events.csv"));
    assert_eq!(folder.json("cross-validate events.csv again.csv"), folder.json("cross-validate events.csv"));
}

#[test]
fn requests_that_cannot_be_met_name_the_cause_and_the_remedy() {
    let folder = simulated(3);
    folder.write("few.csv", "student,fold\ns001,1\ns002,2\n");
    folder.write("one.csv", "student,fold\ns001,1\ns002,1\ns003,1\n");
    folder.write("empty.csv", "student,item,correct\n");
    for (arguments, message) in [
        ("cross-validate events.csv", "3 students cannot be dealt into 5 folds"),
        ("cross-validate events.csv --folds 1", "give --folds from 2"),
        ("cross-validate events.csv --folds 5000", "over the limit of 1000"),
        ("cross-validate events.csv --folds few.csv", "lacks the student \"s003\""),
        ("cross-validate events.csv --folds one.csv", "nobody to learn from"),
        ("cross-validate events.csv --folds students.csv", "has no column `fold`"),
        ("cross-validate events.csv --folds few.csv --predictions few.csv", "would overwrite"),
        ("cross-validate empty.csv", "there are no responses"),
        ("compare events.csv --folds 2", "there are no skills to compare"),
        (
            "compare events.csv --folds 2 --skills skills.csv --levels skil",
            "no column of skills \"skil\"; choose among",
        ),
        ("compare events.csv --folds 2 --rival skills.csv --rival skills.csv", "two models are called"),
    ] {
        let said = folder.fails(2, arguments);
        assert!(said.contains(message), "{arguments}: {said}");
    }
}

/// Each item with its real skill and a shuffled one.
fn rival_skills(folder: &Folder) -> BTreeMap<String, [String; 2]> {
    let table = folder.read("skills.csv");
    let real: Vec<(&str, &str)> =
        table.lines().skip(1).map(|line| (line.split(',').next().unwrap(), line.rsplit(',').next().unwrap())).collect();
    let mut shuffled = real.clone();
    shuffled.shuffle(&mut rand_pcg::Pcg64::seed_from_u64(1));
    real.iter().zip(shuffled).map(|(&(item, own), (_, other))| (item.into(), [own.into(), other.into()])).collect()
}

#[test]
fn the_real_skills_beat_shuffled_ones_however_the_rivals_are_given() {
    let folder = simulated(80);
    let skills = rival_skills(&folder);
    let table = |header: &str, row: fn(&[String; 2]) -> String| {
        skills.iter().fold(format!("item,{header}\n"), |table, (item, both)| table + &format!("{item},{}\n", row(both)))
    };
    folder.write("first.csv", table("real,skill", |[real, shuffled]| format!("{real},{shuffled}")));
    folder.write("second.csv", table("skill,real", |[real, shuffled]| format!("{shuffled},{real}")));
    folder.write("real", table("real", |[real, _]| real.clone()));
    folder.write("skill", table("skill", |[_, shuffled]| shuffled.clone()));
    let tagged = |line: &str| {
        line.to_owned()
            + ","
            + &skills.get(line.split(',').nth(1).unwrap()).map_or("real,skill".into(), |both| both.join(","))
    };
    folder.write("tagged.csv", folder.read("events.csv").lines().map(tagged).collect::<Vec<_>>().join("\n"));

    let output = folder.run("compare events.csv --skills first.csv --json");
    assert!(!String::from_utf8_lossy(&output.stderr).contains("warning"));
    let results: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&results["best"], results["tied"].as_array().unwrap().len()), (&"real".into(), 0));
    for arguments in [
        "events.csv --skills second.csv",
        "events.csv --skills first.csv --levels real,skill",
        "events.csv --rival skill --rival real",
    ] {
        assert_eq!(folder.json(&format!("compare {arguments}")), results, "{arguments}");
    }
    let of_tags = folder.json("compare tagged.csv --levels skill,real");
    for (own, other) in of_tags["models"].as_array().unwrap().iter().zip(results["models"].as_array().unwrap()) {
        assert!(own["model"] == other["model"] && (number(&own["log_loss"]) - number(&other["log_loss"])).abs() < 1e-5);
    }

    let (best, worse) = (&results["models"][0], &results["models"][1]);
    assert_eq!(best["log_loss"], folder.json("cross-validate events.csv --skills real")["log_loss"]);
    let width = |interval: &Value| number(&interval[1]) - number(&interval[0]);
    assert!(width(&worse["log_loss_difference_interval"]) < width(&worse["log_loss_interval"]) / 2.0);
}

#[test]
fn two_copies_of_one_model_tie() {
    let folder = simulated(20);
    folder.write("copy.csv", folder.read("skills.csv"));
    let results = folder.json("compare events.csv --rival skills.csv --rival copy.csv");
    assert_eq!((&results["best"], &results["tied"][0]), (&"copy.csv".into(), &"skills.csv".into()));
}

#[test]
fn in_a_log_without_items_no_model_gains_from_anothers_skills() {
    let folder = Folder::new();
    // Only `skill` tells the easy half from the hard one.
    let mut kinds: Vec<_> = [("easy", 1), ("hard", 0)].repeat(400);
    kinds.shuffle(&mut rand_pcg::Pcg64::seed_from_u64(1));
    let row = |n: usize| format!("s{},{},k{},{}\n", n / 40, kinds[n].0, n % 3, kinds[n].1);
    folder.write("log.csv", "student,skill,noise,correct\n".to_owned() + &(0..800).map(row).collect::<String>());
    let results = folder.json("compare log.csv --levels skill,noise");
    let losses = [0, 1].map(|place| number(&results["models"][place]["log_loss"]));
    assert!(results["best"] == "skill" && losses[0] < losses[1] / 2.0, "{results}");
}
