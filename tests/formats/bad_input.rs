//! A bad row is named with its cause and remedy, and costs no other row.

use super::*;

#[test]
fn a_bad_row_is_named_by_file_and_line_and_kept_whole() {
    let log = log("Title\r\n\r\nstudent,item,correct\r\na,\"two\r\nlines\",1\r\n\r\nb,q,maybe\r\nc,q,0\r\n");
    assert_eq!(
        bad_rows(&log),
        [
            "log:7: `correct` is \"maybe\", not 0 or 1; write 1 for a right answer and 0 for a wrong one, or if it means no answer, name it in --no-answer"
        ]
    );
    assert_eq!((log.rejected[0].row.as_str(), log.len()), ("b,q,maybe", 2));
}

#[test]
fn each_kind_of_bad_row_gives_its_cause() {
    for (row, cause) in [
        (",q,1", "`student` is empty"),
        ("a,,1", "`item` is empty"),
        ("a,q,0.5", "--pass-mark"),
        ("a,q", "2 of the header's 3 cells"),
        ("a,q,r,1", "4 cells and the header 3"),
        ("a,q\0r,1", "NUL"),
        ("a,\"q,1", "a quote opens here"),
        ("a,q,\x1b[2J", "\"\\u{1b}[2J\""),
    ] {
        let log = log(format!("student,item,correct\ng,q,1\n{row}\nh,q,0\n"));
        assert_eq!(lines(&log), ["g; q; 1", "h; q; 0"], "{row}");
        assert!(log.rejected[0].line == 3 && log.rejected[0].reason.contains(cause), "{:?}", log.rejected);
    }
}

#[test]
fn two_stray_quotes_do_not_swallow_the_rows_between_them() {
    let log = log("student,item,correct\na,\"q,1\nb,q,1\nc,\"q,1\nd,q,0\n");
    assert_eq!((lines(&log), log.rejected.len()), (vec!["b; q; 1".into(), "d; q; 0".into()], 2));
}

#[test]
fn a_pass_mark_decides_partial_credit() {
    let told = reader_with(|settings| settings.pass_mark = Some(60.0));
    let log = told.parse_log("log", b"student,item,score\na,q,60\na,q,59.5\na,q,1\n").unwrap();
    assert_eq!(lines(&log), ["a; q; 1", "a; q; 0", "a; q; 0"]);
}

#[test]
fn a_broken_json_line_costs_only_itself() {
    let good = r#"{"student":7,"item":"q","correct":1}"#;
    let log =
        log(format!("oops\n{good}\n{{\"student\":\n{good}\n{{\"student\":{{}},\"item\":1,\"correct\":1}}\n{{}}\n"));
    assert_eq!(lines(&log), ["7; q; 1", "7; q; 1"]);
    assert_eq!(log.rejected.iter().map(|row| row.line).collect::<Vec<_>>(), [1, 3, 5, 6]);
}

#[test]
fn a_fault_inside_one_element_of_an_array_costs_only_that_element() {
    let text = "[\n{\"student\": oops},\n{\"student\": \"}\", \"item\": \"q\", \"correct\": 1}]";
    assert_eq!((lines(&log(text)), log(text).rejected[0].line), (vec!["}; q; 1".into()], 2));
    assert!(reader().parse_responses(text.as_bytes()).is_err());
}

#[test]
fn a_file_that_cannot_be_read_at_all_says_why() {
    for (content, message) in [
        (
            &b"Report\npupil,item,correct\na,q,1\n"[..],
            "log:2: there is no `student` among \"pupil\", \"item\", \"correct\"; add it, or say which holds it with --column student=NAME",
        ),
        (b"student,item,correct,Correct\n", "log:1: \"correct\" is there twice"),
        (b"s\0t\0u\0d\0e\0n\0t\0\n\0", "log:1: there is no `correct` among"),
        (b"PK\x03\x04", "log: the workbook cannot be read"),
        (b"PAR1 and no more", "log: the Parquet file cannot be read"),
        (b"\xd0\xcf\x11\xe0", "log: this is an old or an encrypted workbook"),
        (b"[\n{\"student\": \"a\",\n oops {}]", "log:3: this is not valid JSON"),
        (b"[{}", "log:1: the JSON array does not end"),
    ] {
        let found = refusal(&reader(), content);
        assert!(found.starts_with(message), "{found}");
    }
    assert!(reader().read_log(&fixture("absent.csv")).unwrap_err().is_bad_input());
}

#[test]
fn an_empty_log_has_no_responses_and_no_fault() {
    ["", "\n", "student,item,correct", "[]"].iter().for_each(|text| assert_eq!(clean(&log(text)), []));
}

#[test]
fn settings_that_cannot_work_are_refused() {
    for setting in [
        "time_zone = 'Mars'",
        "encoding = 'morse'",
        "columns = { pupil = 'a' }",
        "quiet_seconds = -1",
        "pass_mark = nan",
    ] {
        assert!(toml::from_str::<InputSettings>(setting).unwrap().check().is_err(), "{setting}");
    }
}

#[test]
fn the_errors_shown_cover_every_kind_of_problem() {
    let many: String = (0..50).map(|n| format!("a,q,maybe{n},\n")).collect();
    let log = log(format!("student,item,correct,time\n{many},q,1,\na,q,1,soon\n"));
    let shown = grainwise::Error::BadRows(log.rejected).to_string();
    for part in ["log:2: `correct`", "log:52: `student` is empty", "log:53: `time` is", "and 32 more bad rows"] {
        assert!(shown.contains(part), "{shown}");
    }
}
