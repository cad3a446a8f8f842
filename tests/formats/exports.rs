//! Other systems' exports, each with the traps of its format.

use grainwise::{Format, InputSettings, Time, source::Reader};

use super::*;

fn read(name: &str) -> Log {
    let log = reader().read_log(&fixture(name)).unwrap();
    assert_eq!(log.rejected, []);
    log
}

#[test]
fn a_datashop_response_is_the_earliest_transaction_of_a_viewing() {
    let log = read("datashop-transactions.txt");
    assert_eq!(
        lines(&log),
        [
            "s001; Unit 1, Section 1a | p1 | area; 0; 2024-03-05T15:00:00Z; #t1; Coarse=geometry; Fine=multiply; Fine=square",
            "s001; Unit 1, Section 1a | p1 | side; 0; 2024-03-05T15:01:00Z; #t3; Coarse=geometry; Fine=square",
            "s001; Unit 1, Section 1a | p1 | area; 1; 2024-07-05T14:00:00Z; #t6; Coarse=geometry; Fine=multiply; Fine=square",
            "s002; Unit 1, Section 1a | p2 | guess; 1; 2024-07-05T11:05:00Z; #t8",
        ]
    );
    let expected =
        [("later attempt", 2), ("neither right nor wrong", 1), ("no step", 1), ("performed by the tutor", 1)];
    assert_eq!(skips(&log), expected);
    assert!(log.recognised.starts_with("tab-separated DataShop transactions, using"), "{}", log.recognised);
}

#[test]
fn a_student_step_counts_once_whatever_its_samples_and_skills() {
    let log = read("datashop-steps.txt");
    assert_eq!(
        lines(&log),
        [
            "s001; Unit 1, Section 1a | p1 | area; 1; 2024-07-05T10:00:00Z; Coarse=geometry; Fine=multiply; Fine=square",
            "s001; Unit 1, Section 1a | p1 | area; 0; 2024-03-05T10:00:00Z; Coarse=geometry; Fine=multiply; Fine=square",
            "s001; Unit 1, Section 1a | p1 | side; 0; 2024-03-05T10:01:00Z; Coarse=geometry",
        ]
    );
    let expected =
        [("further skill of a response", 1), ("neither right nor wrong", 1), ("repeated for another sample", 1)];
    assert_eq!(skips(&log), expected);
}

#[test]
fn levels_choose_among_kc_models() {
    let reader = Reader::new(&InputSettings::default(), &["coarse".into()], Time::now());
    let log = reader.read_log(&fixture("datashop-steps.txt")).unwrap();
    assert!(lines(&log)[0].ends_with("10:00:00Z; Coarse=geometry"));
}

#[test]
fn a_kdd_hierarchy_gives_two_levels_and_test_rows_are_skipped() {
    let log = read("kdd.txt");
    assert_eq!(
        lines(&log),
        [
            "s001; Unit A, Section A-3 | EQ1 | 2x = 6; 1; 2005-09-09T12:24:49Z; Default=Divide, both sides; \
             Default=Simplify; section=Unit A, Section A-3; unit=Unit A",
            "s001; Unit A, Section A-4 | EQ1 | 2x = 6; 0; 2005-09-12T08:00:00Z; section=Unit A, Section A-4; unit=Unit A",
        ]
    );
    assert_eq!(skips(&log), [("no outcome", 1)]);
}

#[test]
fn tab_separated_exports_read_the_same_after_a_spreadsheet_has_quoted_them() {
    for name in ["kdd.txt", "datashop-steps.txt", "datashop-transactions.txt"] {
        for separator in *b",\t;" {
            let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
            fixture_text(name).lines().for_each(|line| writer.write_record(line.split('\t')).unwrap());
            assert_eq!(clean(&log(writer.into_inner().unwrap())), clean(&read(name)), "{name}");
        }
    }
}

#[test]
fn a_datashop_export_of_a_single_day_needs_no_date_order() {
    let one_day = fixture_text("kdd.txt").replace("2005-09-09", "2/1/1996").replace("2005-09-12", "2/1/1996");
    assert_eq!(clean(&log(&one_day))[0].time, Some(at("1996-02-01T12:24:49Z")));
    assert!(log(&one_day).recognised.ends_with("read with the month first"));
    assert!(refusal(&reader(), one_day.replace("2/1/1996 08", "3/1/1996 08")).contains("--date-order"));
}

#[test]
fn assistments_rows_are_ordered_united_by_order_id_and_read_as_latin_1() {
    let log = read("assistments-2009.csv");
    assert_eq!(
        lines_with_originals(&log),
        [
            "64; 51; 0; #999; skill=10; skill=13",
            "64; 52; 1; #1000; skill=10; under 51",
            "65; 53; 1; #1002; skill=10; skill=13",
            "65; 54; 1; #1003",
            "65; 54; 1; #1003",
            "é1; 54; 0; #1004",
            "è1; 54; 1; #1005",
        ]
    );
    assert_eq!(skips(&log), [("further skill of a response", 1)]);
}

#[test]
fn later_assistments_releases_count_partial_credit_as_wrong() {
    assert_eq!(
        lines_with_originals(&read("assistments-2012.csv")),
        ["64; 51; 1; 2012-09-28T15:11:27Z; #11; skill=13", "64; 52; 0; 2012-09-28T15:12:00Z; #12; skill=13; under 51"]
    );
    assert_eq!(lines(&read("assistments-2015.csv")), ["64; 7014; 0; #9; skill=7014", "64; 7014; 1; #21; skill=7014"]);
}

#[test]
fn a_moodle_quiz_counts_its_graded_answers_and_not_its_completion() {
    let log = read("xapi-moodle.json");
    assert_eq!(
        lines(&log),
        [
            "https://school.example|s001; https://school.example/question/1; 1",
            "mailto:s002@school.example; https://school.example/question/3; 0",
        ]
    );
    assert_eq!(skips(&log), [("no outcome", 1), ("not an answer", 1)]);
    let from_a_record_store = format!(r#"{{"statements": {}, "more": ""}}"#, fixture_text("xapi-moodle.json"));
    assert_eq!(lines(&super::log(from_a_record_store)), lines(&log));
}

#[test]
fn an_open_edx_problem_in_parts_counts_its_parts() {
    let log = read("xapi-openedx.jsonl");
    let found: Vec<_> = log.responses().map(|response| (response.correct, response.time.unwrap())).collect();
    let submitted = at("2024-05-01T06:00:00.25Z");
    assert_eq!(found, [(true, submitted), (false, submitted), (true, at("2024-05-02"))]);
    assert_eq!(skips(&log), [("not an answer", 1), ("problem whose parts have their own statements", 1)]);
    let engine = grainwise::Engine::in_memory(&Default::default()).unwrap();
    engine.observe(&grainwise::Response::new("s", "q", true).with_id("00000000-0000-4000-8000-000000000004")).unwrap();
    engine.replay(vec![log], Default::default()).unwrap();
    assert!(engine.responses("s").unwrap()[0].voided);
}

#[test]
fn the_format_setting_overrides_recognition() {
    let as_csv = reader_with(|settings| settings.format = Some(Format::Csv));
    let log = as_csv.read_log(&fixture("assistments-2012.csv")).unwrap();
    assert!(bad_rows(&log)[0].contains("--pass-mark"));
    let as_kdd = reader_with(|settings| settings.format = Some("KDD".parse().unwrap()));
    assert!(refusal(&as_kdd, fixture_text("responses.csv")).contains("no `Problem Name` column"));
}

#[test]
fn one_response_in_far_apart_rows_has_both_skills() {
    let by_id = log("student,item,skill,correct,id\na,q,x,1,r1\nb,q,x,0,r2\na,q,y,1,r1\na,q,z,0,r1\n");
    assert_eq!(lines(&by_id), ["a; q; 1; #r1; skill=x; skill=y", "b; q; 0; #r2; skill=x", "a; q; 0; #r1; skill=z"]);
    let by_time = log("student,item,skill,correct,time\na,q,x,1,1700000000\na,q,y,1,1700000000\n");
    assert_eq!(lines(&by_time), ["a; q; 1; 2023-11-14T22:13:20Z; skill=x; skill=y"]);
}

#[test]
fn only_the_products_own_export_is_unguarded_and_taken_letter_for_letter() {
    let export = "student,item,time,correct,id,scaffold_of,applied_order,tag:unit\n\
                  '=s, q ,,1,NA,'-o,2,'@a~~NA\n''t,q,,0,,,1,\n";
    assert_eq!(lines_with_originals(&log(export)), ["'t; q; 0", "=s;  q ; 1; #NA; unit=@a; unit=NA; under -o"]);
    assert_eq!(lines(&log("student,item,correct\n'=s, q ,1\n")), ["'=s; q; 1"]);
}

#[test]
fn datashop_tells_viewings_by_their_start_and_later_attempts_by_their_number() {
    let header = "Anon Student Id\tTime\tProblem Name\tProblem Start Time\tStep Name\tAttempt At Step\tOutcome\n";
    let row = |day: u8, attempt: u8, outcome: &str| {
        format!("s\t2025-01-0{day} 10:00:0{attempt}\tp\t2025-01-0{day} 10:00\tx\t{attempt}\t{outcome}\n")
    };
    let text =
        [header.into(), row(1, 2, "CORRECT"), row(2, 1, "INCORRECT"), row(2, 2, "CORRECT"), row(3, 1, "CORRECT")]
            .concat();
    assert_eq!(outcomes(&reader(), &text), "01");
}

#[test]
fn datashops_spellings_of_time_and_zone_are_read() {
    for (time, zone, expected) in [
        ("2001-07-04 12:08:39:110", "EST", "2001-07-04T17:08:39.11Z"),
        ("07/24/01 12:08:56:022", "GMT-0400", "2001-07-24T16:08:56.022Z"),
        ("2001-07-04 12:08:56", "Eastern Standard Time", "2001-07-04T16:08:56Z"),
        ("2001-07-04 12:08:56", "CEST", "2001-07-04T10:08:56Z"),
    ] {
        let text = format!(
            "Anon Student Id\tTime\tTime Zone\tProblem Name\tStep Name\tOutcome\ns\t{time}\t{zone}\tp\tx\tCORRECT\n"
        );
        assert_eq!(clean(&log(text))[0].time, Some(at(expected)));
    }
}

#[test]
fn assistments_lists_skills_in_its_combined_file_and_its_essays_are_no_responses() {
    let log = log(
        "order_id,user_id,problem_id,correct,answer_type,list_skill_ids\n1,7,50,0,algebra,10;11\n2,7,51,1,open_response,10\n",
    );
    assert_eq!(lines(&log), ["7; 50; 0; #1; skill=10; skill=11"]);
    assert_eq!(skips(&log), [("open response, which is always marked right", 1)]);
}
