//! Statuses, and what is inferred from them.

use grainwise::{Action, ChangeKind, Engine, Focus, MasterySettings, MasteryStatus, Options, Response, Time};

use crate::{START, course, engine_on, mastery, practise, simulation, taught_course};

#[test]
fn mastery_is_gained_on_right_answers_and_lost_on_wrong_ones_at_its_thresholds() {
    let simulation = simulation(40, 1_000, 0.1);
    let (engine, responses) = (engine_on(simulation.skills()), simulation.responses().collect::<Vec<_>>());
    let (mut gains, mut losses) = (0, 0);
    for (response, verdict) in responses.iter().zip(engine.observe_all(&responses).unwrap()) {
        for change in verdict.changes {
            match change.kind {
                ChangeKind::Mastery { to: MasteryStatus::Mastered, p, .. } => {
                    assert!(response.correct && p >= 0.85, "{change:?}");
                    gains += 1;
                }
                ChangeKind::Mastery { from: MasteryStatus::Mastered, p, .. } => {
                    assert!(!response.correct && p < 0.75, "{change:?}");
                    losses += 1;
                }
                _ => {}
            }
        }
    }
    assert!(losses > 0 && 5 * losses < gains, "{losses} lost for {gains} gained");
}

#[test]
fn a_change_carries_the_p_that_a_query_then_gives() {
    let engine = taught_course();
    let mut seen = 0;
    for outcome in ("1".repeat(25) + &"0".repeat(15)).chars() {
        for change in practise(&engine, "s", "both", &outcome.to_string()) {
            if let ChangeKind::Mastery { level, node, p, .. } = change.kind
                && level == "skill"
            {
                assert!((p - mastery(&engine, "s", &node).p).abs() < 1e-5);
                seen += 1;
            }
        }
    }
    assert!(seen >= 4);
}

#[test]
fn thin_evidence_certifies_nothing() {
    let engine = taught_course();
    practise(&engine, "s", "a0", &"1".repeat(60));
    engine.pin("s", Some("skill")).unwrap();
    practise(&engine, "s", "a1", "11");
    let skill = mastery(&engine, "s", "a1");
    assert!(skill.p > 0.85 && skill.status == MasteryStatus::Unknown && !skill.mastered, "{skill:?}");
}

#[test]
fn a_switch_alone_never_takes_mastery_away() {
    let engine = taught_course();
    practise(&engine, "s", "a0", &"1".repeat(20));
    practise(&engine, "s", "a1", &"0".repeat(40));
    for level in ["overall", "unit", "skill"] {
        engine.pin("s", Some(level)).unwrap();
        assert_eq!(mastery(&engine, "s", "a0").status, MasteryStatus::Mastered);
    }
}

#[test]
fn a_student_who_transfers_is_excused_a_units_other_skills_and_one_who_does_not_is_not() {
    let engine = taught_course();
    for (student, level) in [("coarse", "unit"), ("fine", "skill")] {
        practise(&engine, student, "a0", "1");
        engine.pin(student, Some(level)).unwrap();
        practise(&engine, student, "a0", &"1".repeat(20));
        practise(&engine, student, "a1", &"1".repeat(20));
    }
    let excused = |student| engine.advice(student, &Focus::default(), 9).unwrap().excused;
    assert_eq!((excused("coarse"), excused("fine")), (vec!["a2".into()], Vec::new()));
    assert!(engine.predict("coarse", &["a2-0"], None).unwrap()[0].mastered);
    practise(&engine, "coarse", "a2", "0");
    assert!(!mastery(&engine, "coarse", "a2").mastered);
}

#[test]
fn much_practice_with_little_success_is_struggling_until_it_turns() {
    let engine = taught_course();
    let status_after = |outcomes: &str| {
        practise(&engine, "s", "a0", outcomes);
        mastery(&engine, "s", "a0").status
    };
    assert_eq!(status_after("00000"), MasteryStatus::Learning);
    assert_eq!(status_after("0000000000000"), MasteryStatus::Struggling);
    assert_eq!(status_after("1"), MasteryStatus::Struggling);
    assert_eq!(status_after(&"1".repeat(120)), MasteryStatus::Mastered);
}

#[test]
fn the_thresholds_are_settings() {
    let first_mastered = |mastery: MasterySettings| {
        let engine = Engine::in_memory(&Options { mastery: Some(mastery), ..Options::with_skills(course()) })?;
        let changes = practise(&engine, "s", "a0", &"1".repeat(100));
        let gain = changes
            .iter()
            .find(|change| matches!(change.kind, ChangeKind::Mastery { to: MasteryStatus::Mastered, .. }));
        grainwise::Result::<_>::Ok(gain.unwrap().responses)
    };
    let usual = MasterySettings::default;
    assert!(
        first_mastered(usual()).unwrap() < first_mastered(MasterySettings { mastered_at: 0.97, ..usual() }).unwrap()
    );
    assert_eq!(first_mastered(MasterySettings { min_responses: 40, ..usual() }).unwrap(), 40);
    assert!(
        first_mastered(MasterySettings { lost_under: 0.9, ..usual() }).unwrap_err().to_string().contains("lost_under")
    );
}

#[test]
fn where_skills_are_forgotten_a_mastered_one_falls_due_for_review_but_keeps_its_status() {
    let engine = engine_on(course());
    let later = Time(START + 3 * Time::MONTH);
    for student in (0..100).map(|number| format!("c{number}")) {
        for skill in ["a0", "a1", "b0"] {
            practise(&engine, &student, skill, "111111111111");
        }
        let forgotten = ["a0-0", "a1-0", "b0-0"].map(|item| Response::new(&student, item, false).at(later));
        engine.observe_all(&forgotten).unwrap();
    }
    practise(&engine, "s", "a0", "111111111111");
    let (now, then) = (mastery(&engine, "s", "a0"), crate::mastery_at(&engine, "s", "a0", Some(later)));
    assert!(!now.due_for_review && then.due_for_review && then.status == MasteryStatus::Mastered, "{now:?} {then:?}");
    let advice = engine.advice("s", &Focus { within: None, at: Some(later) }, 1).unwrap();
    assert_eq!((advice.next[0].skill.as_str(), advice.next[0].action), ("a0", Action::Review));
}
