//! Logs that have no row for each response, and the public sets that leave things unsaid.

use grainwise::Format;

use super::*;

fn named(name: &str, text: &str) -> Log {
    let log = reader().parse_log(name, text.as_bytes()).unwrap();
    assert_eq!(log.rejected, []);
    log
}

#[test]
fn a_matrix_gives_a_response_for_each_cell_and_none_for_its_totals() {
    let log = named("quiz.csv", "Quiz 3\nName,Class,p,q,Total\nivo,7b,1,0,1\n\numa,7b,,1,1\nAverage,,1,0.5,1\n");
    assert_eq!(lines(&log), ["ivo; p; 1", "ivo; q; 0", "uma; q; 1"]);
    assert_eq!(skips(&log), [("no answer", 1), ("row of no student", 1)]);
    assert_eq!(
        lines(&named("sat.csv", "p,q\n1,0\n0,0\n")),
        ["sat-1; p; 1", "sat-1; q; 0", "sat-2; p; 0", "sat-2; q; 0"]
    );
    assert_eq!(lines(&named("r.csv", ",p,q\nivo,1,0\n")), ["ivo; p; 1", "ivo; q; 0"]);
}

#[test]
fn a_matrix_of_marks_needs_their_maxima_or_a_pass_mark() {
    let marks = "student,p,q,r\nivo,2,1,0\numa,1,3,1\n";
    assert!(refusal(&reader(), marks).contains("`p` holds numbers above 1"));
    assert_eq!(outcomes(&reader_with(|settings| settings.pass_mark = Some(2.0)), marks), "100010");
    assert_eq!(outcomes(&reader(), &marks.replace("\nivo", "\nOut of,2,3,1\nivo")), "100011");
    assert!(bad_rows(&log(marks.to_owned() + "Out of,2,3,1\n")).iter().any(|row| row.contains("move this row up")));
    assert_eq!(outcomes(&reader(), "name,p,q\nMax,1,0\nivo,1,1\n"), "1011");
}

#[test]
fn a_bad_cell_costs_its_whole_row_so_that_the_row_can_be_sent_again() {
    let log = log("student,p,q\nivo,1,0\numa,1,l\nzed,0,1\n");
    assert_eq!((log.len(), log.rejected[0].student.as_deref()), (4, Some("uma")));
    assert!(bad_rows(&log)[0].starts_with("log:3: under \"q\""));
}

#[test]
fn a_log_with_unusual_names_is_no_matrix() {
    let lenient = reader_with(|settings| settings.pass_mark = Some(1.0));
    assert!(
        refusal(&lenient, "student,task_no,got_it,helped\na,1,1,0\na,2,0,0\na,3,1,1\n")
            .contains("there is no `correct`")
    );
    assert!(refusal(&lenient, "who,what,got_it\n1,1,1\n1,2,0\n2,1,1\n").contains("there is no `student`"));
    assert!(refusal(&reader(), "1,0\n2,1\n1,1\n").contains("there is no `student`"));
    assert!(refusal(&reader(), "1,0,1\n0,0,1\n").contains("--format matrix"));
    assert_eq!(outcomes(&reader_with(|settings| settings.format = Some(Format::Matrix)), "1,0,1\n0,0,1\n"), "101001");
}

#[test]
fn moodles_grades_count_each_students_first_attempt_at_full_marks() {
    let log = named("M1-Halves-grades (2).csv", &fixture_text("moodle-grades.csv"));
    assert_eq!(
        lines(&log),
        [
            "s1@school.example; M1-Halves | Q. 1; 1; 2025-03-03T09:05:00Z",
            "s1@school.example; M1-Halves | Q. 2; 0; 2025-03-03T09:05:00Z",
            "s2@school.example; M1-Halves | Q. 2; 1; 2025-03-03T14:00:00Z",
        ]
    );
    assert_eq!(skips(&log), [("later attempt", 2), ("no answer", 1), ("row of no student", 1)]);
}

#[test]
fn canvas_gives_its_questions_and_assignments_by_their_ids() {
    let quiz = named("quiz.csv", &fixture_text("canvas-analysis.csv"));
    assert_eq!(
        lines(&quiz),
        ["12; 502; 0; 2025-03-03T10:00:00Z", "11; 501; 0; 2025-03-03T09:00:00Z", "11; 502; 1; 2025-03-03T09:00:00Z"]
    );
    assert_eq!(skips(&quiz), [("later attempt", 2), ("no answer", 1)]);
    let gradebook = "Student,ID,SIS Login ID,Section,Halves (71),Thirds (72),Current Score\n,,,,Manual Posting,,\n    Points Possible,,,,5.00,2.00,(read only)\n\
                     \"One, Student\",11,s1,A,5.00,1.00,85.71\n\"Two, Student\",12,s2,A,EX,2.00,100\n";
    assert_eq!(
        lines(&named("grades.csv", gradebook)),
        ["11; Halves (71); 1", "11; Thirds (72); 0", "12; Thirds (72); 1"]
    );
}

#[test]
fn sequences_have_three_lines_for_each_student_or_four() {
    for text in [
        "3\n4,4,9\n0,1,1\n1\n9\n0\n",
        "Week 1;;\r\n3.0;;\r\n4;4;9\r\n0;1;1\r\n\r\n1;;\r\n9;;\r\n0;;",
        "3\n4,4,9,\n0,1,1,\n2\n9,-1,\n0,-1,\n",
    ] {
        let expected =
            ["train-1; 4; 0; skill=4", "train-1; 4; 1; skill=4", "train-1; 9; 1; skill=9", "train-2; 9; 0; skill=9"];
        assert_eq!(lines(&named("train.csv", text)), expected);
    }
    assert_eq!(lines(&named("pid.csv", "0,77\n51,52,53\n4,4,9\n0,1,1\n"))[2], "77; 53; 1; skill=9");
    let broken = log("3\n4,4,9\n0,1,1\n3\n4,4,9\n0,1\n1\n9\n");
    assert_eq!((broken.len(), broken.rejected.iter().map(|row| row.line).collect::<Vec<_>>()), (3, vec![4, 7]));
    assert_eq!(log("3\n4,4,9\n0,1,1\n".repeat(50_000)).len(), 150_000);
}

#[test]
fn riiid_counts_milliseconds_from_each_students_start_and_has_lectures() {
    let text = "row_id,timestamp,user_id,content_id,content_type_id,user_answer,answered_correctly,tags\n\
                0,0,115,5,0,3,1,131 93\n1,56943,115,5,1,-1,-1,\n2,864000000,115,7,0,2,0,93\n";
    assert_eq!(
        lines(&named("train.csv", text)),
        ["115; 5; 1; 1970-01-01T00:00:00Z; skill=131; skill=93", "115; 7; 0; 1970-01-11T00:00:00Z; skill=93"]
    );
}

#[test]
fn ednet_has_a_file_for_each_student_and_its_answers_in_a_key() {
    let text = "timestamp,solving_id,question_id,user_answer,elapsed_time\n1565096190868,1,q1,b,38000\n1565096221062,2,q2,c,24000\n";
    assert!(refusal(&reader(), text).contains("--answer-key"));
    let folder = support::Folder::new();
    let key = folder.write("questions.csv", "question_id,correct_answer,tags\nq1,b,1;2\nq2,a,2\n");
    let told = reader_with(|settings| settings.answer_key = Some(key));
    let log = told.parse_log("KT1/u7.csv", text.as_bytes()).unwrap();
    assert_eq!(lines(&log), ["u7; q1; 1; 2019-08-06T12:56:30.868Z", "u7; q2; 0; 2019-08-06T12:57:01.062Z"]);
    assert!(refusal(&told, "timestamp,action_type,item_id,user_answer\n1565096190868,respond,q1,b\n").contains("KT1"));
}
