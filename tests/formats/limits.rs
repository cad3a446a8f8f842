//! Input past a stated limit is refused, and input at it is read.

use grainwise::{MAX_ID_BYTES, MAX_SKILLS_PER_ITEM};

use super::*;

#[test]
fn a_long_line_is_one_bad_row_and_an_endless_one_stops_the_file() {
    let reader = reader_with(|settings| settings.max_line_bytes = 1000);
    let with_note = |bytes| format!("student,item,correct,note\na,q,1,{}\nb,q,1,\n", "x".repeat(bytes));
    assert_eq!(clean(&reader.parse_log("log", with_note(994).as_bytes()).unwrap()).len(), 2);
    let log = reader.parse_log("log", with_note(995).as_bytes()).unwrap();
    assert!(log.len() == 1 && bad_rows(&log)[0].contains("--max-line-bytes"));
    assert!(refusal(&reader, with_note(1_000_000)).starts_with("log:2: a row is over the limit"));
}

#[test]
fn deep_json_is_a_bad_row() {
    let nested =
        |depth| format!(r#"{{"student":"a","item":"q","correct":1,"x":{}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    assert_eq!(clean(&log(nested(120))).len(), 1);
    assert!(bad_rows(&log(nested(100_000)))[0].contains("nested past the limit of 128"));
}

#[test]
fn columns_and_keys_have_limits() {
    assert!(refusal(&reader(), format!("student,item,correct{}\n", ",x".repeat(5000))).contains("4096 columns"));
    let keys: String = (0..1000).map(|key| format!(",\"{key}\":1")).collect();
    assert!(bad_rows(&log(format!(r#"{{"student":"a","item":"q","correct":1{keys}}}"#)))[0].contains("1000 keys"));
}

#[test]
fn names_and_skills_have_limits() {
    let row = |student: usize, skills: usize| {
        let skills: Vec<String> = (0..skills).map(|skill| skill.to_string()).collect();
        log(format!("student,item,skill,correct\n{},q,{},1\n", "s".repeat(student), skills.join("~~")))
    };
    assert_eq!(clean(&row(MAX_ID_BYTES, MAX_SKILLS_PER_ITEM))[0].tags.len(), MAX_SKILLS_PER_ITEM);
    assert!(bad_rows(&row(MAX_ID_BYTES + 1, 1))[0].contains("over the limit of 1024"));
    assert!(bad_rows(&row(1, MAX_SKILLS_PER_ITEM + 1))[0].contains("over the limit of 64"));
}

#[test]
fn a_compressed_file_may_expand_only_so_far() {
    let text = format!("student,item,correct,note\n{}", format!("a,q,1,{}\n", "x".repeat(1000)).repeat(20_000));
    let packed = zstd::encode_all(text.as_bytes(), 1).unwrap();
    assert!(refusal(&reader(), &packed).contains("--max-expansion"));
    let small = reader_with(|settings| settings.max_decompressed_bytes = 10_000);
    assert!(refusal(&small, &packed).contains("--max-decompressed-bytes"));
    assert_eq!(
        reader_with(|settings| settings.max_expansion = 1 << 20).parse_log("log", &packed).unwrap().len(),
        20_000
    );
}

#[test]
fn a_file_of_nothing_but_bad_rows_is_given_up_early() {
    let reader = reader_with(|settings| settings.max_rejected_bytes = 10_000);
    let message = refusal(&reader, format!("student,item,correct\n{}", "a,q,x\n".repeat(1000)));
    assert!(message.starts_with("log:2: `correct` is \"x\"") && message.contains("--max-rejected-bytes"), "{message}");
}
