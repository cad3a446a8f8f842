//! Overrides and resets.

use grainwise::{
    ChangeKind, Engine, Error, Export, Focus, MasteryStatus, Options, Override, Reason, Time, Within,
    report::{PageOptions, page},
};

use crate::{MINUTE, START, mastery, mastery_at, practise, support::export, taught_course, within};

const MASTERING: &str = "111111111111111";

fn reset(engine: &Engine, node: &str) {
    engine.reset("s1", &Within::Node(node.into())).unwrap()
}

#[test]
fn an_override_shows_as_one_wherever_the_status_does() {
    let engine = taught_course();
    let cursor = engine.cursor();
    engine.set_override("s1", "a0", Some(Override::Mastered)).unwrap();

    let skill = mastery_at(&engine, "s1", "a0", Some(Time(START + 900 * Time::DAY)));
    assert_eq!((skill.status, skill.overridden, skill.reason), (MasteryStatus::Mastered, true, Reason::MarkedMastered));
    assert_eq!((skill.progress, skill.due_for_review, skill.responses), (1.0, false, 0));
    let advice = engine.advice("s1", &Focus::default(), 9).unwrap();
    assert_eq!((advice.mastered, advice.overridden, advice.remaining), (vec!["a0".into()], vec!["a0".into()], 5));
    assert!(engine.class(&["s1"], &Focus::default()).unwrap().students[0].cells[0].overridden);
    assert!(engine.predict("s1", &["a0-0"], None).unwrap()[0].mastered);
    assert_eq!(engine.student("s1", None).unwrap().overrides[0].node, "a0");
    let told = engine.changes(cursor, 9).unwrap().changes;
    assert!(matches!(&told[..], [one] if matches!(one.kind, ChangeKind::Mastery { overridden: true, .. })));
    for table in [Export::Mastery, Export::MasteryHistory] {
        let csv = export(&engine, table);
        assert!(csv.lines().find(|line| line.starts_with("s1,")).unwrap().ends_with(",1"), "{table:?}");
    }
    let shown = page(&engine, &PageOptions { student: Some("s1".into()), ..Default::default() }).unwrap();
    assert!(shown.contains("Mastered, by override"));
}

#[test]
fn an_override_stands_whatever_the_answers_which_decide_again_once_it_is_removed() {
    let [engine, twin] = [(); 2].map(|()| taught_course());
    engine.set_override("s1", "a0", Some(Override::Learning)).unwrap();
    let changes = practise(&engine, "s1", "a0", MASTERING);
    practise(&twin, "s1", "a0", MASTERING);
    assert!(!changes.iter().any(|change| matches!(&change.kind, ChangeKind::Mastery { node, .. } if node == "a0")));
    assert_eq!(engine.advice("s1", &within("a0"), 1).unwrap().next[0].reason, Reason::MarkedLearning);
    engine.set_override("s1", "a0", None).unwrap();
    assert_eq!(mastery(&engine, "s1", "a0"), mastery(&twin, "s1", "a0"));
    assert!(mastery(&engine, "s1", "a0").mastered);
}

#[test]
fn an_override_of_a_unit_covers_its_skills_and_a_later_one_of_a_skill_wins() {
    let engine = taught_course();
    engine.set_override("s1", "a", Some(Override::Mastered)).unwrap();
    engine.set_override("s1", "a1", Some(Override::Learning)).unwrap();
    assert_eq!(engine.advice("s1", &Focus::default(), 0).unwrap().mastered, ["a0", "a2"]);
    assert!(engine.set_override("s1", "nowhere", None).unwrap_err().to_string().contains("nowhere"));
    assert!(matches!(engine.set_override("nobody", "a", None), Err(Error::NotFound(_))));
}

#[test]
fn a_reset_starts_a_unit_afresh_and_keeps_the_history_and_the_other_units() {
    let engine = taught_course();
    ["a0", "b0"].into_iter().for_each(|skill| drop(practise(&engine, "s1", skill, MASTERING)));
    engine.set_override("s1", "a1", Some(Override::Mastered)).unwrap();
    reset(&engine, "a");
    let advice = engine.advice("s1", &within("a"), 9).unwrap();
    assert_eq!((advice.remaining, advice.overridden.len(), mastery(&engine, "s1", "a0").responses), (3, 0, 0));
    assert!(mastery(&engine, "s1", "b0").mastered && engine.responses("s1").unwrap().len() == 30);
    assert!(mastery_at(&engine, "s1", "a0", Some(Time(START + 20 * MINUTE))).mastered);

    practise(&engine, "s1", "a0", "11");
    assert!(!mastery(&engine, "s1", "a0").mastered);
    practise(&engine, "s1", "a0", MASTERING);
    assert!(mastery(&engine, "s1", "a0").mastered);
}

#[test]
fn decisions_keep_their_place_through_a_late_response_and_a_rebuild() {
    let engine = taught_course();
    practise(&engine, "s1", "a0", MASTERING);
    reset(&engine, "overall");
    practise(&engine, "s1", "a0", "0");
    engine.set_override("s1", "b", Some(Override::Mastered)).unwrap();
    let check = || {
        let [a0, b1] = ["a0", "b1"].map(|skill| mastery(&engine, "s1", skill));
        assert_eq!((a0.responses, a0.mastered, b1.mastered, b1.overridden), (1, false, true, true));
    };
    check();
    engine.observe(&grainwise::Response::new("s1", "a0-3", true).at(Time(START - MINUTE))).unwrap();
    check();
    engine.rebuild(&Options { levels: vec!["skill".into()], ..Options::default() }).unwrap();
    check();
}
