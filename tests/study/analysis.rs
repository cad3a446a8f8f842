//! `grainwise study`, checked by working its tables out again from one another.

use serde_json::Value;

use crate::{
    results::{Record, assert_near, fixtures, has_note, list, number, records},
    support::Folder,
};

const WITH_EXAM: &str = "study long.csv --skills skills.csv --students students.csv --exam exam.csv";

/// 40 students of two schools, with scores from 0 to 9 on an exam of 10 points.
fn class() -> Folder {
    let folder = fixtures("study/reference");
    let rows: String =
        (1..=40).map(|n| format!("s{n:03},{},{},{}\n", ["north", "south"][n % 2], 12 + n % 3, n % 10)).collect();
    folder.write("students.csv", format!("student,school,age,score\n{rows}"));
    folder.write("exam.csv", "item,strand,skill,points\ne1,algebra,k1,3\ne2,algebra,k2,7\ne2,geometry,k5,7\n");
    folder
}

fn figure(record: &Record, column: &str) -> f64 {
    record[column].parse().unwrap()
}

fn matching(folder: &Folder, file: &str, cells: &[(&str, &str)]) -> Vec<Record> {
    let mut records = records(folder, &format!("out/{file}.csv"));
    records.retain(|record| cells.iter().all(|&(column, value)| record[column] == value));
    assert!(!records.is_empty(), "{file} has no row with {cells:?}");
    records
}

fn group_names(study: &Value) -> Vec<(&str, u64)> {
    list(&study["groups"])
        .iter()
        .map(|group| (group["name"].as_str().unwrap(), group["students"].as_u64().unwrap()))
        .collect()
}

#[test]
fn forecasts_errors_and_best_levels_follow_from_the_groups_own_fit() {
    let folder = class();
    // Ten months of 30 days after 2024-09-01.
    folder.ok(&format!("{WITH_EXAM} --at 2025-06-28 --group-by school --out out"));
    let logit = |file, column, name| {
        let effects = &matching(&folder, file, &[("group", "south"), ("level", "skill"), (column, name)])[0];
        figure(effects, "intercept") + 10.0 * figure(effects, "slope")
    };
    let chance = |skill| {
        1.0 / (1.0 + (-logit("skill_effects", "skill", skill) - logit("student_effects", "student", "s003")).exp())
    };
    let forecasts = matching(&folder, "forecasts", &[("group", "south"), ("model", "skill")]);
    assert_eq!((forecasts.len(), &*forecasts[1]["student"]), (20, "s003"));
    assert_near(figure(&forecasts[1], "forecast"), 3.0 * chance("k1") + 7.0 * chance("k2").min(chance("k5")), 1e-9);

    let misses = || forecasts.iter().map(|row| figure(row, "score") - figure(row, "forecast"));
    let errors = matching(&folder, "errors", &[("group", "south")]);
    assert_near(figure(&errors[2], "mad"), misses().map(f64::abs).sum::<f64>() / 20.0, 1e-9);
    assert_near(figure(&errors[2], "md"), misses().sum::<f64>() / 20.0, 1e-9);
    assert_near(figure(&errors[2], "percent_error"), 10.0 * figure(&errors[2], "mad"), 1e-9);

    let test = &matching(&folder, "t_tests", &[("group", "south"), ("first", "overall"), ("second", "skill")])[0];
    assert_near(figure(test, "difference"), figure(&errors[0], "mad") - figure(&errors[2], "mad"), 1e-9);
    assert_eq!(test["df"], "19");

    let closest = |rows: &[Record], column| {
        let best = rows[..3].iter().min_by(|a, b| figure(a, column).abs().total_cmp(&figure(b, column).abs()));
        best.unwrap()["model"].clone()
    };
    assert_eq!(matching(&folder, "group_levels", &[("group", "south")])[0]["by_exam_error"], closest(&errors, "mad"));
    let students = matching(&folder, "student_levels", &[]);
    for student in &students {
        let own = matching(&folder, "forecasts", &[("group", "everyone"), ("student", &student["student"])]);
        assert_eq!(student["by_exam_error"], closest(&own, "difference"));
    }
    let agreeing = students.iter().filter(|student| student["by_exam_error"] == student["by_predictive_fit"]).count();
    assert_near(figure(&matching(&folder, "agreement", &[])[0], "observed"), agreeing as f64 / 40.0, 1e-9);
}

#[test]
fn the_live_engines_forecasts_and_fit_stand_beside_the_papers() {
    let folder = class();
    folder.ok("replay long.csv --skills skills.csv --state state");
    folder.write("live.csv", folder.ok("forecast --state state --exam exam.csv --at 2025-06-28"));
    folder.ok(&format!("{WITH_EXAM} --at 2025-06-28 --out out"));
    let beside = matching(&folder, "forecasts", &[("model", "live engine")]);
    assert_near(figure(&beside[7], "forecast"), figure(&records(&folder, "live.csv")[7], "expected"), 0.01);

    let best = &matching(&folder, "student_levels", &[("student", "s008")])[0];
    let profile = folder.json("show s008 --state state");
    let likeliest =
        list(&profile["fit"]).iter().max_by(|a, b| number(&a["probability"]).total_cmp(&number(&b["probability"])));
    assert_eq!(likeliest.unwrap()["level"], best["by_predictive_fit"]);
}

#[test]
fn an_exam_item_on_an_unpractised_skill_is_forecast_from_its_strand() {
    let folder = class();
    folder.write("exam.csv", "item,strand,skill\ne1,algebra,never-taught\n");
    let expected = &folder.json(WITH_EXAM)["groups"][0]["forecasts"][0]["expected"];
    assert_eq!(expected[2], expected[1]);
    assert_ne!(expected[1], expected[0]);
}

#[test]
fn groups_come_from_values_thirds_or_given_bands() {
    let folder = class();
    folder.write("students.csv", folder.read("students.csv").replace("s040,north,13,0\n", ""));
    let study = folder.json(&format!("{WITH_EXAM} --group-by School --group-by score --group-by age=13"));
    let schools = [("everyone", 40), ("north", 19), ("south", 20), ("(missing)", 1)];
    let thirds = [("under 3", 11), ("3 to under 6", 12), ("6 and over", 16), ("(missing)", 1)];
    assert_eq!(
        group_names(&study),
        [&schools[..], &thirds, &[("under 13", 13), ("13 and over", 26), ("(missing)", 1)]].concat()
    );
    assert_eq!(study["groups"][0]["errors"][0]["students"], 39);
    assert!(has_note(&study, "not in the students table: 1"));
}

#[test]
fn decimal_commas_in_the_students_table_give_the_same_study() {
    let folder = class();
    let table = folder.read("students.csv").replace(",13,", ",13.5,");
    let [points, commas] = [table.clone(), table.replace(',', ";").replace('.', ",")].map(|table| {
        folder.write("students.csv", table);
        folder.ok(&format!("{WITH_EXAM} --group-by age=13"))
    });
    assert_eq!(points, commas);
}

#[test]
fn students_with_too_few_days_are_left_out_and_counted() {
    let folder = class();
    let visits: String = (0..30).map(|n| format!("visitor,q1,{},1\n", 1_735_689_600 + n % 5 * 86_400 + n)).collect();
    folder.write("all.csv", folder.read("long.csv") + &visits);
    folder.write("few.csv", format!("student,item,time,correct\n{visits}"));
    let study = folder.json("study all.csv");
    assert_eq!(group_names(&study), [("everyone", 40)]);
    assert!(has_note(&study, "under 6 days of use: 1"));
    assert_eq!(group_names(&folder.json("study all.csv --min-days 5")), [("everyone", 41)]);
    assert!(has_note(&folder.json("study few.csv"), "every student is kept"));
    assert!(folder.fails(2, "study few.csv --min-days 6").contains("lower --min-days"));
}

#[test]
fn without_scores_the_rest_still_runs_and_no_earlier_result_is_left() {
    let folder = class();
    folder.ok(&format!("{WITH_EXAM} --out out"));
    folder.write("students.csv", folder.read("students.csv").replace(",score", ",mark"));
    let text = folder.ok(&format!("{WITH_EXAM} --group-by school --out out"));
    assert!(
        text.contains("no `score`")
            && text.contains("Tree for the best level by predictive fit")
            && !text.contains("MAD")
    );
    assert_eq!(["errors", "fits", "trees"].map(|file| records(&folder, &format!("out/{file}.csv")).len()), [0, 9, 1]);
    assert_eq!(records(&folder, "out/forecasts.csv").len(), 2 * 40 * 4);
}

#[test]
fn a_state_gives_the_files_study_even_while_the_daemon_holds_it() {
    let folder = class();
    folder.ok("replay long.csv --skills skills.csv --state state");
    let from_files = folder.ok(&format!("{WITH_EXAM} --out files"));
    let _daemon = folder.daemon("--state state");
    assert_eq!(folder.ok("study --state state --students students.csv --exam exam.csv --out held"), from_files);
    assert!(folder.read("held/report.html").contains("Forecast against actual"));
    assert_eq!(folder.read("held/forecasts.csv"), folder.read("files/forecasts.csv"));
}

#[test]
fn bad_requests_name_the_cause_and_the_remedy() {
    let folder = class();
    folder.write("strangers.csv", "student,score\n1,3\n");
    for (flags, words) in [
        ("--students students.csv --group-by class", r#"choose among ["school", "age", "score"]"#),
        ("--students students.csv --attributes age,height", r#"no column "height""#),
        ("--students students.csv --group-by school=3", "need numbers"),
        ("--group-by school", "give one with --students"),
        ("--students strangers.csv", "spell the ids as the log does"),
    ] {
        assert!(folder.fails(2, &format!("study long.csv {flags}")).contains(words), "{flags}");
    }
}

#[test]
fn every_fit_to_the_paper_shaped_fixture_converges_and_strong_students_come_out_coarser() {
    let folder = fixtures("study");
    let tables = "--skills skills.csv --students students.csv --exam exam.csv";
    let study = folder.json(&format!("study events.csv.gz {tables} --group-by performance"));
    assert_eq!(study["groups"][0]["students"], 495);
    assert!(list(&study["groups"]).iter().flat_map(|group| list(&group["fits"])).all(|fit| fit["converged"] == true));
    let mean_depth = |name: &str| {
        let group = list(&study["groups"]).iter().find(|group| group["name"] == name).unwrap();
        let counts = list(&group["students_by_predictive_fit"]).iter().zip(0..);
        counts.map(|(count, depth)| number(count) * f64::from(depth)).sum::<f64>() / number(&group["students"])
    };
    assert!(mean_depth("high") + 0.3 < mean_depth("low"));
}
