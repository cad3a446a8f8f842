//! Voids, pins, and changes to the skills table and the settings.

use grainwise::{ChangeKind, Cursor, Engine, Error, Export, Options, Outcome, Preset, Response, SkillsRow};

use crate::{
    clean, during_rewrite,
    support::{Folder, export, exports, simulated},
};

#[test]
fn a_voided_response_stops_counting_stays_void_on_retry_and_frees_its_id() {
    let (folder, (options, mut responses)) = (Folder::new(), simulated(20, 60));
    let slip = Response { correct: false, ..responses.pop().unwrap() };
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    engine.observe_all(&responses).unwrap();
    engine.observe(&slip).unwrap();
    let (student, id, cursor) = (&slip.student, slip.id.as_ref().unwrap(), engine.cursor());
    let ability = |engine: &Engine| engine.student(student, None).unwrap().ability.mean;
    let with_the_slip = ability(&engine);

    assert!(engine.void(student, id).unwrap() && !engine.void(student, id).unwrap());
    assert!(matches!(engine.void(student, "no-such-id"), Err(Error::NotFound(_))));
    assert!(engine.changes(cursor, 99).unwrap().changes.iter().all(|change| change.student == *student));
    assert_eq!((engine.student(student, None).unwrap().responses, engine.status().responses), (59, 1199));
    assert_ne!(ability(&engine), with_the_slip);
    assert_eq!(engine.observe(&slip).unwrap().status, Outcome::Duplicate);
    folder.write("copy/journal", std::fs::read(folder.path("state/journal")).unwrap());
    assert!(exports(&Engine::open(folder.path("copy"), &Options::default()).unwrap()) == exports(&engine));

    engine.rebuild(&Options::default()).unwrap();
    assert!(exports(&engine) == exports(&clean(&options, &responses)));
    assert_eq!(engine.observe(&slip).unwrap().status, Outcome::Duplicate);
    assert_eq!(engine.observe(&Response { correct: true, ..slip.clone() }).unwrap().status, Outcome::Applied);
}

#[test]
fn with_frozen_parameters_a_void_leaves_exactly_the_student_without_it() {
    let (options, responses) = simulated(5, 80);
    let [voided, never] =
        [(); 2].map(|()| Engine::in_memory(&options).inspect(|engine| engine.freeze(true).unwrap()).unwrap());
    voided.observe_all(&responses).unwrap();
    voided.void(&responses[100].student, "r100").unwrap();
    never.observe_all(&[&responses[..100], &responses[101..]].concat()).unwrap();
    assert_eq!(export(&voided, Export::Students), export(&never, Export::Students));
}

#[test]
fn a_void_that_comes_before_its_response_is_kept() {
    let engine = Engine::in_memory(&Options::default()).unwrap();
    engine.observe(&Response::new("s1", "q1", true).with_id("early")).unwrap();
    assert_eq!(engine.void_everywhere(&["early".into(), "late".into()]).unwrap(), 1);
    assert_eq!(engine.observe(&Response::new("s2", "q1", true).with_id("late")).unwrap().status, Outcome::Skipped);
    assert_eq!((engine.status().responses, engine.status().students), (0, 0));
}

#[test]
fn a_pin_holds_through_responses_restarts_and_rebuilds_until_released() {
    let (folder, (options, responses)) = (Folder::new(), simulated(1, 600));
    let student = &responses[0].student;
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    engine.observe(&responses[0]).unwrap();
    assert!(engine.pin(student, Some("no-such-level")).unwrap_err().to_string().contains("overall, strand"));
    let before = engine.cursor();
    engine.pin(student, Some("strand")).unwrap();
    assert!(
        matches!(&engine.changes(before, 9).unwrap().changes[0].kind, ChangeKind::Switch { to, .. } if to == "strand")
    );
    let verdicts = engine.observe_all(&responses[1..]).unwrap();
    assert!(verdicts.iter().all(|verdict| verdict.level.as_deref() == Some("strand")));
    drop(engine);

    let engine = Engine::open(folder.path("state"), &options).unwrap();
    engine.rebuild(&Options::default()).unwrap();
    assert_eq!((engine.student(student, None).unwrap().pinned, engine.status().levels[1].students), (true, 1));
    engine.pin(student, None).unwrap();
    assert!(!engine.student(student, None).unwrap().pinned);
}

#[test]
fn new_items_and_skills_take_effect_without_a_rebuild() {
    let (mut options, responses) = simulated(5, 40);
    let engine = clean(&options, &responses);
    let (cursor, table) = (engine.cursor(), options.skills.as_mut().unwrap());
    let nodes = [&table.rows[0].nodes[..2], &["new-skill".to_owned()]].concat();
    table.rows.push(SkillsRow { item: "new-item".into(), nodes, scaffold_of: None });

    let difference = engine.reconfigure(&options).unwrap();
    assert_eq!(
        (difference.needs_rebuild, difference.to_string().as_str()),
        (false, r#"1 items added ("new-item"); 1 nodes added ("skill: new-skill")"#)
    );
    engine.observe(&Response::new("s1", "new-item", true)).unwrap();
    assert_eq!(engine.student("s1", None).unwrap().tracked[0].node, "new-skill");
    assert!(engine.changes(cursor, 1).is_ok());
}

#[test]
fn a_skill_gone_from_the_table_is_reported_and_no_history_is_lost() {
    let (folder, (options, responses)) = (Folder::new(), simulated(8, 60));
    Engine::open(folder.path("state"), &options).unwrap().observe_all(&responses).unwrap();
    let mut smaller = options.clone();
    let rows = &mut smaller.skills.as_mut().unwrap().rows;
    let gone = rows.iter().find(|row| row.item == responses[0].item).unwrap().nodes[2].clone();
    rows.retain(|row| row.nodes[2] != gone);

    let engine = Engine::open(folder.path("state"), &Options::default()).unwrap();
    assert!(engine.difference(&smaller).unwrap().removed_nodes.contains(&format!("skill: {gone}")));
    assert_eq!(engine.status().untagged, 0);
    assert!(engine.reconfigure(&smaller).unwrap().needs_rebuild);
    assert!(exports(&engine) == exports(&clean(&smaller, &responses)) && engine.status().untagged > 0);
    drop(engine);
    assert!(exports(&Engine::open(folder.path("state"), &options).unwrap()) == exports(&clean(&options, &responses)));
}

#[test]
fn writes_and_reads_go_on_during_a_rebuild_and_end_as_one_clean_replay() {
    let (folder, (options, responses)) = (Folder::new(), simulated(30, 400));
    let (first, second) = responses.split_at(10_000);
    let paper = Options { preset: Some(Preset::Paper), ..options.clone() };
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    engine.observe_all(first).unwrap();
    let (held, racing) = second.split_at(400);
    let serve = |responses: &[Response]| {
        for chunk in responses.chunks(4) {
            engine.observe_all(chunk).unwrap();
            engine.student(&chunk[0].student, None).unwrap();
        }
    };
    let rebuild =
        || assert_eq!(engine.reconfigure(&paper).unwrap().settings, [r#"model.preset: "default" -> "paper""#]);
    std::thread::scope(|scope| {
        during_rewrite(&engine, rebuild, || {
            serve(held);
            scope.spawn(|| serve(racing));
        })
    });
    drop(engine);
    let engine = Engine::open(folder.path("state"), &Options::default()).unwrap();
    assert!(exports(&engine) == exports(&clean(&paper, &responses)));
}

#[test]
fn the_feed_read_in_pages_is_the_verdicts_changes_in_one_sequence() {
    let (options, responses) = simulated(10, 300);
    let engine = Engine::in_memory(&options).unwrap();
    let told: Vec<_> =
        engine.observe_all(&responses).unwrap().into_iter().flat_map(|verdict| verdict.changes).collect();
    let (mut cursor, mut read) = (Cursor::default(), Vec::new());
    while cursor != engine.cursor() {
        let page = engine.changes(cursor.to_string().parse().unwrap(), 77).unwrap();
        read.extend(page.changes);
        cursor = page.cursor;
    }
    assert!(read == told && read.len() > 400 && read.iter().map(|change| change.sequence).eq(1..=read.len() as u64));
}

#[test]
fn a_rebuild_from_a_replays_own_callback_is_refused_and_the_replay_ends() {
    let (engine, refusals) = (Engine::in_memory(&Options::default()).unwrap(), std::cell::RefCell::new(Vec::new()));
    let log = engine.reader().parse_log("log.csv", b"student,item,correct\ns1,q1,1\n").unwrap();
    let progress = |_| refusals.borrow_mut().extend(engine.rebuild(&Options::default()).err());
    let options = grainwise::ReplayOptions { progress: Some(&progress), ..Default::default() };
    assert_eq!(engine.replay(vec![log], options).unwrap().summary.applied, 1);
    assert!(refusals.borrow()[0].to_string().contains("make it after the replay returns"));
}

#[test]
fn levels_from_responses_own_tags_are_the_same_whichever_response_comes_first() {
    let tagged = |item: &str, tags: &[(&str, &str)]| Response {
        tags: tags.iter().map(|&(level, node)| grainwise::Tag { level: level.into(), node: node.into() }).collect(),
        ..Response::new("s1", item, true).at(grainwise::Time(1_700_000_000_000))
    };
    let mut responses = [
        tagged("q1", &[("skill", "add")]),
        tagged("q2", &[("skill", "halve"), ("area", "a1"), ("unit", "u1")]),
        tagged("q3", &[("skill", "round"), ("area", "a2"), ("unit", "u1")]),
    ];
    for _ in 0..2 {
        for _ in 0..3 {
            let engine = Engine::in_memory(&Options::default()).unwrap();
            responses.iter().for_each(|response| drop(engine.observe(response).unwrap()));
            assert_eq!(engine.levels(), ["overall", "unit", "area", "skill"]);
            assert!(exports(&engine) == exports(&clean(&Options::default(), &responses)));
            responses.rotate_left(1);
        }
        responses.reverse();
    }

    let (engine, names) = (Engine::in_memory(&Options::default()).unwrap(), ["a", "b", "c", "d", "e", "f", "g", "h"]);
    let batch = [responses[0].clone(), tagged("q9", &names.map(|level| (level, "x"))), responses[1].clone()];
    let statuses: Vec<_> = engine.observe_all(&batch).unwrap().iter().map(|verdict| verdict.status).collect();
    assert_eq!(statuses, [Outcome::Applied, Outcome::Rejected, Outcome::Applied]);
}

#[test]
fn an_item_first_met_untagged_counts_toward_the_skill_that_it_is_given_later() {
    let engine = Engine::in_memory(&Options::default()).unwrap();
    let bare = |student| Response::new(student, "q1", true);
    engine.observe_all(&[bare("s1"), bare("s1").with_skill("add"), bare("s2"), bare("s2")]).unwrap();
    assert_eq!(engine.mastery("s2", &Default::default()).unwrap()[0].responses, 2);
}

#[test]
fn an_edit_of_the_skills_table_is_journaled_at_its_own_size() {
    let row = |n: usize| grainwise::SkillsRow {
        item: format!("q{n}"),
        nodes: vec![format!("k{}", n % 50)],
        scaffold_of: None,
    };
    let mut table = grainwise::SkillsTable { levels: vec!["skill".into()], rows: (0..5000).map(row).collect() };
    let folder = Folder::new();
    let engine = Engine::open(folder.path("state"), &Options::with_skills(table.clone())).unwrap();
    let before = engine.status().journal_bytes;
    for edit in 0..20 {
        table.rows.insert(edit * 211, row(5000 + edit));
        assert!(!engine.reconfigure(&Options::with_skills(table.clone())).unwrap().needs_rebuild);
    }
    assert!(engine.status().journal_bytes < before * 3 / 2);
    drop(engine);
    assert_eq!(Engine::open(folder.path("state"), &Options::default()).unwrap().skills(), table);
    Engine::repair(folder.path("state"), folder.path("repaired")).unwrap();
    assert_eq!(Engine::open(folder.path("repaired"), &Options::default()).unwrap().skills(), table);
}
