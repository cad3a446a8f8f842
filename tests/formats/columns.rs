//! A log's columns are read for what they are, or refused with the flag that settles it.

use grainwise::{SkillRows, TimeUnit};

use super::*;

/// One student's rows, each given as the cells after the student's.
fn of_one(columns: &str, rows: &[&str]) -> String {
    rows.iter().fold(format!("student,{columns}\n"), |text, row| text + "a," + row + "\n")
}

#[test]
fn outcomes_that_mean_no_answer_are_skipped_and_counted() {
    let text = of_one("item,correct", &["p,1", "q,", "r,NA", "s,-1", "t,skipped", "u,0"]);
    assert_eq!(skips(&log(&text)), [("no answer", 3), ("no answer (-1)", 1)]);
    assert_eq!(outcomes(&reader_with(|settings| settings.pass_mark = Some(1.0)), &text), "10");
    let coded = of_one("item,correct", &["p,1", "q,9", "r,Absent", "s,0"]);
    assert!(bad_rows(&log(&coded)).iter().all(|row| row.contains("--no-answer")));
    assert_eq!(
        outcomes(&reader_with(|settings| settings.no_answer = Some(vec!["9.0".into(), "absent".into()])), &coded),
        "10"
    );
}

#[test]
fn minus_one_where_nothing_is_wrong_may_be_the_wrong_answer() {
    let text = of_one("item,correct", &["p,1", "q,-1", "r,-1"]);
    assert!(refusal(&reader(), &text).contains("`correct` is -1 in 2 rows and never 0"));
    assert_eq!(outcomes(&reader_with(|settings| settings.no_answer = Some(vec!["-1".into()])), &text), "1");
    let as_wrong =
        reader_with(|settings| (settings.no_answer, settings.pass_mark) = (Some(vec!["NA".into()]), Some(1.0)));
    assert_eq!(outcomes(&as_wrong, &text), "100");
}

#[test]
fn a_review_log_is_one_learners_and_a_rating_of_zero_is_no_review() {
    let text = "card_id,review_rating,review_time\n7,3,1700000000000\n7,0,1700000001000\n8,1,1700000002000\n8,2,1700000003000\n";
    let log = reader().parse_log("decks/ivo.csv.gz", text.as_bytes()).unwrap();
    assert_eq!((&*lines(&log)[0], skips(&log)), ("ivo; 7; 1; 2023-11-14T22:13:20Z", vec![("no answer", 1)]));
    assert_eq!(outcomes(&reader(), text), "101");
    assert!(bad_rows(&super::log(text.to_owned() + "Total,6,\n"))[0].contains("the sum of the others"));
}

#[test]
fn a_log_without_students_is_named_after_its_file_only_when_asked() {
    assert!(refusal(&reader(), "item,correct\nq,1\n").contains("--column student="));
    let told = reader_with(|settings| _ = settings.columns.insert("student".into(), String::new()));
    assert_eq!(lines(&told.parse_log("uma.csv", b"item,correct\nq,1\n").unwrap()), ["uma; q; 1"]);
    assert!(matches!(
        &told.parse_responses(br#"{"item": "q", "correct": 1}"#).unwrap()[0],
        grainwise::source::Parsed::Rejected(_)
    ));
}

#[test]
fn a_score_is_judged_against_its_maximum() {
    let text = of_one("item,score,max_score", &["p,1,5", "q,7,10", "r,1,1", "s,0,0", "t,5,5"]);
    let with_mark = |mark| outcomes(&reader_with(|settings| settings.pass_mark = mark), &text);
    assert_eq!([None, Some(1.0), Some(0.7), Some(5.0)].map(with_mark), ["0011", "0011", "0111", "0101"]);
    assert_eq!(outcomes(&reader(), &of_one("item,points,points_possible", &["p,2,2", "q,1,2"])), "10");
    assert_eq!(outcomes(&reader(), &of_one("item,score", &["p,100%", "q,1%", "r,1/5", "s,5 / 5"])), "1001");
    assert_eq!(outcomes(&reader(), &of_one("item,correct,max_score", &["p,1,5"])), "1");
}

#[test]
fn a_count_of_hints_makes_an_answer_wrong() {
    assert_eq!(outcomes(&reader(), &of_one("item,correct,hint_count,hint_total", &["p,1,0,3", "q,1,2,3"])), "10");
}

#[test]
fn a_choice_is_judged_by_its_key_and_a_longer_answer_is_not() {
    let log = log(of_one("item,user_answer,correct_answer", &["p,b,B", "q,a,c", "r,,c", "s,1/2,0.5"]));
    assert_eq!((lines(&log), skips(&log)), (vec!["a; p; 1".into(), "a; q; 0".into()], vec![("no answer", 1)]));
    assert!(bad_rows(&log)[0].contains("add a `correct` column"));
}

#[test]
fn attempts_are_first_or_later_however_they_are_numbered() {
    let read = |rows: &[&str]| outcomes(&reader(), &of_one("item,attempt,correct", rows));
    assert_eq!(read(&["p,1,0", "p,2,1", "q,1,0", "r,1,1"]), "001");
    assert_eq!(read(&["p,0,0", "p,1,1", "q,0,0", "r,0,1"]), "001");
    assert_eq!(read(&["p,1,0", "q,2,1", "r,3,0", "s,4,1"]), "0101");
    assert_eq!(read(&["r,7003,0", "q,7002,1", "p,7001,0"]), "010");
    assert_eq!(read(&["p,2,1", "q,1,0"]), "0");

    let totals = of_one("item,attempt,correct", &["p,1,1", "q,3,0", "r,2,0", "s,1,1", "t,2,0"]);
    assert!(refusal(&reader(), &totals).contains("`attempt` makes 3 rows later attempts"));
    assert_eq!(outcomes(&reader_with(|settings| settings.first_attempt = Some(1)), &totals), "11");
    assert_eq!(outcomes(&reader_with(|settings| settings.later_attempts = true), &totals), "10010");
}

#[test]
fn an_order_column_orders_the_rows_unless_it_begins_again() {
    let read = |columns: &str, rows: &[&str]| outcomes(&reader(), &of_one(columns, rows));
    assert_eq!(read("order_id,item,correct", &["10,p,1", "9,q,1", "2,r,0"]), "011");
    assert_eq!(read("order,item,correct", &["1,p,1", "2,q,1", "1,r,0", "2,s,0"]), "1100");
    assert_eq!(read("order,item,correct", &["asc,p,1", "desc,q,0"]), "10");
    assert!(
        refusal(&reader(), of_one("seq,item,correct", &["2,p,1", ",q,0"]))
            .contains("`seq` is a whole number in only some")
    );
    let dated = of_one("date,order,item,correct", &["2025-01-02,1,r,1", "2025-01-01,2,q,1", "2025-01-01,1,p,1"]);
    assert_eq!(exported(log(dated)).iter().map(|row| row[1].to_owned()).collect::<String>(), "pqr");
}

#[test]
fn times_that_count_from_a_start_or_are_durations_are_refused_but_a_stray_clock_is_not() {
    let timed = |times: &[&str]| {
        times.iter().fold("student,item,correct,timestamp\n".to_owned(), |text, time| text + "a,q,1," + time + "\n")
    };
    let relative = timed(&["0", "25000", "86400000", "864000000"]);
    for text in [&relative, &timed(&["12.5", "3.25", "40"]), &timed(&["0", "200000000", "900000000", "1000000000"])] {
        let reason = refusal(&reader(), text);
        assert!(["`timestamp`", "--time-unit", "--column time="].iter().all(|part| reason.contains(part)), "{reason}");
    }
    let told = reader_with(|settings| settings.time_unit = Some(TimeUnit::Milliseconds));
    assert_eq!(clean(&told.parse_log("log", relative.as_bytes()).unwrap())[3].time, Some(Time(10 * Time::DAY)));
    assert_eq!(clean(&log(timed(&["5", "37", "1700000000", "1700000060", "1700000120"]))).len(), 5);
    assert_eq!(
        told.parse_log("log", timed(&["15,071", "15.071"]).replace("15,071", "\"15,071\"").as_bytes())
            .unwrap()
            .rejected
            .len(),
        2
    );
    assert!(bad_rows(&log(timed(&["00:01:23"])))[0].contains("--column time="));
}

#[test]
fn a_row_for_each_skill_is_one_response_wherever_the_rows_are() {
    let adjacent = of_one("item,skill,correct", &["p,x,0", "p,y,0", "p,x,1", "p,y,1", "q,x,1"]);
    assert_eq!(lines(&log(adjacent)), ["a; p; 0; skill=x; skill=y", "a; p; 1; skill=x; skill=y", "a; q; 1; skill=x"]);
    let by_skill = |items: usize| {
        let rows =
            ["x", "y"].iter().flat_map(|skill| (0..items).map(move |item| format!("a,q{item},{skill},{}\n", item % 2)));
        "student,item,skill,correct\n".to_owned() + &rows.collect::<String>()
    };
    assert_eq!(skips(&log(by_skill(30))), [("further skill of a response", 30)]);
    assert!(
        refusal(&reader(), by_skill(4))
            .contains("as lines 2 and 6 may; say whether such rows are one response with --skill-rows")
    );
    let told = |choice| outcomes(&reader_with(|settings| settings.skill_rows = Some(choice)), &by_skill(4));
    assert_eq!([SkillRows::Unite, SkillRows::Separate].map(told), ["0101", "01010101"]);

    let without_items = of_one("order_id,skill_name,correct", &["2,x,1", "2,y,1", "1,y,0"]);
    assert_eq!(lines(&log(without_items)), ["a; y; 0; skill=y", "a; x; 1; skill=x; skill=y"]);
}

#[test]
fn without_items_rows_of_one_moment_are_one_response_only_if_their_outcomes_always_agree() {
    let pairs = |second: fn(u32) -> u32| {
        let rows = (0..30).map(|n| format!("a,x,{0},{1}\na,y,{0},{2}\n", 1_700_000_000 + n, n % 2, second(n)));
        log("student,skill,time,correct\n".to_owned() + &rows.collect::<String>()).len()
    };
    assert_eq!([pairs(|n| n % 2), pairs(|n| n % 3 % 2)], [30, 60]);
}

#[test]
fn the_steps_of_a_problem_stay_apart_since_their_outcomes_differ() {
    assert_eq!(outcomes(&reader(), &of_one("item,skill,correct", &["p,x,0", "p,y,1", "q,x,1", "q,y,1"])), "0111");
}

#[test]
fn a_logs_tags_are_taken_apart_as_a_tables_are() {
    assert_eq!(
        lines(&log(of_one("item,skill,correct", &["p,x;y,1", "q,x,0"]))),
        ["a; p; 1; skill=x; skill=y", "a; q; 0; skill=x"]
    );
}

#[test]
fn a_mapped_column_may_be_a_nested_key() {
    let paths = [("student", "user.id"), ("item", "steps.0.http://x.example/name"), ("correct", "result.ok")];
    let told = reader_with(|settings| settings.columns = paths.map(|(field, path)| (field.into(), path.into())).into());
    let record = r#"{"user": {"id": 7}, "steps": [{"http://x.example/name": "q"}], "result": {"ok": true}}"#;
    assert_eq!(lines(&told.parse_log("log", record.as_bytes()).unwrap()), ["7; q; 1"]);
}
