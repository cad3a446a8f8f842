//! The same responses, saved in other ways.

use std::{fs, io::Write};

use grainwise::source::expand;

use super::*;

#[track_caller]
fn assert_as_clean(bytes: impl AsRef<[u8]>) {
    assert_eq!(clean(&log(bytes)), clean(&log(fixture_text("responses.csv"))));
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

/// The fixture with another separator; its one quoted comma stays.
fn separated_by(separator: &str) -> String {
    fixture_text("responses.csv").replace(", ", "\0").replace(',', separator).replace('\0', ", ")
}

#[test]
fn the_clean_file_keeps_ids_as_text() {
    let log = log(fixture_text("responses.csv"));
    assert_eq!(lines(&log)[1..3], ["007; q1; 0; 2025-01-31T09:31:10Z; #r2", "7; q2; 1; 2025-02-03T14:00:05Z; #r3"]);
    assert_eq!(log.recognised, "comma-separated responses, using student, item, time, correct, id");
}

#[test]
fn separators_padding_and_line_ends_do_not_matter() {
    for separator in [";", "\t", "|", ", ", "; "] {
        assert_as_clean(separated_by(separator));
    }
    for name in ["responses.csv", "responses.jsonl"] {
        let text = fixture_text(name);
        ["\r\n", "\r", "\n\n", "  \n \n"].iter().for_each(|end| assert_as_clean(text.replace('\n', end)));
        assert_as_clean(text.trim_end());
    }
}

#[test]
fn titles_blank_rows_and_repeated_headers_are_passed_over() {
    let text = fixture_text("responses.csv");
    assert_as_clean(format!("sep=,\n\"Class 7\" report,,,,\n# exported, today\n,,,,\n{text},,,,\n"));
    assert_as_clean(each_line(&text, |line| format!("{line},")));
    assert_as_clean(text.replace("r3\n", "r3\n\u{feff}student,item,time,correct,id\n"));
}

#[test]
fn usual_column_names_and_outcomes_just_work() {
    let text = fixture_text("responses.csv");
    let renamed = text.replace("student,item,time,correct,id", "User ID,problem_id,TIMESTAMP,isCorrect,Event-Id");
    assert_as_clean(&renamed);
    assert!(log(&renamed).recognised.contains("User ID as student"));
    for (right, wrong) in
        [("TRUE", "False"), ("1.0", "0.00"), ("Yes", "no"), ("Correct", "INCORRECT"), ("\"1,0\"", "\"0,0\"")]
    {
        assert_as_clean(text.replace("Z,1,", &format!("Z,{right},")).replace("Z,0,", &format!("Z,{wrong},")));
    }
}

#[test]
fn other_columns_can_be_mapped_or_left_out() {
    let text = "pupil,student,item,correct,id\ns1,yes,q,1,9\n";
    let mapped = reader_with(|settings| {
        settings.columns = [("student".into(), "Pupil".into()), ("id".into(), "".into())].into()
    });
    assert_eq!(lines(&mapped.parse_log("log", text.as_bytes()).unwrap()), ["s1; q; 1"]);
    let mistyped = reader_with(|settings| settings.columns = [("time".into(), "wen".into())].into());
    assert!(refusal(&mistyped, text).starts_with("log:1: there is no `wen` among"));
}

#[test]
fn the_item_defaults_to_the_skill_and_levels_name_tag_columns() {
    assert_eq!(lines(&log("student,skill,correct\na,add,1\n")), ["a; add; 1; skill=add"]);
    let levels = Reader::new(&InputSettings::default(), &["unit".into(), "topic".into()], Time::now());
    let text = b"student,item,Unit,topic,skill,correct\na,q,u,t1~~t2,s,1\na,r,NA,,s,0\n";
    assert_eq!(lines(&levels.parse_log("log", text).unwrap()), ["a; q; 1; topic=t1; topic=t2; unit=u", "a; r; 0"]);
}

#[test]
fn only_first_attempts_count_and_a_hint_makes_one_wrong() {
    let text = "student,item,correct,attempt,hinted\na,q,0,1,\na,q,0,2,0\na,q,1,3.0,0\na,r,1,,true\n";
    assert_eq!(
        (lines(&log(text)), skips(&log(text))),
        (vec!["a; q; 0".into(), "a; r; 0".into()], vec![("later attempt", 2)])
    );
    assert_eq!(
        reader_with(|settings| settings.later_attempts = true).parse_log("log", text.as_bytes()).unwrap().len(),
        4
    );
}

#[test]
fn a_byte_order_mark_or_a_setting_gives_the_encoding() {
    for name in ["responses.csv", "responses.jsonl"] {
        let marked = format!("\u{feff}{}", fixture_text(name));
        assert_as_clean(&marked);
        assert_as_clean(marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        assert_as_clean(marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    }
    let latin = b"student,item,correct,note\n\xe91,q,1,\nb,q,1,\xe9\n";
    assert_eq!(lines(&log(latin)), ["b; q; 1"]);
    assert!(bad_rows(&log(latin))[0].contains("--encoding windows-1252"));
    let told = reader_with(|settings| settings.encoding = Some("latin1".into()));
    assert_eq!(lines(&told.parse_log("log", latin).unwrap()), ["é1; q; 1", "b; q; 1"]);
}

#[test]
fn names_that_look_the_same_are_the_same() {
    assert_eq!(lines(&log("student,skill,correct\ne\u{301},a\u{300},1\n")), ["é; à; 1; skill=à"]);
    assert_eq!(lines(&log("student,item,correct\n\u{a0}a,b\u{a0}c,1\n")), ["a; b c; 1"]);
}

#[test]
fn compressed_files_are_read_and_a_cut_one_is_refused() {
    let text = fixture_text("responses.csv");
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    for packed in [gzip.finish().unwrap(), zstd::encode_all(text.as_bytes(), 1).unwrap()] {
        assert_as_clean(&packed);
        assert!(refusal(&reader(), &packed[..packed.len() - 5]).contains("whole, undamaged"));
    }
}

#[test]
fn json_may_be_an_array_or_indented_objects() {
    let objects: Vec<serde_json::Value> =
        fixture_text("responses.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    assert_as_clean(serde_json::to_string(&objects).unwrap());
    assert_as_clean(serde_json::to_string_pretty(&objects).unwrap());
    assert_as_clean(objects.iter().map(|object| format!("{object:#}\n")).collect::<String>());
}

#[test]
fn a_folder_gives_its_finished_files_in_the_order_of_their_numbers() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("x")).unwrap();
    for name in ["week10.csv", "week9.csv", ".hidden", "next.csv.part", "x/a.csv"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    assert_eq!(
        expand(&[folder.path().into()]).unwrap(),
        ["week9.csv", "week10.csv", "x/a.csv"].map(|name| folder.path().join(name))
    );
}
