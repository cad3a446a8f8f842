//! Where users of similar tools got hurt.

use grainwise::{ExamItem, Focus, MasteryStatus, Outcome, Response, Time};

use crate::{MINUTE, START, course, engine_on, mastery, mastery_at, practise, simulation, support, taught_course};

#[test]
fn one_response_to_an_empty_state_updates_the_answer() {
    let engine = engine_on(course());
    let before = mastery(&engine, "s", "a0").p;
    practise(&engine, "s", "a0", "1");
    assert!(mastery(&engine, "s", "a0").p > before);
}

#[test]
fn failing_a_skill_that_everyone_fails_does_not_raise_mastery() {
    for (students, outcomes) in [(1, "0"), (5, "000"), (30, "0"), (200, "00000")] {
        let engine = engine_on(course());
        (0..students).for_each(|number| drop(practise(&engine, &format!("c{number}"), "a0", outcomes)));
        for _ in 0..4 {
            let before = mastery(&engine, "s", "a0").p;
            practise(&engine, "s", "a0", "0");
            let after = mastery(&engine, "s", "a0").p;
            assert!(after > 0.0 && after <= before + 1e-6 && before < 0.4, "{students}: {before} then {after}");
        }
    }
}

#[test]
fn ten_right_stand_above_ten_wrong_at_every_level() {
    for engine in [engine_on(course()), taught_course()] {
        practise(&engine, "right", "a0", "1111111111");
        practise(&engine, "wrong", "a0", "0000000000");
        let [right, wrong] =
            ["right", "wrong"].map(|student| engine.predict(student, &["a0-3"], None).unwrap().remove(0));
        assert_eq!(right.p_at.len(), 3);
        assert!(right.p_at.iter().zip(&wrong.p_at).all(|(right, wrong)| right.p > wrong.p), "{right:?} {wrong:?}");
        assert!(right.mastery > wrong.mastery);
    }
}

#[test]
fn a_student_never_seen_gets_the_populations_answer_with_a_wide_interval() {
    let engine = taught_course();
    practise(&engine, "known", "a1", &"1110".repeat(6));
    let [new, known] = ["new", "known"].map(|student| mastery(&engine, student, "a1"));
    assert!((0.6..0.9).contains(&new.p), "{new:?}");
    assert!(new.high - new.low > known.high - known.low, "{new:?} {known:?}");
    assert_eq!((new.status, new.mastered, new.responses), (MasteryStatus::Unknown, false, 0));
    assert!(engine.student("new", None).is_err());
}

#[test]
fn later_attempts_do_not_count() {
    let engine = engine_on(course());
    let attempts = [(1, false), (2, false), (3, true)]
        .map(|(attempt, correct)| Response { attempt, ..Response::new("s", "a0-0", correct) });
    let statuses: Vec<_> = engine.observe_all(&attempts).unwrap().iter().map(|verdict| verdict.status).collect();
    assert_eq!(statuses, [Outcome::Applied, Outcome::Skipped, Outcome::Skipped]);
    let skill = mastery(&engine, "s", "a0");
    assert_eq!((skill.right, skill.responses), (0, 1));
}

#[test]
fn mastery_and_level_survive_one_slip_after_twenty_right() {
    for engine in [engine_on(course()), taught_course()] {
        practise(&engine, "s", "a0", &"1".repeat(20));
        assert_eq!(practise(&engine, "s", "a0", "0"), []);
        assert_eq!(mastery(&engine, "s", "a0").status, MasteryStatus::Mastered);
    }
}

#[test]
fn thirty_right_on_two_skills_master_both_and_advice_says_so() {
    let engine = engine_on(course());
    practise(&engine, "s", "both", &"1".repeat(30));
    let advice = engine.advice("s", &Focus::default(), 10).unwrap();
    assert_eq!(advice.mastered, ["a0", "b0"]);
    assert!(advice.next.iter().all(|step| !advice.mastered.contains(&step.skill)));
}

#[test]
fn an_item_has_the_same_chance_alone_as_inside_a_long_exam() {
    let engine = taught_course();
    let expected = |items: &[&str]| {
        let exam: Vec<_> =
            items.iter().map(|&item| ExamItem { item: item.into(), tags: Vec::new(), points: 1.0 }).collect();
        engine.forecast(&["c3"], &exam, None).unwrap()[0].expected
    };
    let added = expected(&["a0-1", "a0-2", "b1-1", "both-0"]) - expected(&["a0-1", "b1-1", "both-0"]);
    assert!((added - expected(&["a0-2"])).abs() < 1e-9);
}

#[test]
fn a_summer_without_practice_masters_nothing() {
    let simulation = simulation(30, 300, 0.0);
    let engine = crate::replayed(&simulation);
    let autumn = Focus { within: None, at: Some(Time(simulation.exam_time().0 + 4 * Time::MONTH)) };
    for student in engine.students() {
        let [before, after] = [&Focus::default(), &autumn].map(|focus| engine.mastery(&student, focus).unwrap());
        assert!(
            before
                .iter()
                .zip(&after)
                .all(|(before, after)| before.status == after.status && before.mastered >= after.mastered)
        );
    }
}

#[test]
fn a_new_student_in_the_fifth_year_is_treated_like_one_in_the_first() {
    let engine = taught_course();
    engine.freeze(true).unwrap();
    let chances = |student: &str, start: i64| -> Vec<_> {
        let response = |n: i64| Response::new(student, format!("a1-{n}"), n % 3 > 0).at(Time(start + n * Time::DAY));
        (0..10).map(|n| engine.observe(&response(n)).unwrap().p_correct.unwrap()).collect()
    };
    assert_eq!(chances("first", START - 4 * 365 * Time::DAY), chances("fifth", START));
}

#[test]
fn timed_responses_after_an_untimed_history_are_predicted_as_well_as_ever() {
    let folder = support::Folder::new();
    folder.ok("simulate --students 60 --responses 300 --out .");
    let events = folder.read("events.csv");
    let (early, late) = events.split_at(events[..events.len() / 2].rfind('\n').unwrap() + 1);
    let untimed = early
        .lines()
        .map(|line| line.split(',').collect::<Vec<_>>())
        .map(|cells| format!("{},{},{}\n", cells[0], cells[1], cells[3]));
    folder.write("untimed.csv", untimed.collect::<String>());
    folder.write("timed.csv", early);
    folder.write("late.csv", format!("student,item,time,correct\n{late}"));
    let [timed, untimed] = ["timed", "untimed"].map(|name| {
        folder.ok(&format!("replay {name}.csv --skills skills.csv --state {name}"));
        folder.json(&format!("replay late.csv --state {name}"))["log_loss"].as_f64().unwrap()
    });
    assert!((timed - untimed).abs() < 0.004, "{timed} against {untimed}");
}

#[test]
fn an_endless_streak_neither_inflates_ability_nor_fixes_it() {
    let engine = taught_course();
    practise(&engine, "s", "a0", &"1".repeat(70_000));
    let profile = engine.student("s", None).unwrap();
    assert!(profile.ability.mean < 10.0, "{profile:?}");
    assert_eq!(mastery(&engine, "s", "a0").responses, 70_000);
    practise(&engine, "s", "a0", &"0".repeat(40));
    assert!(!mastery_at(&engine, "s", "a0", Some(Time(START + 70_040 * MINUTE))).mastered);
}
