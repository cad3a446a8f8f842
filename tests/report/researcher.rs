//! The study's page.

use crate::{rows, support::Folder, under};

fn study(arguments: &str) -> String {
    let folder = Folder::new();
    folder.ok("simulate --students 60 --responses 150 --paper-shaped --out .");
    folder.ok(&format!(
        "study events.csv --skills skills.csv --students students.csv --exam exam.csv --out study {arguments}"
    ));
    folder.read("study/report.html")
}

#[test]
fn it_opens_with_its_conclusion_and_then_its_settings() {
    let html = study("--credit-blame=false --min-days 3");
    let places = [
        "forecasts the exam",
        "Scaffolding compensation is on, and credit-blame is off",
        "need 3 days",
        "<table",
        "AIC",
    ];
    assert!(places.map(|text| html.find(text).unwrap_or_else(|| panic!("no {text:?}"))).is_sorted());
}

#[test]
fn the_lowest_errors_and_the_significant_tests_are_marked_and_any_other_lead_is_a_tie() {
    let html = study("--group-by school");
    let [errors, tests, grains] =
        ["MAD", "Paired t-tests", "Each group&#39;s best grain"].map(|title| rows(&html, title));
    let figure = |cell: &str| cell.split(' ').next().unwrap().parse::<f64>().unwrap();
    for ((errors, tests), grain) in errors.iter().zip(&tests).zip(&grains) {
        let lowest = errors[2..6].iter().map(|cell| figure(cell)).fold(f64::MAX, f64::min);
        assert!(errors[2..6].iter().all(|cell| cell.ends_with('*') == (figure(cell) == lowest)), "{errors:?}");
        let p = |cell: &str| {
            cell.split("p=").nth(1).map_or(if cell.contains("0.001") { 0.0 } else { 1.0 }, |p| p[..5].parse().unwrap())
        };
        assert!(tests[1..].iter().all(|cell| cell.ends_with('*') == (p(cell) < 0.05)), "{tests:?}");
        let leaders = tests[1..5].iter().filter(|cell| !cell.ends_with('*')).count();
        assert_eq!((grain[2].split(", ").count(), grain[2].starts_with("tie")), (leaders, leaders > 1));
    }
    assert!(errors.len() > 2 && under(&html, "MAD").contains("<mark>") && html.contains("tie: "));
}
