//! Each row of a file counts once, and exports replay to the same estimates.

use grainwise::{Engine, Error, Export, Options, Response, Time};

use crate::{
    clean, counts, replay,
    support::{Folder, export, exports, simulated},
};

fn untimed(rows: impl IntoIterator<Item = usize>) -> String {
    rows.into_iter()
        .fold("student,skill,correct\n".into(), |csv, n| csv + &format!("s{},k{},{}\n", n % 5, n % 11, n % 3 % 2))
}

fn engine() -> Engine {
    Engine::in_memory(&Options::default()).unwrap()
}

#[test]
fn an_untimed_file_that_extends_a_known_one_is_continued_and_its_beginning_applies_nothing() {
    let (engine, whole) = (engine(), self::engine());
    assert_eq!(counts(&engine, &untimed(0..40)), (40, 0));
    assert_eq!(counts(&engine, &untimed(0..25)), (0, 25));
    assert_eq!(counts(&engine, &untimed(0..40_000)), (39_960, 40));
    assert_eq!(counts(&engine, &untimed(0..40_000).replace(',', ";")), (0, 40_000));
    counts(&whole, &untimed(0..40_000));
    assert_eq!(exports(&engine), exports(&whole));
}

#[test]
fn untimed_files_that_begin_alike_by_chance_both_count_whole() {
    let engine = engine();
    counts(&engine, &untimed(0..30));
    let other = untimed((0..2).chain(100..120));
    assert_eq!([counts(&engine, &other), counts(&engine, &other)], [(22, 0), (0, 22)]);
}

#[test]
fn overlapping_timed_exports_count_once_in_time_order() {
    let (engine, header) = (engine(), "student,item,time,correct\n");
    let [early, twin, late] = ["s1,q1,1700000000,1\n", "s1,q2,1700000060,0\n", "s1,q3,1700000120,1\n"];
    assert_eq!(counts(&engine, &[header, twin, early, twin].concat()), (3, 0));
    assert_eq!(counts(&engine, &[header, twin, late, twin, twin].concat()), (2, 2));
    let items: Vec<String> = engine.responses("s1").unwrap().into_iter().map(|past| past.item).collect();
    assert_eq!(items, ["q1", "q2", "q2", "q2", "q3"]);
}

#[test]
fn identical_rows_with_a_date_alone_are_known_by_their_number() {
    let row = |n: usize| format!("s{},q1,2024-03-{:02},1\n", n % 3, 28 - n % 20);
    let file = |rows: usize| (0..rows).map(row).fold("student,item,time,correct\n".to_owned(), |csv, row| csv + &row);
    let engine = engine();
    assert_eq!(counts(&engine, &file(20_000)), (20_000, 0));
    assert_eq!(counts(&engine, &file(20_050)), (50, 20_000));
    assert_eq!(engine.responses("s0").unwrap()[0].time, "2024-03-09".parse().ok());
}

#[test]
fn a_conflict_in_a_file_names_its_line_and_id() {
    let engine = engine();
    counts(&engine, "student,item,correct,id\ns1,q1,1,e1\n");
    let summary = replay(&engine, "student,item,correct,id\ns1,q2,1,e2\ns1,q1,0,e1\n").unwrap().summary;
    assert_eq!((summary.applied, summary.conflicts.len(), summary.conflicts[0].line), (1, 1, 3));
    assert!(summary.conflicts[0].reason.contains("\"e1\""));
}

#[test]
fn a_log_with_a_bad_row_is_refused_whole() {
    let engine = engine();
    let error = replay(&engine, "student,item,correct\ns1,q1,1\ns1,q2,maybe\n").unwrap_err().to_string();
    assert!(error.starts_with("log.csv:3: ") && error.contains("maybe"), "{error}");
    assert_eq!(engine.status().responses, 0);
}

#[test]
fn exported_responses_replay_to_the_same_state_with_late_rows_own_tags_and_formulas() {
    let (options, mut responses) = simulated(6, 150);
    responses.push(
        Response::new("=cmd()", "+q", true)
            .with_id("-1")
            .with_skill("@new")
            .with_skill("b")
            .at(Time(1_600_000_000_000)),
    );
    responses.swap(100, 700);
    responses.push(Response::new("'quoted", "live, \"untimed\"", false));
    let engine = clean(&options, &[]);
    responses.chunks(50).for_each(|request| drop(engine.observe_all(request).unwrap()));
    let csv = export(&engine, Export::Responses);
    assert!(csv.contains("\n'=cmd(),'+q,") && !export(&engine, Export::Students).contains("\n="));

    let folder = Folder::new();
    let skills = engine.reader().read_skills(&folder.write("skills.csv", export(&engine, Export::Skills))).unwrap();
    let again = Engine::in_memory(&Options::with_skills(skills)).unwrap();
    assert_eq!(counts(&again, &csv), (902, 0));
    assert_eq!(exports(&again), exports(&engine));
    assert_eq!(counts(&engine, &csv), (0, 902));
}

#[test]
fn a_replay_whose_predictions_cannot_be_written_still_applies_every_row_and_then_says_so() {
    let (engine, mut room) = (engine(), [0; 100]);
    let log = engine.reader().parse_log("log.csv", untimed(0..40_000).as_bytes()).unwrap();
    let options = grainwise::ReplayOptions { predictions: Some(&mut &mut room[..]), ..Default::default() };
    assert!(matches!(engine.replay(vec![log], options), Err(Error::Io { .. })));
    assert_eq!(engine.status().responses, 40_000);
}
