//! The commands that simulate, evaluate, advise and forecast.

use crate::support::Folder;

fn replayed_fixtures() -> (Folder, String) {
    let folder = Folder::new();
    crate::support::copy_directory(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures").as_ref(), &folder.path(""));
    let output = folder.ok("replay events.csv --skills skills.csv --state state");
    (folder, output)
}

#[test]
fn the_fixtures_are_what_simulate_writes_and_show_switches_saving_practice() {
    let (folder, output) = replayed_fixtures();
    assert!(output.contains(" -> ") && output.contains("Switches saved") && output.contains("held up"), "{output}");
    folder.ok("simulate --students 24 --responses 600 --learning --out again");
    for name in ["events.csv", "skills.csv", "students.csv", "exam.csv"] {
        assert!(folder.read(name) == folder.read(&format!("again/{name}")), "{name} differs");
    }
}

#[test]
fn simulate_writes_every_response_in_time_order_on_the_papers_hierarchy() {
    let folder = Folder::new();
    folder.ok("simulate --students 70 --responses 33 --seed 5 --paper-shaped --out .");
    let times: Vec<u64> = folder
        .read("events.csv")
        .lines()
        .skip(1)
        .map(|line| line.split(',').nth(2).unwrap().parse().unwrap())
        .collect();
    assert!(times.len() == 70 * 33 && times.is_sorted());
    let report = folder.json("replay events.csv --skills skills.csv");
    let nodes: Vec<_> = report["levels"].as_array().unwrap().iter().map(|level| &level["nodes"]).collect();
    assert_eq!((nodes == [1, 5, 39, 106], &report["applied"]), (true, &(70 * 33).into()));
}

#[test]
fn simulate_replaces_its_own_files_but_never_real_ones() {
    let folder = Folder::new();
    folder.ok("simulate --students 2 --responses 5 --out own");
    folder.ok("simulate --students 3 --responses 5 --out own");
    folder.write("real/events.csv", "student,item,correct\n");
    assert!(folder.fails(2, "simulate --out real").contains("would be overwritten"));
    assert_eq!(folder.read("real/events.csv"), "student,item,correct\n");
    assert!(folder.fails(2, "simulate --students 0 --out none").contains("simulate 1 to"));
}

#[test]
fn the_evaluation_agrees_with_the_predictions_file() {
    let folder = Folder::new();
    folder.ok("simulate --students 40 --responses 103 --out .");
    let report =
        folder.json("replay events.csv --skills skills.csv --predictions predictions.csv")["evaluation"].take();
    let predictions = folder.read("predictions.csv");
    let rows: Vec<Vec<&str>> = predictions.lines().skip(1).map(|line| line.split(',').collect()).collect();
    for (predictor, column) in [(&report["blend"], 4), (&report["fixed"][0], 8), (&report["fixed"][3], 11)] {
        let scored: Vec<(f64, bool)> = rows.iter().map(|row| (row[column].parse().unwrap(), row[3] == "1")).collect();
        let errors = || scored.iter().map(|&(p, correct)| (f64::from(correct) - p).abs());
        let of = |outcome| scored.iter().filter(move |pair| pair.1 == outcome).map(|pair| pair.0);
        let wrong: Vec<f64> = of(false).collect();
        let expected = [
            ("log_loss", -errors().map(|error| (1.0 - error).ln()).sum::<f64>() / 4120.0, 1e-5),
            ("rmse", (errors().map(|error| error * error).sum::<f64>() / 4120.0).sqrt(), 1e-5),
            ("auc", crate::share(of(true).flat_map(|right| wrong.iter().map(move |&wrong| right > wrong))), 2e-4),
        ];
        for (name, value, tolerance) in expected {
            assert!(
                (predictor["scores"][name].as_f64().unwrap() - value).abs() < tolerance,
                "{name}: {value} {predictor}"
            );
            let [low, high] = [0, 1].map(|end| predictor[format!("{name}_interval")][end].as_f64().unwrap());
            assert!(low < value && value < high && high - low < 0.2, "{name}: {predictor}");
        }
    }
    assert_eq!(report["excused"]["responses"], rows.iter().filter(|row| row[7] == "1").count());
    let excused = rows.iter().filter(|row| row[13] == "1").count();
    assert!(
        report["transferred"]["responses"] == excused && report["switches"]["judged"].as_u64() > Some(0),
        "{report}"
    );
    assert!(report["baseline"]["loss_over_blend_interval"][0].as_f64().unwrap() > 0.0);
}

#[test]
fn asking_for_predictions_changes_nothing_that_is_learned() {
    let folder = Folder::new();
    folder.ok("simulate --students 60 --responses 600 --paper-shaped --out .");
    folder.ok("replay events.csv --skills skills.csv --state plain");
    folder.ok("replay events.csv --skills skills.csv --state asked --predictions predictions.csv");
    assert!(folder.exports("plain") == folder.exports("asked"));
}

#[test]
fn forecast_writes_a_row_for_each_student_and_warns_of_unknown_items() {
    let (folder, _) = replayed_fixtures();
    let csv = folder.ok("forecast --state state --exam exam.csv --at 2025-05-30");
    assert!(csv.starts_with("student,expected,low,high\ns001,") && csv.lines().count() == 25, "{csv}");
    folder.write("typo.csv", "item,points\nq0001,2\nq001,1\n");
    let output = folder.run("forecast --state state --exam typo.csv --student s002 --json");
    assert!(String::from_utf8_lossy(&output.stderr).contains("1 items are not known"));
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()[0]["total"], 3.0);
}

#[test]
fn questions_get_the_same_answers_while_the_daemon_runs() {
    let (folder, _) = replayed_fixtures();
    let questions = [
        ("mastery s001 --within algebra", "algebra-1a"),
        ("mastery s001 --tracked", "90% interval"),
        ("next s002 --within data --within number-1a --target 0.8", "skills need work"),
        ("next s002 --item q0001 --item q0002 --exclude q0001", "q0002"),
        ("due --students students.csv --at 2026-01-01 --limit 2", "due since"),
        ("mastery s001 --within number --at 2024-09-03", "Not started yet."),
        ("export mastery-history --student s001", "learning,mastered,"),
        ("predict nobody q0001 q9999", "not a known item"),
        ("blame s001 q0001", "100%"),
        ("class --students students.csv --within geometry", "24 students by"),
        ("forecast --exam exam.csv", "s024,"),
    ];
    let answers = || questions.map(|(question, _)| folder.ok(&format!("{question} --state state")));
    let stopped = answers();
    assert!(stopped.iter().zip(questions).all(|(answer, (_, part))| answer.contains(part)), "{stopped:#?}");
    let _daemon = folder.daemon("--state state");
    assert_eq!(answers(), stopped);
    assert!(folder.fails(2, "mastery s001 --within alegbra --state state").contains("no node or skill"));
}
