//! Parquet files and workbooks give what the same table gives as text.

use std::sync::Arc;

use parquet::{
    basic::Compression,
    data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type},
    file::{
        properties::WriterProperties,
        writer::{SerializedFileWriter, SerializedRowGroupWriter},
    },
    schema::parser::parse_message_type,
};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use super::{support::Folder, *};

type Group<'a, 'b> = SerializedRowGroupWriter<'a, &'b mut Vec<u8>>;

/// A file of two row groups that are alike.
fn parquet_file(columns: &str, write: impl Fn(&mut Group)) -> Vec<u8> {
    let (schema, mut bytes) = (parse_message_type(&format!("message log {{ {columns} }}")).unwrap(), Vec::new());
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut file = SerializedFileWriter::new(&mut bytes, Arc::new(schema), Arc::new(properties)).unwrap();
    for _ in 0..2 {
        let mut group = file.next_row_group().unwrap();
        write(&mut group);
        group.close().unwrap();
    }
    file.close().unwrap();
    bytes
}

fn column<T: DataType>(group: &mut Group, values: &[T::T], definitions: Option<&[i16]>, repetitions: Option<&[i16]>) {
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, definitions, repetitions).unwrap();
    column.close().unwrap();
}

fn texts(group: &mut Group, values: &[&str], definitions: Option<&[i16]>, repetitions: Option<&[i16]>) {
    column::<ByteArrayType>(
        group,
        &values.iter().map(|&text| ByteArray::from(text)).collect::<Vec<_>>(),
        definitions,
        repetitions,
    );
}

fn plain_parquet(student: &str, outcomes: &[i32]) -> Vec<u8> {
    parquet_file("required binary student (UTF8); required int64 item; required int32 correct;", |group| {
        column::<ByteArrayType>(group, &vec![ByteArray::from(student); outcomes.len()], None, None);
        column::<Int64Type>(group, &(0..outcomes.len() as i64).map(|row| row % 7).collect::<Vec<_>>(), None, None);
        column::<Int32Type>(group, outcomes, None, None);
    })
}

#[test]
fn parquet_gives_its_numbers_times_lists_and_nested_columns() {
    let columns = "required group user { required double id; } required binary item (UTF8); optional boolean correct; \
                   required int64 time (TIMESTAMP(MICROS,false)); \
                   optional group skills (LIST) { repeated group list { required binary element (UTF8); } }";
    let file = parquet_file(columns, |group| {
        column::<DoubleType>(group, &[7.0, 8.0, 9.0], None, None);
        texts(group, &["p, \"é\"", "q", "r"], None, None);
        column::<BoolType>(group, &[true, false], Some(&[1, 0, 1]), None);
        column::<Int64Type>(group, &[1_735_725_600_250_000, 0, 1_735_725_660_000_000], None, None);
        texts(group, &["x", "y", "x"], Some(&[2, 2, 2, 1]), Some(&[0, 1, 0, 0]));
    });
    let log = reader_with(|settings| settings.time_zone = Some("+01:00".into())).parse_log("log", &file).unwrap();
    let expected = ["7; p, \"é\"; 1; 2025-01-01T09:00:00.25Z; skill=x; skill=y", "9; r; 0; 2025-01-01T09:01:00Z"];
    assert_eq!(
        (lines(&log), skips(&log)),
        ([expected; 2].concat().into_iter().map(Into::into).collect(), vec![("no answer", 2)])
    );
}

#[test]
fn a_long_parquet_file_is_read_whole_and_its_bad_rows_are_numbered() {
    let mut outcomes: Vec<i32> = (0..30_000).map(|row| row % 3 % 2).collect();
    outcomes[29_000] = 5;
    let rows = outcomes.iter().zip(0..).map(|(correct, row)| format!("a,{},{correct}\n", row % 7)).collect::<String>();
    let [binary, text] = [log(plain_parquet("a", &outcomes)), log(format!("student,item,correct\n{rows}{rows}"))];
    assert_eq!((lines(&binary), binary.rejected.len()), (lines(&text), 2));
    assert_eq!(binary.rejected, text.rejected);
}

#[test]
fn a_plain_parquet_log_gives_the_times_and_names_that_its_text_would() {
    let moments = [1_735_725_600_250, 1_735_725_660_000, 1_735_725_720_000];
    for (kind, per_millisecond, zone, spelling) in [
        ("(TIMESTAMP(NANOS,true))", 1_000_000, Some("+01:00"), "%FT%T%.fZ"),
        ("(TIMESTAMP(MICROS,false))", 1000, None, "%FT%T%.f"),
        ("(TIMESTAMP(MILLIS,false))", 1, Some("+01:00"), "%FT%T%.f"),
        ("", 1, None, "%s%3f"),
    ] {
        let columns = format!(
            "optional binary student (UTF8); required binary item (UTF8); required double correct; optional int64 time {kind};"
        );
        let group_number = std::cell::Cell::new(0);
        let file = parquet_file(&columns, |group| {
            // Each row group has a dictionary of its own.
            texts(group, [&["a", "b", "a", "b"], &["b", "a", "b", "a"]][group_number.replace(1)], Some(&[1; 4]), None);
            texts(group, &["q"; 4], None, None);
            column::<DoubleType>(group, &[1.0, 0.0, 0.0, 1.0], None, None);
            column::<Int64Type>(group, &moments.map(|moment| moment * per_millisecond), Some(&[1, 1, 0, 1]), None);
        });
        let [first, second, third] =
            moments.map(|moment| jiff::Timestamp::from_millisecond(moment).unwrap().strftime(spelling).to_string());
        let rows = |a, b| format!("{a},q,1,{first}\n{b},q,0,{second}\n{a},q,0,\n{b},q,1,{third}\n");
        let text = format!("student,item,correct,time\n{}{}", rows('a', 'b'), rows('b', 'a'));
        let told = reader_with(|settings| settings.time_zone = zone.map(Into::into));
        let [binary, text] = [&file, text.as_bytes()].map(|bytes| clean(&told.parse_log("log", bytes).unwrap()));
        assert_eq!(binary, text, "{kind}");
    }
}

#[test]
fn a_damaged_parquet_file_is_refused_or_read_and_never_a_crash() {
    let file = plain_parquet("a", &[1, 0, 1, 1]);
    let refusals = (4..file.len()).filter(|&place| {
        let mut damaged = file.clone();
        damaged[place] ^= 0x55;
        reader().parse_log("log", &damaged).inspect_err(|error| assert!(error.is_bad_input())).is_err()
    });
    assert!(refusals.count() > 50);
}

#[test]
fn parquet_and_workbooks_are_held_to_the_limits() {
    let small = reader_with(|settings| settings.max_decompressed_bytes = 2000);
    for file in [plain_parquet("a", &[1; 1000]), workbook(&["log"], 1000)] {
        assert!(refusal(&small, file).contains("--max-decompressed-bytes"));
    }
    assert!(refusal(&reader(), plain_parquet(&"a".repeat(40_000), &[1; 2048])).contains("over the limit"));
    assert!(bad_rows(&log(plain_parquet(&"a".repeat(1025), &[1])))[0].contains("over the limit of 1024"));
    let mut wide = Workbook::new();
    wide.add_worksheet().write(0, 4096, "student").unwrap();
    assert!(refusal(&reader(), wide.save_to_buffer().unwrap()).contains("4096 columns"));
}

#[test]
fn a_skills_table_may_be_parquet() {
    let file = parquet_file("required binary item (UTF8); required binary skill (UTF8);", |group| {
        texts(group, &["p", "q"], None, None);
        texts(group, &["x", "y, z"], None, None);
    });
    let text = "item,skill\np,x\nq,\"y, z\"\np,x\nq,\"y, z\"\n";
    assert_eq!(
        reader().parse_skills("skills", &file).unwrap(),
        reader().parse_skills("skills", text.as_bytes()).unwrap()
    );
}

/// Each sheet has a title, a header in its third row, and a student named after it.
fn workbook(sheets: &[&str], rows: u32) -> Vec<u8> {
    let (mut workbook, as_time) = (Workbook::new(), Format::new().set_num_format("dd/mm/yyyy hh:mm"));
    for &name in sheets {
        let sheet = workbook.add_worksheet().set_name(name).unwrap();
        sheet.write(0, 0, "Week 1").unwrap().write_row(2, 1, ["Student", "Item", "Correct", "Time"]).unwrap();
        for row in 3..3 + rows {
            sheet.write(row, 1, name).unwrap().write(row, 2, row).unwrap().write(row, 3, row % 2 == 1).unwrap();
        }
        sheet.write_with_format(3, 4, ExcelDateTime::parse_from_str("2025-04-03 09:30:15").unwrap(), &as_time).unwrap();
    }
    workbook.add_worksheet().write(0, 0, "Some notes").unwrap();
    workbook.save_to_buffer().unwrap()
}

#[test]
fn a_workbook_gives_its_one_sheet_or_the_one_that_is_named() {
    assert_eq!(lines(&log(workbook(&["a, é"], 2))), ["a, é; 3; 1; 2025-04-03T09:30:15Z", "a, é; 4; 0"]);
    let several = workbook(&["7a", "7b"], 1);
    assert!(refusal(&reader(), &several).contains("the sheets \"7a\", \"7b\"; say which to read with --sheet"));
    let told = reader_with(|settings| settings.sheets = vec!["skills".into(), "7B".into()]);
    assert_eq!(clean(&told.parse_log("log", &several).unwrap())[0].student, "7b");
}

#[test]
fn the_inbox_reads_both_once_they_are_whole() {
    let (folder, files) =
        (Folder::new(), [("a.parquet", plain_parquet("a", &[1, 0])), ("b.xlsx", workbook(&["b"], 3))]);
    for (name, bytes) in &files {
        folder.write(&format!("inbox/{name}"), &bytes[..bytes.len() / 2]);
    }
    let _daemon = folder.daemon("--state state --watch inbox");
    files.iter().for_each(|(name, bytes)| _ = folder.write(&format!("inbox/{name}"), bytes));
    support::eventually("both files", || folder.json("status --state state")["responses"] == 7);
}
