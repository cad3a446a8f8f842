//! Erased students are gone from every file, and stay gone.

use grainwise::{Ambiguity, Change, ChangeKind, Engine, Export, Options, Outcome, Response, Time};

use crate::{
    clean, counts, counts_of, during_rewrite, is_ambiguous, replay,
    support::{Folder, export, exports, files_holding, simulated},
};

const NAME: &str = "student-to-erase";

fn class() -> (Options, Vec<Response>) {
    let (options, mut responses) = simulated(12, 400);
    let erased = responses[0].student.clone();
    for (n, response) in responses.iter_mut().enumerate().filter(|(_, response)| response.student == erased) {
        (response.student, response.id) = (NAME.into(), (n % 2 == 0).then(|| format!("private-id-{n}")));
    }
    (options, responses)
}

fn without_the_name(csv: &str) -> Vec<&str> {
    csv.lines().filter(|line| !line.contains(NAME)).collect()
}

#[test]
fn no_file_holds_an_erased_student_and_the_others_stay_as_they_were() {
    let (folder, (options, responses)) = (Folder::new(), class());
    let state = folder.path("state");
    let engine = Engine::open(&state, &options).unwrap();
    for chunk in responses.chunks(1000) {
        engine.observe_all(chunk).unwrap();
        engine.checkpoint().unwrap();
    }
    engine.pin(NAME, Some("overall")).unwrap();
    let (before, cursor) = (export(&engine, Export::Students), engine.cursor());
    assert!(files_holding(&state, NAME).len() >= 2);

    let erasure = engine.erase(&[NAME]).unwrap();
    assert_eq!((erasure.erased, erasure.responses), (1, 400));
    assert_eq!(
        [files_holding(&state, NAME), files_holding(&state, "private-id-")],
        [[] as [std::path::PathBuf; 0], []]
    );
    let told = engine.changes(cursor, 9).unwrap().changes;
    assert!(matches!(&told[..], [Change { kind: ChangeKind::Erased, student, .. }] if student.is_empty()));
    assert_eq!((engine.status().responses, engine.status().students), (4400, 11));
    assert_eq!(export(&engine, Export::Students).lines().collect::<Vec<_>>(), without_the_name(&before));

    let after = exports(&engine);
    drop(engine);
    let engine = Engine::open(&state, &options).unwrap();
    assert!(exports(&engine) == after && !after.contains(NAME));
    assert_eq!(engine.erase(&[NAME]).unwrap().already_erased, 1);
    engine.rebuild(&Options::default()).unwrap();
    let others: Vec<Response> = responses.into_iter().filter(|response| response.student != NAME).collect();
    assert!(exports(&engine) == exports(&clean(&options, &others)));
}

#[test]
fn neither_a_retry_nor_an_overlapping_export_brings_an_erased_student_back() {
    let (options, mut responses) = class();
    responses.push(Response::new(NAME, "q", true).with_id("sent-without-a-time"));
    let engine = clean(&options, &responses);
    let (timed, untimed) = (export(&engine, Export::Responses), format!("student,item,correct\n{NAME},q,1\ns1,q,0\n"));
    engine.erase(&[NAME]).unwrap();

    let verdicts = engine.observe_all(&responses).unwrap();
    let expected =
        responses.iter().map(|response| if response.student == NAME { Outcome::Skipped } else { Outcome::Duplicate });
    assert!(verdicts.iter().map(|verdict| verdict.status).eq(expected));
    assert_eq!(counts(&engine, &timed), (0, 4400));
    assert!(is_ambiguous(replay(&engine, &untimed)));
    assert_eq!(counts_of(&engine, "log.csv", &untimed, Ambiguity::Repeated), (1, 0));
    assert!(engine.student(NAME, None).is_err());

    assert_eq!(
        engine.observe(&Response::new(NAME, "q", true).with_id("enrolled-again")).unwrap().status,
        Outcome::Applied
    );
    assert_eq!(engine.student(NAME, None).unwrap().responses, 1);
}

#[test]
fn erasing_by_inactivity_keeps_the_active_and_those_with_no_times() {
    let engine = Engine::in_memory(&Options::default()).unwrap();
    counts(&engine, "student,item,correct\nuntimed,q,1\n");
    let at = |student: &str, date: &str| Response::new(student, "q", true).at(date.parse().unwrap());
    engine
        .observe_all(&[
            at("gone-1", "2020-01-01"),
            at("gone-2", "2021-01-01"),
            at("back", "2020-01-01"),
            at("back", "2023-01-01"),
        ])
        .unwrap();
    assert_eq!(engine.erase_inactive("2022-01-01".parse::<Time>().unwrap()).unwrap().erased, 2);
    assert_eq!(engine.students(), ["back", "untimed"]);
}

#[test]
fn responses_acknowledged_during_an_erasure_are_kept() {
    let (folder, (options, responses)) = (Folder::new(), class());
    let (first, second) = responses.split_at(2400);
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    engine.observe_all(first).unwrap();
    let (held, racing) = second.split_at(300);
    let write = |responses: &[Response]| responses.chunks(5).for_each(|chunk| drop(engine.observe_all(chunk).unwrap()));
    engine.erase_later(&[NAME]).unwrap();
    std::thread::scope(|scope| {
        during_rewrite(
            &engine,
            || engine.finish_erasures().unwrap(),
            || {
                write(held);
                scope.spawn(|| write(racing));
            },
        );
    });
    drop(engine);
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    assert_eq!((engine.status().responses, files_holding(&folder.path("state"), NAME).len()), (4400, 0));
}

#[test]
fn a_name_never_held_is_unknown_each_time_and_stays_free() {
    let engine = Engine::in_memory(&Options::default()).unwrap();
    for _ in 0..2 {
        assert_eq!(engine.erase(&["misspelt"]).unwrap().unknown, ["misspelt"]);
    }
    assert_eq!(counts(&engine, "student,item,correct\nmisspelt,q1,1\n"), (1, 0));
}

#[test]
fn a_student_with_a_response_of_unknown_time_is_not_taken_for_inactive() {
    let engine = Engine::in_memory(&Options::default()).unwrap();
    counts(&engine, "student,item,time,correct\ngone,q1,2020-01-01T09:00:00Z,1\nhere,q1,2020-01-01T09:00:00Z,1\n");
    counts(&engine, "student,item,correct\nhere,q2,1\n");
    assert_eq!(engine.erase_inactive("2024-01-01".parse().unwrap()).unwrap().erased, 1);
    assert_eq!(engine.students(), ["here"]);
}

#[test]
fn an_erased_students_later_rows_count_without_times_or_on_the_same_day() {
    let engine = Engine::in_memory(&Options::default()).unwrap();
    let (old, today) = ("student,item,correct\nleaver,q1,1\nother,q1,1\n", &Time::now().to_string()[..10]);
    let dated = |item| format!("student,item,date,correct\nleaver,{item},{today},1\n");
    counts_of(&engine, "a.csv", old, Ambiguity::Refuse);
    counts(&engine, &dated("q2"));
    engine.erase(&["leaver"]).unwrap();

    assert_eq!(counts_of(&engine, "a.csv", &format!("{old}leaver,q1,0\n"), Ambiguity::Refuse), (1, 1));
    assert_eq!(counts_of(&engine, "b.csv", "student,item,correct\nleaver,q7,1\n", Ambiguity::Refuse), (1, 0));
    assert_eq!([counts(&engine, &dated("q2")), counts(&engine, &dated("q9"))], [(0, 0), (1, 0)]);
    let past = engine.responses("leaver").unwrap().into_iter().map(|past| (past.item, past.correct));
    assert_eq!(past.collect::<Vec<_>>(), [("q1".into(), false), ("q7".into(), true), ("q9".into(), true)]);
}
