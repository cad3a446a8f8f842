//! What falls due for review.

use grainwise::{Action, Focus, MasteryStatus, Reason, Response, Time, simulate::Learning};

use crate::{
    START, course, engine_on, learners, mastery, mastery_at, practise,
    tutor::{DueTally, Pupil, Tutor, due_after, pools},
};

#[test]
fn a_mastered_skill_falls_due_on_its_date_keeps_its_status_and_is_due_later_after_a_review() {
    let engine = engine_on(course());
    practise(&engine, "s", "a0", "111111111111");
    practise(&engine, "s", "b0", "1010");
    let due = mastery(&engine, "s", "a0").due.unwrap();
    assert!((7..60).contains(&((due.0 - START) / Time::DAY)) && mastery(&engine, "s", "b0").due.is_none(), "{due}");

    let [before, then] = [due.0 - 1, due.0].map(|at| mastery_at(&engine, "s", "a0", Some(Time(at))));
    assert!(!before.due_for_review && then.due_for_review && (then.known - 0.7).abs() < 0.01, "{before:?} {then:?}");
    assert_eq!((then.status, then.reason, then.due), (MasteryStatus::Mastered, Reason::Due, Some(due)));
    let focus = Focus { within: None, at: Some(due) };
    let advice = engine.advice("s", &focus, 1).unwrap();
    assert_eq!((advice.next[0].skill.as_str(), advice.next[0].action), ("a0", Action::Review));
    let all = engine.due(&["s", "new"], &focus, 9).unwrap();
    assert_eq!(
        (all[0].count, all[0].skills[0].skill.as_str(), all[0].skills[0].due, all[1].count),
        (1, "a0", Some(due), 0)
    );

    engine.observe_all(&["a0-5", "a0-6"].map(|item| Response::new("s", item, true).at(due))).unwrap();
    assert!(mastery(&engine, "s", "a0").due.unwrap().0 - due.0 > due.0 - START);
}

/// The next class's skills after a month away, once a pilot class has come back from one and reviewed.
fn after_a_pilot(memory_days: Option<f64>) -> DueTally {
    let simulation = learners(60, Learning { memory_days, ..Default::default() });
    let (engine, pools) = (engine_on(simulation.skills()), pools(&simulation, 8));
    let mut pupils: Vec<_> = simulation.learners().map(Pupil::new).collect();
    let (tutor, (pilot, next)) = (Tutor::Obeying(&engine), pupils.split_at_mut(30));
    tutor.teach(pilot, &pools).unwrap();
    pilot.iter_mut().for_each(|pupil| pupil.stay_away(30));
    tutor.teach(pilot, &pools).unwrap();
    tutor.teach(next, &pools).unwrap();
    due_after(&engine, next, &pools, &[30]).unwrap()
}

#[test]
fn a_pilot_class_shows_whether_skills_are_forgotten() {
    let (forgetting, remembering) = (after_a_pilot(Some(20.0)), after_a_pilot(None));
    assert!(forgetting.lapsed > 100 && 10 * forgetting.lapsed_due >= 7 * forgetting.lapsed, "{forgetting:?}");
    assert!(remembering.sound > 100 && 100 * remembering.sound_due <= 15 * remembering.sound, "{remembering:?}");
}
