//! Excusal by transfer.

use grainwise::{
    Change, ChangeKind, Engine, Focus,
    MasteryStatus::{self, Excused, Unknown},
    Reason,
};

use crate::{engine_on, mastery, practise, table, taught_course};

fn excused(engine: &Engine, student: &str) -> Vec<String> {
    engine.advice(student, &Focus::default(), 9).unwrap().excused
}

/// A student who is held at a level, and has mastered `a0` and `a1`.
fn begin(engine: &Engine, student: &str, level: &str) -> Vec<Change> {
    practise(engine, student, "a0", "1");
    engine.pin(student, Some(level)).unwrap();
    ["a0", "a1"].into_iter().flat_map(|skill| practise(engine, student, skill, &"1".repeat(20))).collect()
}

fn moves_of(skill: &str, changes: &[Change]) -> Vec<(MasteryStatus, MasteryStatus)> {
    let of_skill = |change: &Change| match &change.kind {
        ChangeKind::Mastery { node, from, to, .. } if node == skill => Some((*from, *to)),
        _ => None,
    };
    changes.iter().filter_map(of_skill).collect()
}

#[test]
fn a_student_who_transfers_is_excused_a_units_other_skills_and_one_who_does_not_is_not() {
    let engine = taught_course();
    begin(&engine, "coarse", "unit");
    begin(&engine, "fine", "skill");
    assert_eq!((excused(&engine, "coarse"), excused(&engine, "fine")), (vec!["a2".into()], Vec::new()));
    let skill = mastery(&engine, "coarse", "a2");
    assert_eq!((skill.status, skill.mastered, skill.inferred, skill.reason), (Excused, true, true, Reason::Excused));
    assert!(engine.predict("coarse", &["a2-0"], None).unwrap()[0].mastered);
    practise(&engine, "coarse", "a2", "0");
    assert!(!mastery(&engine, "coarse", "a2").mastered);
}

#[test]
fn an_excusal_outlasts_a_slip_and_is_in_the_feed_when_won_and_when_lost() {
    let engine = taught_course();
    assert_eq!(moves_of("a2", &begin(&engine, "s", "unit")), [(Unknown, Excused)]);
    assert_eq!(moves_of("a2", &practise(&engine, "s", "a0", "011110111")), []);
    assert_eq!(moves_of("a2", &practise(&engine, "s", "a0", &"0".repeat(12))), [(Excused, Unknown)]);
}

#[test]
fn a_pin_to_the_finest_level_ends_every_excusal() {
    let engine = taught_course();
    begin(&engine, "s", "unit");
    let cursor = engine.cursor();
    engine.pin("s", Some("skill")).unwrap();
    assert_eq!(moves_of("a2", &engine.changes(cursor, 99).unwrap().changes), [(Excused, Unknown)]);
}

#[test]
fn algebra_never_excuses_french() {
    let skills = ["algebra0", "algebra1", "algebra2", "algebra3", "french0", "french1"];
    let rows = skills.iter().flat_map(|skill| (0..10).map(move |n| format!("{skill}-{n},{},{skill}", &skill[..1])));
    let engine = engine_on(table(&["subject", "skill"], rows));
    // In this class, whoever knows anything knows everything.
    for (number, skill) in (0..60).flat_map(|number| skills.map(|skill| (number, skill))) {
        practise(&engine, &format!("c{number}"), skill, if number % 3 == 0 { "00000000" } else { "11111111" });
    }
    practise(&engine, "s", "algebra0", "1");
    engine.pin("s", Some("overall")).unwrap();
    skills[..3].iter().for_each(|skill| drop(practise(&engine, "s", skill, &"1".repeat(20))));
    assert_eq!(excused(&engine, "s"), ["algebra3"]);
}
