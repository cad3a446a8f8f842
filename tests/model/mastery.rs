//! Statuses, progress, and what it will take.

use grainwise::{ChangeKind, Engine, MasterySettings, MasteryStatus, Options, Reason, Response, simulate::Learning};

use crate::{course, engine_on, learners, mastery, practise, replayed, simulation, table, taught_course, tutor::pools};

#[test]
fn mastery_is_gained_on_right_answers_and_lost_on_wrong_ones_at_its_thresholds() {
    let simulation = simulation(40, 1_000, 0.1);
    let settings = MasterySettings { mastered_after: 1000, ..Default::default() };
    let options = Options { mastery: Some(settings), ..Options::with_skills(simulation.skills()) };
    let (engine, responses) = (Engine::in_memory(&options).unwrap(), simulation.responses().collect::<Vec<_>>());
    let (mut gains, mut losses) = (0, 0);
    for (response, verdict) in responses.iter().zip(engine.observe_all(&responses).unwrap()) {
        for change in verdict.changes {
            match change.kind {
                ChangeKind::Mastery { to: MasteryStatus::Mastered, known, .. } => {
                    assert!(response.correct && known >= 0.95, "{change:?}");
                    gains += 1;
                }
                ChangeKind::Mastery { from: MasteryStatus::Mastered, .. } => {
                    assert!(!response.correct, "{change:?}");
                    losses += 1;
                }
                _ => {}
            }
        }
    }
    assert!(losses > 0 && 5 * losses < gains, "{losses} lost for {gains} gained");
}

/// Everybody fails `a0` ten times and then gets it right, so the forecast rises with practice alone.
#[test]
fn ten_wrong_answers_and_one_right_are_not_mastery() {
    let engine = engine_on(course());
    (0..200).for_each(|number| drop(practise(&engine, &format!("c{number}"), "a0", "00000000001111111111")));
    practise(&engine, "s", "a0", "00000000001");
    let skill = mastery(&engine, "s", "a0");
    assert!(!skill.mastered && skill.right_answers_needed > 0, "{skill:?}");
}

#[test]
fn drilling_one_item_masters_nothing_unless_the_skill_has_no_other() {
    let engine = engine_on(table(&["skill"], ["a-0,a", "a-1,a", "b-0,b"]));
    for item in ["a-0", "b-0"] {
        (0..60).for_each(|_| drop(engine.observe(&Response::new("s", item, true)).unwrap()));
    }
    let [drilled, only] = ["a", "b"].map(|skill| mastery(&engine, "s", skill));
    assert!(!drilled.mastered && drilled.known < 0.9 && drilled.reason == Reason::SameItem, "{drilled:?}");
    assert!(only.mastered && drilled.responses == 60, "{only:?}");
}

#[test]
fn drilling_an_item_of_two_skills_masters_only_the_one_that_has_no_other() {
    let engine = engine_on(table(&["skill"], ["shared,a", "shared,b", "other,a"]));
    (0..60).for_each(|_| drop(engine.observe(&Response::new("s", "shared", true)).unwrap()));
    assert_eq!(["a", "b"].map(|skill| mastery(&engine, "s", skill).mastered), [false, true]);
}

#[test]
fn long_streaks_decide_on_the_hardest_skill_and_on_the_easiest() {
    let engine = engine_on(course());
    for student in (0..100).map(|number| format!("c{number}")) {
        practise(&engine, &student, "a0", "00000100000000000000");
        practise(&engine, &student, "b0", "11111111111111111111");
    }
    practise(&engine, "s", "a0", &("0".repeat(20) + &"1".repeat(15)));
    practise(&engine, "s", "b0", &("1".repeat(60) + &"0".repeat(10)));
    let statuses = ["a0", "b0"].map(|skill| mastery(&engine, "s", skill).status);
    assert_eq!(statuses, [MasteryStatus::Mastered, MasteryStatus::Struggling]);
}

/// On `a0`, students who have not learned it are right half the time; on `b0`, never.
#[test]
fn right_answers_count_for_less_on_a_skill_that_can_be_guessed() {
    let engine = engine_on(course());
    for number in 0..300_usize {
        let (student, turn) = (format!("c{number}"), 2 + number % 9);
        let guesses = |n: usize| if (number * 37 + 11) >> (n % 9) & 1 == 1 { '1' } else { '0' };
        practise(&engine, &student, "a0", &((0..turn).map(guesses).collect::<String>() + "111111"));
        practise(&engine, &student, "b0", &("0".repeat(turn) + "111111"));
    }
    let [guessable, other] = ["a0", "b0"].map(|skill| {
        practise(&engine, skill, skill, "00011");
        mastery(&engine, skill, skill).known
    });
    assert!(guessable + 0.05 < other, "{guessable} against {other}");
}

#[test]
fn about_as_many_right_answers_are_needed_as_were_promised() {
    let simulation = learners(60, Learning { transfer: 0.0, ..Default::default() });
    let engine = replayed(&simulation);
    engine.freeze(true).unwrap();
    for (skill, items) in pools(&simulation, 10) {
        for past in ["", "1", "0", "0000", "110", "0101010", "000000000000"] {
            let (student, mut items) = (format!("{skill} after {past}."), items.iter().cycle());
            let mut answer = |correct| {
                engine.observe(&Response::new(&student, items.next().unwrap(), correct)).unwrap();
                mastery(&engine, &student, &skill)
            };
            past.chars().for_each(|outcome| drop(answer(outcome == '1')));
            let promised = mastery(&engine, &student, &skill).right_answers_needed;
            let (taken, done) = (1..).map(|taken| (taken, answer(true))).find(|(_, skill)| skill.mastered).unwrap();
            assert!(promised.abs_diff(taken) <= 2, "{student} {promised} promised, {taken} taken");
            assert_eq!((done.right_answers_needed, done.progress, done.reason), (0, 1.0, Reason::Mastered));
        }
    }
}

#[test]
fn a_change_carries_the_figures_that_a_query_then_gives() {
    let engine = taught_course();
    let mut seen = 0;
    for outcome in ("1".repeat(25) + &"0".repeat(15)).chars() {
        for change in practise(&engine, "s", "both", &outcome.to_string()) {
            if let ChangeKind::Mastery { level, node, p, known, .. } = change.kind
                && level == "skill"
            {
                let asked = mastery(&engine, "s", &node);
                assert!((p - asked.p).abs() < 1e-5 && (known - asked.known).abs() < 0.05, "{known}: {asked:?}");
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
fn much_practice_with_little_success_is_struggling_until_it_turns() {
    let engine = taught_course();
    let status_after = |outcomes: &str| {
        practise(&engine, "s", "a0", outcomes);
        mastery(&engine, "s", "a0").status
    };
    assert_eq!(status_after("00000"), MasteryStatus::Learning);
    assert_eq!(status_after("100000"), MasteryStatus::Struggling);
    assert_eq!(status_after("1"), MasteryStatus::Struggling);
    assert_eq!(status_after("111"), MasteryStatus::Learning);
    assert_eq!(status_after(&"1".repeat(11)), MasteryStatus::Mastered);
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
    let at_first = first_mastered(usual()).unwrap();
    assert!(at_first < first_mastered(MasterySettings { confidence: 0.99, ..usual() }).unwrap());
    assert!(at_first < first_mastered(MasterySettings { mastered_at: 0.99, ..usual() }).unwrap());
    assert_eq!(first_mastered(MasterySettings { min_responses: 40, ..usual() }).unwrap(), 40);
    assert_eq!(first_mastered(MasterySettings { mastered_after: 4, ..usual() }).unwrap(), 4);
    for (name, settings) in [
        ("lost_under", MasterySettings { lost_under: 0.1, ..usual() }),
        ("due_under", MasterySettings { due_under: 0.99, ..usual() }),
        ("mastered_after", MasterySettings { mastered_after: 1, ..usual() }),
    ] {
        assert!(first_mastered(settings).unwrap_err().to_string().contains(name));
    }
}
