//! Two accounts become one.

use grainwise::{Engine, Error, Export, Options, Outcome, Override, Response};

use crate::{
    clean, counts,
    support::{Folder, export, exports, files_holding, simulated},
};

const GUEST: &str = "guest-account";

/// A class, and the same with every third response of one student under another name.
fn split() -> (Options, String, [Vec<Response>; 2]) {
    let (options, whole) = simulated(4, 150);
    let (student, mut split) = (whole[0].student.clone(), whole.clone());
    split
        .iter_mut()
        .filter(|response| response.student == student)
        .step_by(3)
        .for_each(|one| one.student = GUEST.into());
    (options, student, [whole, split])
}

#[test]
fn merged_accounts_are_the_student_who_never_had_two() {
    let (folder, (options, student, [whole, split])) = (Folder::new(), split());
    let [engine, never] = [Engine::open(folder.path("state"), &options).unwrap(), Engine::in_memory(&options).unwrap()];
    for (engine, responses) in [(&engine, &split), (&never, &whole)] {
        engine.freeze(true).unwrap();
        engine.observe_all(responses).unwrap();
    }
    let merge = engine.merge(GUEST, &student).unwrap();
    assert_eq!((merge.moved, merge.duplicates, engine.merge(GUEST, &student).unwrap().moved), (50, 0, 0));
    let (before, figures) = (exports(&engine), |engine: &Engine| {
        (engine.status().responses, engine.status().students, engine.students(), export(engine, Export::Mastery))
    });
    assert_eq!(figures(&engine), figures(&never));
    assert_eq!(engine.responses(GUEST).unwrap(), never.responses(&student).unwrap());

    drop(engine);
    std::fs::remove_dir_all(folder.path("state/estimates")).unwrap();
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    assert!(exports(&engine) == before);
    engine.rebuild(&Options::default()).unwrap();
    assert_eq!(figures(&engine), figures(&never));
}

#[test]
fn the_old_name_follows_and_its_retries_and_exports_count_once() {
    let (options, student, [whole, split]) = split();
    let engine = clean(&options, &split);
    let old_export = export(&engine, Export::Responses);
    engine.merge(GUEST, &student).unwrap();
    for _ in 0..2 {
        let retries = engine.observe_all(&[&whole[..], &split].concat()).unwrap();
        assert!(retries.iter().all(|verdict| verdict.status == Outcome::Duplicate));
        assert_eq!(counts(&engine, &old_export), (0, 600));
        engine.rebuild(&Options::default()).unwrap();
    }
    engine.observe(&Response::new(GUEST, "later", true)).unwrap();
    assert!(engine.void(GUEST, "r0").unwrap());
    assert_eq!((engine.student(&student, None).unwrap().responses, engine.status().students), (150, 4));
}

#[test]
fn a_file_without_times_is_still_known_after_a_merge() {
    let engine = Engine::in_memory(&Options::default()).unwrap();
    let rows = (0..60).map(|n| format!("{},q{},{}\n", ["old", "new", "other"][n % 3], n % 7, n * n % 5 % 2));
    let csv = format!("student,item,correct\n{}", rows.collect::<String>());
    counts(&engine, &csv);
    engine.merge("old", "new").unwrap();
    assert_eq!(counts(&engine, &format!("{csv}old,q9,1\n")), (1, 60));
    assert_eq!(engine.student("new", None).unwrap().responses, 41);
}

#[test]
fn what_both_accounts_hold_counts_once_and_a_void_in_either_stands() {
    let (options, responses) = simulated(1, 20);
    let copies: Vec<_> = responses[10..].iter().map(|one| Response { student: GUEST.into(), ..one.clone() }).collect();
    let engine = clean(&options, &[&responses[..15], &copies].concat());
    engine.void(GUEST, "r12").unwrap();
    let merge = engine.merge(GUEST, &responses[0].student).unwrap();
    assert_eq!((merge.moved, merge.duplicates, engine.status().responses), (5, 4, 19));
}

#[test]
fn a_new_name_takes_over_the_overrides_the_pin_and_the_classes() {
    let (options, _, [_, split]) = split();
    let engine = clean(&options, &split);
    engine.set_override(GUEST, "algebra", Some(Override::Mastered)).unwrap();
    engine.pin(GUEST, Some("strand")).unwrap();
    engine.set_class("8b", &[GUEST]).unwrap();
    let before = engine.student(GUEST, None).unwrap();
    engine.merge(GUEST, "renamed").unwrap();
    let after = engine.student("renamed", None).unwrap();
    assert_eq!((after.pinned, after.responses, after.overrides.len()), (true, 50, before.overrides.len()));
    assert_eq!(engine.class_named("8b").unwrap().students, ["renamed"]);
    assert!(matches!(engine.merge("nobody", "renamed"), Err(Error::NotFound(_))));
    assert!(engine.merge("renamed", "renamed").is_err() && engine.merge(GUEST, "third").is_err());
}

#[test]
fn erasing_either_name_erases_both() {
    let (options, student, [_, split]) = split();
    for name in [GUEST, "kept-account"] {
        let folder = Folder::new();
        let engine = Engine::open(folder.path("state"), &options).unwrap();
        engine.observe_all(&split).unwrap();
        engine.merge(&student, "kept-account").and(engine.merge(GUEST, "kept-account")).unwrap();
        let erasure = engine.erase(&[name]).unwrap();
        assert_eq!((erasure.erased, erasure.responses), (1, 150));
        assert!(files_holding(&folder.path("state"), "-account").is_empty());
        engine.observe_all(&split).unwrap();
        assert_eq!((engine.status().responses, engine.students().len()), (450, 3));
    }
}

#[test]
fn a_repair_from_the_estimates_keeps_merges_and_classes() {
    let (folder, (options, student, [_, split])) = (Folder::new(), split());
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    engine.observe_all(&split).unwrap();
    let token = engine.set_class("8b", &[GUEST]).unwrap();
    engine.merge(GUEST, &student).unwrap();
    engine.close().unwrap();
    std::fs::remove_file(folder.path("state/journal")).unwrap();
    Engine::repair(folder.path("state"), folder.path("repaired")).unwrap();
    let engine = Engine::open(folder.path("repaired"), &Options::default()).unwrap();
    assert_eq!((engine.status().responses, engine.student(GUEST, None).unwrap().responses), (600, 150));
    assert_eq!(engine.class_of_token(token).unwrap(), "8b");
}
