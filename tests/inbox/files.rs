//! One thing at a time that happens to a watched file.

use std::{fs, path::Path};

use super::*;

const HEADER: &str = "student,item,correct\n";

#[test]
fn a_torn_line_waits_for_its_end() {
    let site = Site::new(PATIENT);
    let daemon = site.start();
    site.append("inbox/a.csv", "student,correct,item\na,1,q1\nb,0,q");
    site.wait_for(1);
    site.append("inbox/a.csv", "2\n");
    site.wait_for(2);
    assert_eq!(site.history(), ["a,q1,,1", "b,q2,,0"]);
    daemon.wait_for_log("comma-separated responses");
}

#[test]
fn a_last_line_is_taken_after_the_quiet_period_and_taken_back_if_it_grows() {
    for (header, end) in
        [("student,correct,item", ""), ("time,student,correct,item", "1700000000,"), ("id,student,correct,item", "r,")]
    {
        let site = Site::new(0.1);
        site.append("inbox/a.csv", format!("{header}\n{end}a,1,q1\n{end}b,0,q"));
        let daemon = site.start();
        site.wait_for(2);
        daemon.kill();
        site.append("inbox/a.csv", format!("2\n{end}c,1,q3"));
        let _daemon = site.start();
        let items = || site.history().iter().map(|row| row[..4].to_owned()).collect::<Vec<_>>();
        eventually("the mended line", || items() == ["a,q1", "b,q2", "c,q3"]);
        site.append("inbox/a.csv", format!("\n{end}d,1,q4\n"));
        eventually("the next line", || items() == ["a,q1", "b,q2", "c,q3", "d,q4"]);
        assert_eq!(site.rejected(), []);
    }
}

#[test]
fn a_bad_row_is_kept_once_and_stops_no_other() {
    let site = Site::new(PATIENT);
    let daemon = site.start();
    site.append("inbox/a.csv", format!("{HEADER}a,q1,1\nb,q1,maybe\nc,q1,0\n"));
    site.wait_for(2);
    drain(daemon);
    site.rename("inbox/a.csv", "inbox/b.csv");
    let daemon = site.start();
    site.append("inbox/b.csv", ",q1,1\nd,q1,0\n");
    drain(daemon);
    assert_eq!((site.responses(), site.rejected_lines()), (3, vec![3, 5]));
    assert_eq!(site.rejected()[0].2, "b,q1,maybe");
}

#[test]
fn a_conflicting_id_is_kept_as_a_bad_row() {
    let site = Site::new(PATIENT);
    site.append("inbox/a.csv", "student,item,correct,id\na,q1,1,r1\na,q1,0,r1\n");
    drain(site.start());
    drain(site.start());
    assert_eq!((site.responses(), site.rejected_lines()), (1, vec![3]));
}

#[test]
fn a_quoted_line_break_waits_for_its_row_but_a_stray_quote_only_for_a_while() {
    let site = Site::new(PATIENT);
    let _daemon = site.start();
    site.append("inbox/a.csv", "student,item,correct,note\na,q1,1,\nb,q1,1,\"one\n");
    site.wait_for(1);
    site.append("inbox/a.csv", "two\"\n");
    site.wait_for(2);
    assert_eq!(site.rejected(), []);

    let site = Site::new(0.3);
    let _daemon = site.start();
    site.append("inbox/a.csv", format!("{HEADER}a,\"q1,1\n"));
    let mut rows = 0;
    eventually("the rows after the quote, in a file that is never quiet", || {
        site.append("inbox/a.csv", "b,q1,1\n");
        rows += 1;
        site.responses() > 0
    });
    site.wait_for(rows);
    assert_eq!(site.rejected_lines(), [2]);
}

#[test]
fn a_refused_file_is_read_once_it_or_the_settings_are_mended() {
    let site = Site::new(0.1);
    let daemon = site.start();
    site.append("inbox/dates.csv", "student,item,correct,time\na,q1,1,03/04/2025 10:00\n");
    site.append("inbox/names.csv", "pupil,item,correct\nb,q1,1\n");
    eventually("both refusals", || site.rejected().len() == 2);
    assert!(site.read("state/rejected.jsonl").contains("--date-order"));
    site.append("inbox/dates.csv", "a,q2,1,13/04/2025 10:00\n");
    site.wait_for(2);
    drain(daemon);
    site.append("settings.toml", "columns = { student = 'pupil' }\n");
    drain(site.start());
    assert_eq!(site.history(), ["a,q1,2025-04-03T10:00:00Z,1", "a,q2,2025-04-13T10:00:00Z,1", "b,q1,,1"]);
}

#[test]
fn json_and_compressed_files_wait_until_they_are_whole() {
    let array = br#"[{"student": "a", "item": "q1", "correct": 1}, {"student": "b", "item": "q1", "correct": 0}]"#;
    let packed = zstd::encode_all(format!("{HEADER}c,q1,1\nd,q1,1").as_bytes(), 1).unwrap();
    let site = Site::new(PATIENT);
    site.append("inbox/a.json", &array[..50]);
    site.append("inbox/b.csv.zst", &packed[..packed.len() - 3]);
    drain(site.start());
    assert_eq!(site.responses(), 0);
    let _daemon = site.start();
    site.append("inbox/a.json", &array[50..]);
    site.append("inbox/b.csv.zst", &packed[packed.len() - 3..]);
    site.wait_for(4);
    assert_eq!(site.rejected(), []);
}

#[test]
fn every_format_gives_the_same_in_the_inbox_as_in_a_replay() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/formats");
    for name in [
        "datashop-transactions.txt",
        "datashop-steps.txt",
        "kdd.txt",
        "assistments-2009.csv",
        "xapi-moodle.json",
        "xapi-openedx.jsonl",
    ] {
        let site = Site::new(1.0);
        let _daemon = site.daemon("--config settings.toml --state state --watch inbox");
        fs::copy(fixtures.join(name), site.path("inbox/log")).unwrap();
        site.ok("replay inbox/log --state clean");
        let expected = site.exports("clean");
        eventually(name, || site.exports("state") == expected);
    }
}

#[test]
fn hidden_and_unfinished_names_wait_for_their_renaming() {
    let site = Site::new(PATIENT);
    for (name, student) in [(".a.csv", "a"), ("b.csv.tmp", "b"), ("c.csv.part", "c"), (".hidden/d.csv", "d")] {
        site.write(&format!("inbox/{name}"), format!("{HEADER}{student},q1,1\n"));
    }
    let daemon = site.start();
    site.rename("inbox/c.csv.part", "inbox/c.csv");
    drain(daemon);
    assert_eq!(site.history(), ["c,q1,,1"]);
}

#[test]
fn files_that_raise_no_event_are_found_too() {
    let site = Site::new(PATIENT);
    let _daemon = site.start();
    site.write("elsewhere/deep/a.csv", format!("{HEADER}a,q1,1\n"));
    site.rename("elsewhere", "inbox/moved");
    site.wait_for(1);
    std::os::unix::fs::symlink(site.write("target.csv", format!("{HEADER}b,q1,1\n")), site.path("inbox/link.csv"))
        .unwrap();
    site.wait_for(2);
    site.append("target.csv", "c,q1,1\n");
    site.wait_for(3);
    fs::remove_dir_all(site.path("inbox")).unwrap();
    site.write("inbox/d.csv", format!("{HEADER}d,q1,1\n"));
    site.wait_for(4);
}

#[test]
fn a_large_file_rewritten_with_a_late_row_gives_only_that_row() {
    let rows: Vec<String> = (0..20_000).map(|row| format!("s{},q1,1,{}\n", row % 7, 1_700_000_000 + row)).collect();
    let site = Site::new(PATIENT);
    let _daemon = site.start();
    site.write("inbox/a.csv", format!("student,item,correct,time\n{}", rows.concat()));
    site.wait_for(20_000);
    site.write(
        "next",
        format!("student,item,correct,time\n{}late,q1,0,1700000000\n{}", rows[..9000].concat(), rows[9000..].concat()),
    );
    site.rename("next", "inbox/a.csv");
    site.wait_for(20_001);
}

#[test]
fn what_may_be_a_regraded_copy_or_another_day_is_refused_until_the_settings_say_which() {
    let rows: String = (0..500).map(|row| format!("s{row},q1,1\n")).collect();
    let site = Site::new(0.1);
    let daemon = site.start();
    site.write("inbox/a.csv", format!("{HEADER}{rows}"));
    site.wait_for(500);
    site.write("inbox/b.csv", format!("{HEADER}{}", rows.replace("s400,q1,1", "s400,q1,0")));
    eventually("the refusal", || site.rejected().len() == 1);
    assert!(site.rejected()[0].1.contains("--if-ambiguous") && site.responses() == 500);
    drain(daemon);
    site.append("settings.toml", "if_ambiguous = 'new'\n");
    drain(site.start());
    assert_eq!(site.responses(), 1000);
}

#[test]
fn an_overlapping_export_does_not_bring_an_erased_student_back() {
    let site = Site::new(PATIENT);
    let _daemon = site.start();
    let export = "student,item,correct,time\nleaver,q1,1,1700000000\nb,q1,1,1700000001\n";
    site.write("inbox/a.csv", export);
    site.wait_for(2);
    site.ok("erase leaver --state state");
    site.write("inbox/b.csv", format!("{export}b,q2,1,1700000002\n"));
    eventually("the new row", || site.history().iter().any(|row| row.starts_with("b,q2")));
    assert_eq!(site.history().len(), 2);
    assert_eq!(site.read("inbox/a.csv"), export);
}

#[test]
fn a_row_whose_writer_paused_inside_a_quoted_cell_is_read_whole_once_it_ends() {
    let site = Site::new(0.01);
    let _daemon = site.start();
    site.append("inbox/log.csv", "student,item,correct,note\ns1,q0,1,\n");
    site.wait_for(1);
    site.append("inbox/log.csv", "s1,q1,0,\"first line\n");
    eventually("the open quote to be given up", || site.rejected_lines() == [3]);
    site.append("inbox/log.csv", "second line\"\ns1,q2,1,\n");
    site.wait_for(3);
    assert_eq!(site.history(), ["s1,q0,,1", "s1,q1,,0", "s1,q2,,1"]);
}

#[test]
fn an_erasure_takes_a_students_bad_rows_in_every_spelling_and_nobody_elses() {
    let site = Site::new(0.05);
    let _daemon = site.start();
    let statement = |time: &str| {
        let actor = r#"{"account": {"homePage": "https://lms.example", "name": "s.7"}}"#;
        format!(
            r#"{{"actor": {actor}, "verb": {{"id": "http://adlnet.gov/expapi/verbs/answered"}}, "object": {{"id": "q1"}}, "result": {{"success": true}}, "timestamp": "{time}"}}"#
        ) + "\n"
    };
    site.write("inbox/a.jsonl", statement("2025-01-01T10:00:00Z") + &statement("yesterday"));
    site.write(
        "inbox/b.csv",
        "student,item,correct\ne\u{301}1,q1,1\ne\u{301}1,q1,x\ne\u{301}1,q1,1,1\n1,q1,1\n1,q1,x\n20,1,x\n",
    );
    site.write("inbox/c.jsonl", "{\"student\": \"\\u00e91\", \"item\": \"q1\", \"correct\": 0.5}\n");
    site.write("inbox/d.csv", "\u{e9}1,q2,0\n");
    eventually("every bad row", || site.rejected().len() == 7);
    site.wait_for(3);
    site.write("everybody.csv", site.ok("export students --state state"));
    site.ok("erase --students everybody.csv --state state");
    site.write("inbox/1.csv", "student,item,correct\n1,q2,x\n21,q2,x\n");
    eventually("the later bad row", || site.read("state/rejected.jsonl").contains("21,q2"));
    assert_eq!(site.rejected().into_iter().map(|row| row.2).collect::<Vec<_>>(), ["20,1,x", "21,q2,x"]);
}

#[test]
fn a_torn_row_that_looked_like_a_known_response_takes_nothing_back_when_it_grows() {
    let site = Site::new(0.01);
    let _daemon = site.start();
    site.write("inbox/a.csv", "student,item,correct,id\ns1,q1,1,a1\n");
    site.wait_for(1);
    site.write("inbox/b.csv", "student,item,correct,id\ns1,q2,1,b\ns1,q1,1,a1");
    site.wait_for(2);
    // Once this is in, the line before it has been quiet for as long.
    site.write("inbox/c.csv", "student,item,correct,id\ns1,q2,1,c");
    site.wait_for(3);
    site.append("inbox/b.csv", "2\n");
    site.wait_for(4);
}

#[test]
fn an_erasure_also_removes_the_beginning_of_the_name_that_a_torn_row_left() {
    let site = Site::new(0.01);
    let _daemon = site.start();
    site.write("inbox/a.csv", "item,correct,student\nq1,1,pupil-1\nq2,1,pupil-12");
    site.wait_for(2);
    site.append("inbox/a.csv", "3\nq3,1,pupil-1\n");
    site.wait_for(3);
    assert_eq!(site.json("erase pupil-123 --state state")["erased"], 1);
    assert_eq!(support::files_holding(&site.path("state"), "pupil-12"), [] as [std::path::PathBuf; 0]);
    site.write("inbox/b.csv", "item,correct,student\nq4,0,pupil-12\n");
    site.wait_for(3);
}

#[test]
fn a_row_mended_in_place_adds_only_itself_and_the_file_goes_on() {
    let site = Site::new(PATIENT);
    let _daemon = site.start();
    for (student, rows, bad) in [("a", 3, 0), ("b", 1000, 5), ("c", 1000, 500)] {
        let row = |n| format!("{student}{},q{},{}\n", n % 30, n % 7, if n == bad { "maybe" } else { "1" });
        let (name, before) = (format!("inbox/{student}.csv"), site.responses());
        site.write(&name, HEADER.to_owned() + &(0..rows).map(row).collect::<String>());
        site.wait_for(before + rows - 1);
        site.write("mended", site.read(&name).replace("maybe", "1"));
        site.rename("mended", &name);
        site.wait_for(before + rows);
        site.append(&name, format!("{student}0,q0,1\n{student}0,q0,1\n"));
        site.wait_for(before + rows + 2);
    }
    assert_eq!(site.rejected().len(), 3);
}

#[test]
fn a_tailed_file_tells_its_own_repeats_from_those_of_live_responses_across_restarts_and_rebuilds() {
    let site = Site::new(PATIENT);
    let start = || site.daemon("--config settings.toml --state state --watch inbox --listen 0");
    let post = |daemon: &Running, hour| {
        let body = format!(r#"{{"student": "a", "item": "q1", "correct": 1, "time": "2025-03-01T{hour}:00:00Z"}}"#);
        assert_eq!(daemon.ok("POST /v1/responses", body)["results"][0]["status"], "applied");
    };
    let mut marks = 0;
    // The other student's row shows that the one before it has been read.
    let mut append = |expected: u64| {
        marks += 1;
        site.append("inbox/a.csv", format!("a,q1,2025-03-01,1\nb,q{marks},2025-03-01,1\n"));
        eventually("the rows", || site.history().iter().any(|row| row.starts_with(&format!("b,q{marks}"))));
        assert_eq!(site.responses() - marks, expected);
    };
    site.append("inbox/a.csv", "student,item,date,correct\n");
    let daemon = start();
    [12, 11, 10].into_iter().for_each(|hour| post(&daemon, hour));
    append(3);
    append(3);
    site.ok("rebuild --state state");
    append(3);
    append(4);
    drain(daemon);
    let _daemon = start();
    append(5);
}

#[test]
fn files_that_are_gone_leave_nothing_that_grows() {
    let site = Site::new(PATIENT);
    let daemon = site.start();
    let mut sizes = Vec::new();
    for round in 0..4 {
        for number in 0..600 {
            site.write(&format!("next/{number}.csv"), "student,item,correct,id\na,q1,1,same\n");
        }
        site.write("next/last.csv", format!("{HEADER}s{round},q1,1\n"));
        site.rename("next", &format!("inbox/{round}"));
        site.wait_for(2 + round);
        site.ok("rebuild --state state");
        sizes.push(site.json("status --state state")["journal_bytes"].as_u64().unwrap());
        site.rename(&format!("inbox/{round}"), &format!("gone{round}"));
    }
    drain(daemon);
    assert!(sizes[3] < sizes[0] * 5 / 2, "{sizes:?}");
}

#[test]
fn a_file_that_grows_line_by_line_is_read_as_it_would_be_whole() {
    for (header, rows, responses) in [
        ("attempt", ["q0,1,1", "q1,1,2", "q2,0,3", "q3,1,4"], 4),
        ("attempt", ["q0,0,0", "q0,1,1", "q1,0,0", "q1,1,1"], 2),
        ("time,skill", ["x,1,1700000000,a1", "x,1,1700000000,a2", "y,0,1700000060,a1", "y,0,1700000060,a2"], 2),
    ] {
        let site = Site::new(PATIENT);
        site.append("inbox/log.csv", format!("student,item,correct,{header}\n"));
        let daemon = site.start();
        for (row, marks) in rows.iter().zip(1..) {
            site.append("inbox/log.csv", format!("s,{row}\n"));
            // Files are read in order of name, so this one shows that the line has been.
            site.write(&format!("inbox/mark{marks}.csv"), format!("student,item,correct\nmark{marks},q0,1\n"));
            eventually("the mark", || site.history().iter().any(|row| row.starts_with(&format!("mark{marks}"))));
        }
        drain(daemon);
        assert_eq!(site.responses(), responses + 4, "{rows:?}");
    }
}
