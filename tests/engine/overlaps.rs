//! A response counts once, in whatever form it comes again.

use grainwise::{
    Ambiguity::{New, Refuse, Repeated},
    Engine, InputSettings, Options, Outcome, ReplayOptions, Response, Time,
    source::Reader,
};

use crate::{counts, counts_of, is_ambiguous, log_of, replay, replay_as, support::Folder};

const TIMED: &str = "student,item,time,correct\n";
const BARE: &str = "student,item,correct\n";

fn engine() -> Engine {
    Engine::in_memory(&Options::default()).unwrap()
}

fn at(time: &str) -> Response {
    Response::new("a", "q", true).at(format!("2025-01-01T{time}Z").parse().unwrap())
}

fn after(live: &[Response]) -> Engine {
    let engine = engine();
    live.iter().for_each(|response| assert_eq!(engine.observe(response).unwrap().status, Outcome::Applied));
    engine
}

/// Rows of thirty students, one student after another, with outcomes that follow no pattern.
fn class(items: std::ops::Range<u64>) -> String {
    let row = |student: u64, item: u64| format!("s{student},q{item},{}\n", (student * 31 + item * 7).pow(2) % 17 % 2);
    BARE.to_owned() + &(0..30).flat_map(|student| items.clone().map(move |item| row(student, item))).collect::<String>()
}

#[test]
fn times_are_compared_at_the_coarser_precision_in_either_order() {
    let forms = ["2025-01-01T10:00:37.700Z", "2025-01-01 10:00:37", "1735725637", "01/01/2025 10:00", "2025-01-01"];
    for (first, second) in forms.iter().flat_map(|first| forms.map(|second| (first, second))) {
        let (engine, file) = (engine(), |time: &str| format!("{TIMED}a,q,{time},1\n"));
        assert_eq!(
            [counts(&engine, &file(first)), counts(&engine, &file(second))],
            [(1, 0), (0, 1)],
            "{first}, {second}"
        );
    }
    for other in ["2025-01-01T10:00:37.701Z", "2025-01-01 10:00:39", "2025-01-01 10:01", "2025-01-03"] {
        assert_eq!(counts(&after(&[at("10:00:37.7")]), &format!("{TIMED}a,q,{other},1\n")), (1, 0), "{other}");
    }
}

#[test]
fn an_export_may_round_its_times_or_pad_them_with_zeros() {
    assert_eq!(counts(&after(&[at("10:00:37.7")]), &format!("{TIMED}a,q,2025-01-01 10:00:38,1\n")), (0, 1));
    assert_eq!(counts(&after(&[at("10:00:37.2")]), &format!("{TIMED}a,q,1735725637000,1\n")), (0, 1));
    let live: Vec<_> = (0..12).map(|n| at(&format!("10:{:02}:{}", 3 * n, 20 + n % 2 * 20))).collect();
    for rounds in [0, 1] {
        let rows: String = (0..12).map(|n| format!("a,q,2025-01-01 10:{:02}:00,1\n", 3 * n + n % 2 * rounds)).collect();
        assert_eq!(counts(&after(&live), &format!("{TIMED}{rows}")), (0, 12));
    }
}

#[test]
fn ids_decide_only_where_both_sides_have_them() {
    let with_id = |id: &str, time: &str| format!("student,item,time,correct,id\na,q,2025-01-01 {time},1,{id}\n");
    let engine = after(&[at("10:00:00.123").with_id("r1")]);
    assert_eq!(counts(&engine, &format!("{TIMED}a,q,2025-01-01 10:00:00,1\n")), (0, 1));
    assert_eq!(
        [counts(&engine, &with_id("r1", "10:00:00")), counts(&engine, &with_id("r2", "10:00:00"))],
        [(0, 1), (1, 0)]
    );

    let engine = after(&[at("10:00:00")]);
    assert_eq!(
        [counts(&engine, &with_id("r1", "10:00:00")), counts(&engine, &with_id("r2", "10:00:00"))],
        [(0, 1), (1, 0)]
    );
    assert!(engine.void("a", "r1").unwrap());
    assert_eq!(engine.status().responses, 1);
}

#[test]
fn a_dated_row_stands_for_one_finer_response_only_even_after_a_restart_and_a_rebuild() {
    let folder = Folder::new();
    let open = || Engine::open(folder.path("state"), &Options::default()).unwrap();
    counts(&open(), &format!("{TIMED}a,q,2025-01-01,1\n"));
    let statuses = |times: [&str; 2]| times.map(|time| open().observe(&at(time)).unwrap().status);
    assert_eq!(statuses(["10:00:00", "11:00:00"]), [Outcome::Duplicate, Outcome::Applied]);
    open().rebuild(&Options::default()).unwrap();
    assert_eq!(statuses(["10:00:00", "12:00:00"]), [Outcome::Duplicate, Outcome::Applied]);
    assert_eq!(open().responses("a").unwrap()[0].time, at("10:00:00").time);
}

#[test]
fn a_response_sent_live_with_no_time_is_known_in_an_export_that_has_one() {
    let engine = after(&[Response::new("a", "q", true)]);
    let row = |before: i64| format!("{TIMED}a,q,{},1\n", Time::now().0 / 1000 - before);
    assert_eq!([counts(&engine, &row(1)), counts(&engine, &row(600))], [(0, 1), (1, 0)]);
}

#[test]
fn rows_identical_to_the_millisecond_are_one() {
    let row = "a,q,2025-01-01T10:00:00.123Z,1\n";
    assert_eq!(counts(&engine(), &format!("{TIMED}{row}a,r,2025-01-01T10:00:00.123Z,1\n{row}")), (2, 1));
}

#[test]
fn the_same_response_with_the_other_outcome_is_a_conflict_until_it_is_voided() {
    let engine = after(&[at("10:00:00")]);
    let summary = replay(&engine, &format!("{TIMED}b,q,1735725600,1\n\na,q,1735725600,0\n")).unwrap().summary;
    assert_eq!((summary.applied, summary.conflicts[0].line), (1, 4));
    assert!(summary.conflicts[0].reason.contains("other outcome"));
    assert_eq!(counts(&engine, &format!("{TIMED}a,q,2025-01-01,0\na,q,2025-01-01,1\n")), (1, 1));

    let (engine, regraded) = (after(&[at("10:00:00")]), Response { correct: false, ..at("10:00:00") });
    assert_eq!(engine.observe(&regraded).unwrap().status, Outcome::Conflict);
    engine.observe(&at("10:00:00").with_id("old")).unwrap();
    engine.void("a", "old").unwrap();
    assert_eq!(engine.observe(&regraded).unwrap().status, Outcome::Applied);
}

#[test]
fn rolling_exports_with_dates_count_each_row_once() {
    let week = |first: u32| {
        let rows = (first..first + 7).flat_map(|day| (0..30).map(move |n| format!("s{n},q,2025-03-{day:02},1\n")));
        log_of("week.csv", &(TIMED.to_owned() + &rows.collect::<String>()), Refuse)
    };
    assert_eq!(engine().replay((1..=7).map(week).collect(), ReplayOptions::default()).unwrap().summary.applied, 390);
}

#[test]
fn a_file_in_another_zone_is_refused_until_its_zone_is_given() {
    let (engine, csv) = (after(&[at("14:00:00")]), format!("{TIMED}a,q,2025-01-01 09:00:00,1\n"));
    let message = replay(&engine, &csv).unwrap_err().to_string();
    assert!(message.contains("5 h earlier") && message.contains("--time-zone"), "{message}");
    let settings = InputSettings { time_zone: Some("America/New_York".into()), ..InputSettings::default() };
    let log = Reader::new(&settings, &[], Time::now()).parse_log("log.csv", csv.as_bytes()).unwrap();
    assert_eq!(engine.replay(vec![log], ReplayOptions::default()).unwrap().summary.duplicates, 1);
    assert_eq!(counts_of(&engine, "log.csv", &csv, New), (1, 0));

    let live: Vec<_> = (0..10).map(|n| at(&format!("02:{:02}:1{n}", 5 * n))).collect();
    let shifted: String = (0..59).map(|n| format!("a,q,2025-01-01T07:{n:02}:1{}+00:00,1\n", n / 5 % 10)).collect();
    assert!(is_ambiguous(replay(&after(&live), &format!("{TIMED}{shifted}"))));
    assert!(is_ambiguous(replay(&after(&live), &(TIMED.to_owned() + &"a,q,2024-12-31,1\n".repeat(10)))));
}

#[test]
fn cumulative_and_rolling_files_without_times_are_known_under_any_name() {
    let [cumulative, rolling] = [engine(), engine()];
    for night in 1..6 {
        assert_eq!(
            counts_of(&cumulative, &format!("{night}.csv"), &class(0..3 * night), Refuse),
            (90, 90 * (night - 1))
        );
        counts_of(&rolling, &format!("{night}.csv"), &class(2 * night..2 * night + 5), Refuse);
    }
    assert_eq!(rolling.status().responses, 30 * 13);
    assert_eq!(counts_of(&rolling, "older.csv", &class(0..5), Refuse), (60, 90));
    let mut by_item: Vec<_> = class(0..16).lines().skip(1).map(|row| format!("{row}\n")).collect();
    by_item.sort();
    assert_eq!(counts_of(&cumulative, "sorted.csv", &(BARE.to_owned() + &by_item.concat()), Refuse), (30, 450));
}

#[test]
fn a_copy_without_times_may_have_a_row_mended_removed_or_regraded() {
    let (engine, whole) = (engine(), class(0..20));
    let row = |start: &str| whole.lines().find(|row| row.starts_with(start)).unwrap();
    counts_of(&engine, "a.csv", &whole.replace(row("s3,q0,"), "s3,q0,maybe"), Refuse);
    assert_eq!(counts_of(&engine, "b.csv", &whole.replace(row("s5,q9,"), ""), Refuse), (1, 598));
    let flipped = if row("s7,q4,").ends_with('1') { "s7,q4,0" } else { "s7,q4,1" };
    let summary = replay_as(&engine, "c.csv", &whole.replace(row("s7,q4,"), flipped), Refuse).unwrap().summary;
    assert_eq!((summary.applied, summary.duplicates, summary.conflicts[0].line), (0, 599, 146));
}

#[test]
fn a_file_is_still_known_once_it_has_been_given_ids_or_times() {
    for (column, cell) in [("id", "r"), ("time", "170000000")] {
        let engine = engine();
        counts(&engine, &format!("{BARE}a,q1,1\na,q1,1\n"));
        let rows: String = (0..3).map(|n| format!("a,q1,1,{cell}{n}\n")).collect();
        assert_eq!(counts(&engine, &format!("student,item,correct,{column}\n{rows}")), (1, 2));
        assert_eq!(counts_of(&engine, "other.csv", &format!("student,item,correct,{column}\n{rows}"), Refuse), (0, 3));
    }
}

#[test]
fn a_daily_drill_that_may_be_a_copy_is_refused_until_the_setting_says_which() {
    let drill = |items: u32| BARE.to_owned() + &(0..items).map(|n| format!("a,times-{n},1\n")).collect::<String>();
    for (choice, responses) in [(New, 40), (Repeated, 12)] {
        let engine = engine();
        counts_of(&engine, "mon.csv", &drill(10), Refuse);
        for (name, items) in [("tue.csv", 10), ("wed.csv", 8), ("thu.csv", 12)] {
            assert!(is_ambiguous(replay_as(&engine, name, &drill(items), Refuse)), "{name}");
            counts_of(&engine, name, &drill(items), choice);
            assert_eq!(counts_of(&engine, name, &drill(items), Refuse).0, 0, "{name}");
        }
        assert_eq!(engine.status().responses, responses);
    }
}

#[test]
fn a_replay_that_is_refused_for_one_file_applies_none_and_changes_no_setting() {
    let folder = Folder::new();
    folder.write("first.csv", format!("{BARE}z,q1,1\n"));
    folder.write("a.csv", format!("{BARE}a,q1,1\na,q2,1\n"));
    folder.write("b.csv", format!("{BARE}a,q1,1\na,q2,1\na,q3,1\n"));
    folder.write("skills.csv", "item,skill\nq1,k\n");
    folder.ok("replay first.csv --state state");
    let before = folder.exports("state") + &folder.ok("export skills --state state");
    assert!(folder.fails(2, "replay a.csv b.csv --skills skills.csv --state state").contains("b.csv: 2 of its rows"));
    assert_eq!(folder.exports("state") + &folder.ok("export skills --state state"), before);
    assert_eq!(folder.json("replay a.csv b.csv --if-ambiguous repeated --state state")["applied"], 3);
    assert_eq!(folder.json("replay ./a.csv b.csv --state state")["applied"], 0);
}

#[test]
fn a_response_that_comes_live_in_the_middle_of_a_long_file_counts_once() {
    let (engine, once) = (engine(), std::sync::Once::new());
    let rows: String = (0..40_000).map(|n| format!("s{},q,{},1\n", n % 7, 1_700_000_000 + n)).collect();
    let live = Response::new(format!("s{}", 39_000 % 7), "q", true).at(Time(1_700_039_000_250));
    let progress = |_| once.call_once(|| assert_eq!(engine.observe(&live).unwrap().status, Outcome::Applied));
    let options = ReplayOptions { progress: Some(&progress), ..Default::default() };
    let summary = engine.replay(vec![log_of("log.csv", &format!("{TIMED}{rows}"), Refuse)], options).unwrap().summary;
    assert_eq!((summary.duplicates, engine.status().responses), (1, 40_000));
}

#[test]
fn a_bad_row_just_before_a_students_last_ones_doubles_none_of_them() {
    let (engine, ending) = (engine(), |first: &str| format!("s0,y,{first}\ns0,x,1\ns0,y,1\n"));
    assert_eq!(counts_of(&engine, "monday.csv", &(class(0..24) + &ending("1")), Refuse), (723, 0));
    assert_eq!(counts_of(&engine, "tuesday.csv", &(class(12..24) + &ending("maybe")), Refuse), (0, 362));
}
