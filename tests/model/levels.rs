//! Choosing a student's level.

use grainwise::{ChangeKind, Focus, Response, SkillsTable, Within};

use crate::{engine_on, practise, replayed, share, simulation, support, table, taught_course};

/// The share of simulated students whose level is their `true_level`.
fn placed(students: u32, responses: u32, changing: f64) -> (f64, grainwise::Status) {
    let simulation = simulation(students, responses, changing);
    let engine = replayed(&simulation);
    let is_placed =
        |row: grainwise::StudentsRow| Some(engine.student(&row.student, None).unwrap().level) == row.values[0];
    (share(simulation.students().rows.into_iter().map(is_placed)), engine.status())
}

#[test]
fn steady_students_settle_at_their_true_level_and_the_blend_beats_every_fixed_one() {
    let (placed, status) = placed(200, 1_000, 0.0);
    assert!(placed >= 0.9, "{placed}");
    assert!(status.switches <= 2 * 200, "{}", status.switches);
    assert!(status.levels.iter().all(|level| level.log_loss > status.log_loss), "{status:?}");
}

#[test]
fn most_students_are_placed_after_three_hundred_responses() {
    let (placed, _) = placed(400, 300, 0.0);
    assert!(placed >= 0.65, "{placed}");
}

#[test]
fn a_change_of_grain_is_followed() {
    let (placed, _) = placed(100, 2_000, 1.0);
    assert!(placed >= 0.85, "{placed}");
}

#[test]
fn a_switch_needs_eight_to_one_odds_and_carries_them() {
    let engine = replayed(&simulation(20, 500, 0.0));
    let changes = engine.changes(Default::default(), usize::MAX).unwrap().changes;
    let odds = changes.iter().filter_map(|change| match change.kind {
        ChangeKind::Switch { p_from, p_to, .. } => Some(p_to / p_from),
        _ => None,
    });
    assert!(odds.clone().count() > 5 && odds.clone().all(|odds| odds > 7.999));
}

#[test]
fn a_pinned_student_never_switches_while_their_fit_goes_on_moving() {
    let simulation = simulation(20, 1_000, 0.0);
    let coarse =
        simulation.students().rows.into_iter().find(|row| row.values[0].as_deref() == Some("strand")).unwrap().student;
    let (engine, responses) = (engine_on(simulation.skills()), simulation.responses().collect::<Vec<_>>());
    engine.observe_all(&responses[..20]).unwrap();
    engine.pin(&coarse, Some("skill")).unwrap();
    engine.observe_all(&responses[20..]).unwrap();
    let profile = engine.student(&coarse, None).unwrap();
    assert!(
        profile.level == "skill" && profile.level_probability < 0.2 && profile.reason.contains("pinned"),
        "{profile:?}"
    );
    engine.pin(&coarse, None).unwrap();
    assert_eq!(engine.observe(&Response::new(&coarse, "q0001", true)).unwrap().level.unwrap(), "strand");
}

#[test]
fn eight_levels_run_at_once_and_the_true_one_is_found_in_the_upper_lanes() {
    // Level k splits 128 skills into 2^k nodes. The student knows every other node of level 5.
    let levels = ["l1", "l2", "l3", "l4", "l5", "l6", "l7"];
    let row = |skill: usize| (1..=7).fold(format!("q{skill}"), |row, depth| format!("{row},n{}", skill >> (7 - depth)));
    let engine = engine_on(table(&levels, (0..128).map(row)));
    let knows = |student: usize, skill: usize| {
        (skill >> 2).wrapping_mul(2 * student + 1).count_ones() % 2 == student as u32 % 2
    };
    let response = |(n, student): (usize, usize)| {
        let skill = (n * 37 + student) % 128;
        Response::new(format!("s{student}"), format!("q{skill}"), knows(student, skill))
    };
    engine
        .observe_all(&(0..200).flat_map(|n| (0..12).map(move |student| (n, student))).map(response).collect::<Vec<_>>())
        .unwrap();
    let profile = engine.student("s3", None).unwrap();
    assert_eq!((profile.level.as_str(), profile.fit.len()), ("l5", 8), "{:?}", profile.fit);
    assert!((profile.fit.iter().map(|fit| fit.probability).sum::<f32>() - 1.0).abs() < 1e-4);
}

#[test]
fn levels_that_do_not_nest_or_have_empty_cells_are_tracked() {
    let rows = ["x-0,a,shared", "x-1,b,shared", "x-2,,loose", "x-3,a,", "x-4,b,own"];
    let engine = engine_on(table(&["unit", "skill"], rows));
    practise(&engine, "s", "x", &"1".repeat(160));
    let counts = |within: Option<&str>| -> Vec<_> {
        let focus = Focus { within: within.map(|node| Within::Node(node.into())), at: None };
        engine
            .mastery("s", &focus)
            .unwrap()
            .into_iter()
            .map(|skill| (skill.node, skill.responses, skill.mastered))
            .collect()
    };
    assert_eq!(counts(None), [("shared".into(), 32, true), ("loose".into(), 16, true), ("own".into(), 16, true)]);
    assert_eq!(counts(Some("a")), [("shared".into(), 32, true)]);
    assert_eq!(counts(Some("b")).len(), 2);
}

#[test]
fn a_log_without_any_skill_is_tracked_overall() {
    let engine = engine_on(SkillsTable::default());
    practise(&engine, "s", "x", &"1".repeat(20));
    let profile = engine.student("s", None).unwrap();
    assert_eq!((profile.level.as_str(), profile.tracked[0].mastered), ("overall", true));
}

#[test]
fn an_item_with_the_most_skills_allowed_counts_toward_each() {
    let engine =
        engine_on(table(&["skill"], (0..10).flat_map(|n| (0..64).map(move |skill| format!("x-{n},k{skill}")))));
    practise(&engine, "s", "x", &"1".repeat(30));
    assert_eq!(engine.advice("s", &Focus::default(), 1).unwrap().mastered.len(), 64);
}

#[test]
fn ability_does_not_jump_with_the_level() {
    let engine = taught_course();
    let before = support::export(&engine, grainwise::Export::Students);
    engine.pin("c1", Some("overall")).unwrap();
    let figures = |csv: &str| csv.lines().nth(2).unwrap().split(',').skip(2).take(5).collect::<Vec<_>>().join(",");
    assert_eq!(figures(&before), figures(&support::export(&engine, grainwise::Export::Students)));
}
