//! Predictions that lead back to their rows, and exports as JSON.

use serde_json::{Value, json};

use crate::support::{Folder, TABLES};

fn cells(rows: &str, keys: &[&str]) -> Value {
    let rows: Vec<Value> = serde_json::from_str(rows).unwrap();
    rows.iter().map(|row| keys.iter().map(|&key| row[key].clone()).collect::<Value>()).collect()
}

#[test]
fn a_prediction_has_the_id_the_row_and_the_skills_of_its_response() {
    let folder = Folder::new();
    folder.write(
        "log.csv",
        "Week 3\nstudent,item,correct,time,id,skill,note\na,q1,1,2025-01-03,x,add,\"two\nlines\"\n\na,q2,,2025-01-03,y,add,\n\
         b,q2,maybe,2025-01-03,v,add,\nb,q3,0,2025-01-01,z,carry~~add,\nb,q4,1,2025-01-04,,,\n",
    );
    folder.write(
        "log.json",
        r#"[{"student": "c", "item": "q1", "correct": null}, {"student": "c", "item": "q1", "correct": 1}]"#,
    );
    let printed = folder.ok("replay log.csv log.json --skip-bad-rows --predictions - --json");
    assert_eq!(
        cells(&printed, &["id", "row", "file", "skills"]),
        json!([
            ["z", 3, "log.csv", "add~~carry"],
            ["x", 0, "log.csv", "add"],
            [null, 4, "log.csv", null],
            [null, 1, "log.json", "add"]
        ])
    );
}

#[test]
fn in_a_long_file_each_prediction_is_of_the_row_that_it_names() {
    let folder = Folder::new();
    let row = |n: usize| {
        format!("s{},q{},{},{}", n % 50, n % 37, ["1", "0", "1", ""][n % 1001 % 4], 1_700_000_000 + n * 7919 % 40_000)
    };
    let rows: Vec<String> = (0..40_000).map(row).collect();
    let lines = rows.chunks(777).map(|some| some.join("\n") + "\n\n").collect::<String>();
    folder.write("log.csv", format!("student,item,correct,time\n{lines}"));
    let object = |row: &String| {
        Value::from_iter(["student", "item", "correct", "time"].into_iter().zip(row.split(','))).to_string() + "\n"
    };
    folder.write("log.jsonl", rows.iter().map(object).collect::<String>());
    for file in ["log.csv", "log.jsonl"] {
        let output = folder.run(&format!("replay {file} --predictions -"));
        let printed = String::from_utf8(output.stdout).unwrap();
        for line in printed.lines().skip(1) {
            let cells: Vec<&str> = line.split(',').collect();
            let named = &rows[cells[cells.len() - 1].parse::<usize>().unwrap()];
            assert!(named.starts_with(&format!("{},{},{},", cells[0], cells[1], cells[3])), "{line} is not of {named}");
        }
        let applied = printed.lines().count() - 1;
        assert!(applied > 30_000 && String::from_utf8_lossy(&output.stderr).contains(&format!("{applied} applied")));
    }
    assert!(!folder.path("-").exists());
}

#[test]
fn each_export_as_json_holds_what_its_csv_does() {
    let folder = Folder::new();
    folder.ok("simulate --students 20 --responses 300 --out .");
    folder.ok("replay events.csv --skills skills.csv --state state");
    for table in TABLES.map(|(_, name)| name).into_iter().chain(["skills", "items"]) {
        let (csv, json) = (
            folder.ok(&format!("export {table} --state state")),
            folder.json(&format!("export {table} --state state")),
        );
        let mut reader = csv::Reader::from_reader(csv.as_bytes());
        let header = reader.headers().unwrap().clone();
        assert_eq!(json.as_array().unwrap().len(), csv.lines().count() - 1);
        for (row, object) in reader.records().map(Result::unwrap).zip(json.as_array().unwrap()) {
            assert!(object.as_object().unwrap().keys().eq(&header));
            let is_same = |(key, cell): (&str, &str)| match &object[key] {
                Value::Null => cell.is_empty(),
                Value::Bool(flag) => cell == u8::from(*flag).to_string(),
                Value::Number(number) => cell.parse().ok() == number.as_f64(),
                text => text == cell,
            };
            assert!(header.iter().zip(&row).all(is_same), "{table}: {object} is not {row:?}");
        }
    }
}

#[test]
fn responses_exported_as_json_keep_their_names_and_replay_to_the_same_students() {
    let folder = Folder::new();
    folder.write(
        "log.csv",
        "student,item,correct,time,skill\n=1+1,\"q\"\"1\",1,2025-01-03,add\n=1+1,-2,0,2025-01-04,add\n",
    );
    folder.ok("replay log.csv --state state");
    let exported = folder.ok("export responses --state state --json");
    assert_eq!(cells(&exported, &["student", "item"]), json!([["=1+1", "q\"1"], ["=1+1", "-2"]]));
    folder.write("responses.json", exported);
    folder.ok("replay responses.json --state copy");
    assert_eq!(folder.exports("copy"), folder.exports("state"));
    assert_eq!(folder.json("export switches --state state"), json!([]));
}
