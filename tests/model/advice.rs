//! Feedback, next steps and the class grid.

use grainwise::{Action, Engine, Focus};

use crate::{course, engine_on, practise, taught_course, within};

/// `b2` is hard for everybody, and `s` alone is poor at `a1`.
fn class_with_a_hard_skill() -> (Engine, Vec<String>) {
    let engine = engine_on(course());
    let class: Vec<String> = (0..40).map(|number| format!("c{number}")).chain(["s".into()]).collect();
    for (number, student) in class.iter().enumerate() {
        let turned = |outcomes: &str| format!("{}{}", &outcomes[number % 12..], &outcomes[..number % 12]);
        practise(&engine, student, "a0", &turned("111110111111"));
        practise(&engine, student, "b2", &turned("000100001000"));
        practise(&engine, student, "a1", &turned(if student == "s" { "100100100100" } else { "111011111111" }));
    }
    (engine, class)
}

#[test]
fn feedback_tells_being_behind_from_a_skill_that_is_hard_for_everybody() {
    let (engine, _) = class_with_a_hard_skill();
    engine.pin("s", Some("overall")).unwrap();
    let feedback = engine.feedback("s", &Focus::default(), 9).unwrap();
    let hard = feedback.iter().find(|skill| skill.skill == "b2").unwrap();
    assert!(feedback[0].skill == "a1" && feedback[0].behind && !hard.behind && hard.p < feedback[0].p, "{feedback:?}");
}

#[test]
fn the_grid_says_who_needs_help_and_what_to_reteach() {
    let (engine, class) = class_with_a_hard_skill();
    let whole = engine.class(&class, &Focus::default()).unwrap();
    assert_eq!(whole.reteach.iter().map(|skill| (skill.skill.as_str(), skill.weak)).collect::<Vec<_>>(), [("b2", 41)]);
    let unit = engine.class(&class, &within("a")).unwrap();
    assert_eq!((unit.students.len(), unit.skills.len(), unit.students[0].cells.len()), (41, 3, 3));
    assert_eq!(unit.needs_help.iter().map(|help| help.student.as_str()).collect::<Vec<_>>(), ["s"]);
}

#[test]
fn blame_falls_on_the_weaker_skill() {
    let engine = taught_course();
    practise(&engine, "s", "a0", "1111111111");
    practise(&engine, "s", "b0", "0010001000");
    let blames = engine.blame("s", "both-0", &[], None).unwrap();
    assert!(blames[0].skill == "b0" && blames[0].share > 0.6, "{blames:?}");
    assert!((blames[0].share + blames[1].share - 1.0).abs() < 1e-6);
    assert!(engine.blame("s", "untagged", &[], None).unwrap_err().is_bad_input());
}

#[test]
fn advice_keeps_to_the_unit_and_finishes_what_is_begun() {
    let engine = taught_course();
    practise(&engine, "s", "a0", &"1".repeat(20));
    practise(&engine, "s", "a2", "1010");
    let advice = engine.advice("s", &within("a"), 9).unwrap();
    let steps: Vec<_> = advice.next.iter().map(|step| (step.skill.as_str(), step.action)).collect();
    assert_eq!(steps, [("a2", Action::Practise), ("a1", Action::Start)]);
    let items = engine.rank("s", None, 0.7, &within("a"), 99).unwrap();
    assert!(items.len() == 20 && items.iter().all(|item| item.item.starts_with("a1") || item.item.starts_with("a2")));
    assert!(engine.advice("s", &within("c"), 9).unwrap_err().to_string().contains("no node or skill \"c\""));
}

#[test]
fn items_are_ranked_by_the_target_chance() {
    let (engine, _) = class_with_a_hard_skill();
    let candidates = ["a0-1", "b2-1"].map(String::from);
    let best =
        |target| engine.rank("new", Some(&candidates), target, &Focus::default(), 1).map(|items| items[0].item.clone());
    assert_eq!([best(0.9).unwrap(), best(0.2).unwrap()], candidates);
    assert!(best(70.0).unwrap_err().is_bad_input());
}
