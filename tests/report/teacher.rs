//! A class and a student.

use grainwise::{
    Engine, Error, Focus, Options, Response, Time,
    report::{PageOptions, PageView, page},
};

use crate::{engine_with, listed, shown, support::simulated, under};

/// A student's answers to different items of a skill, some days ago.
fn answers(student: usize, skill: &str, outcomes: &str, days_ago: i64) -> Vec<Response> {
    let start = Time::now().0 - days_ago * Time::DAY - 3_600_000;
    let answer = |(turn, outcome): (i64, char)| Response {
        time: Some(Time(start + turn * 1000)),
        ..Response::new(format!("s{student:02}"), format!("{skill}-{turn}"), outcome == '1').with_skill(skill)
    };
    (0_i64..).zip(outcomes.chars()).map(answer).collect()
}

/// Last year all 28 failed twenty skills. Today twelve fail a new one, and s20 fails two others.
fn class_with_a_past() -> Engine {
    let mut responses = Vec::new();
    for (old, student) in (0..20).flat_map(|old| (0..28).map(move |student| (old, student))) {
        responses.extend(answers(student, &format!("old-{old}"), "000000000000", 400 - old));
    }
    responses
        .extend((0..28).flat_map(|student| answers(student, "sums", if student == 20 { "00000" } else { "11111" }, 2)));
    responses.extend(answers(20, "angles", "0000", 1));
    responses.extend((0..12).flat_map(|student| answers(student, "ratios", "00", 0)));
    engine_with(&Options::default(), &responses)
}

#[test]
fn todays_trouble_comes_first_and_last_years_is_folded_away() {
    let engine = class_with_a_past();
    let html = shown(&engine, |_| {});
    assert_eq!((listed(&html, "What to reteach"), listed(&html, "Who needs help")), (vec!["ratios"], vec!["s20"]));
    assert!(under(&html, "What to reteach").contains("Older or less pressing: 20"));
    let grid = engine.class(&engine.students(), &Focus::default()).unwrap();
    assert_eq!((&*grid.reteach[0].skill, &*grid.needs_help[0].student), ("ratios", "s20"));
}

#[test]
fn the_lists_stay_short_when_everything_is_hard() {
    let responses =
        (0..15).flat_map(|skill| (0..28).flat_map(move |one| answers(one, &format!("k{skill}"), "00000", 15 - skill)));
    let html = shown(&engine_with(&Options::default(), &responses.collect::<Vec<_>>()), |_| {});
    assert_eq!(listed(&html, "What to reteach"), ["k14", "k13", "k12"]);
    assert_eq!(listed(&html, "Who needs help").len(), 5);
}

#[test]
fn a_student_who_fails_untagged_items_is_listed() {
    let mut responses = answers(0, "sums", "1111", 0);
    responses.extend((0..15).map(|item| Response::new("lost", format!("q{item}"), false)));
    let html = shown(&engine_with(&Options::default(), &responses), |_| {});
    assert_eq!(listed(&html, "Who needs help"), ["lost"]);
    assert!(html.contains("the last 15 answers were all wrong"));
}

#[test]
fn no_mark_contradicts_the_answers_behind_it() {
    let (options, responses) = simulated(30, 600);
    let html = shown(&engine_with(&options, &responses), |_| {});
    let mut checked = std::collections::HashSet::new();
    for square in html.split("tabindex=\"0\"><span>").skip(1).map(|rest| rest.split("</span>").next().unwrap()) {
        let words = square.split(". ").nth(1).unwrap().split(':').next().unwrap();
        let [right, wrong] = ['✓', '✗'].map(|tick| square.matches(tick).count());
        let fits = match words {
            "Mostly right lately" => right > wrong,
            "Mastered" | "Mastered, due for review" | "Mixed lately" => right >= wrong,
            "Mostly wrong lately" | "Mastered, but worth checking" => wrong > right,
            "Struggling" => wrong >= right,
            "Just started" => right + wrong < 3,
            _ => wrong == 0,
        };
        assert!(fits, "{square}");
        checked.insert(words);
    }
    assert!(checked.len() >= 5, "{checked:?}");
}

#[test]
fn a_unit_narrows_the_grid_and_the_lists() {
    let (options, responses) = simulated(12, 600);
    let html = shown(&engine_with(&options, &responses), |page| page.within = Some("geometry".into()));
    assert!(html.contains("<h1>Class: geometry</h1>") && html.contains("geometry-1a") && !html.contains("algebra"));
}

#[test]
fn a_class_has_each_student_once_and_says_which_names_are_unknown() {
    let names = ["s07", "newcomer", "s07 ", ""].map(Into::into);
    let html = shown(&class_with_a_past(), |page| page.class = Some(names.into()));
    assert!(html.contains("1 student.") && html.contains("No answer has come under “newcomer”."));
    assert_eq!(html.matches("<th scope=\"row\">").count(), html.matches("<table class=\"grid\">").count());
    assert!(!html.contains("s00") && !html.contains("s20"));
    let html = shown(&class_with_a_past(), |page| page.class = Some(vec!["newcomer".into()]));
    assert!(!html.contains("Who needs help"));
}

#[test]
fn a_students_page_has_their_trouble_their_next_step_and_what_is_due() {
    let engine = class_with_a_past();
    engine.observe_all(&answers(40, "shapes", "1111111111111111", 3000)).unwrap();
    engine.observe_all(&[answers(40, "sums", "000000000000", 1), answers(40, "ratios", "1", 0)].concat()).unwrap();
    let html = shown(&engine, |page| page.student = Some("s40".into()));
    assert_eq!(
        (listed(&html, "Where they need help"), listed(&html, "Due for review")),
        (vec!["sums"], vec!["shapes"])
    );
    assert_eq!(listed(&html, "What to do next")[..2], ["sums", "ratios"]);
    assert!(html.contains("Each skill is judged on its own") && !html.contains("logit") && !html.contains("probab"));
    assert!(under(&html, "Each skill").contains("Wrong: <bdi>sums-11</bdi>"));
    let nobody = PageOptions { student: Some("nobody".into()), ..PageOptions::default() };
    assert!(matches!(page(&engine, &nobody), Err(Error::NotFound(_))));
}

#[test]
fn each_switch_is_marked_on_the_students_chart() {
    let (options, responses) = simulated(6, 400);
    let engine = engine_with(&options, &responses);
    let marks = |student| {
        let html = shown(&engine, |page| page.student = Some(student));
        under(&html, "<bdi>How far their learning carries</bdi>").matches("class=\"guide\"").count() as u64
    };
    assert!(engine.status().switches > 0);
    assert_eq!(engine.students().into_iter().map(marks).sum::<u64>(), engine.status().switches);
}

#[test]
fn no_view_grows_with_the_students() {
    let sizes = |students| {
        let (options, responses) = simulated(students, 10);
        let engine = engine_with(&options, &responses);
        [
            shown(&engine, |_| {}),
            shown(&engine, |page| page.class = Some(engine.students())),
            shown(&engine, |page| page.find = Some("s".into())),
            shown(&engine, |page| page.view = Some(PageView::Items)),
        ]
        .map(|html| html.len())
    };
    for (fewer, more) in sizes(1_000).into_iter().zip(sizes(5_000)) {
        assert!(more < fewer + fewer / 4 && more < 2 << 20, "{fewer} bytes grew to {more}");
    }
}
