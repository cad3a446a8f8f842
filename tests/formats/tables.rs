//! The skills, students and exam tables.

use grainwise::{ExamItem, Result, SkillsTable, Tag};

use super::*;

fn skills(text: &str) -> Result<SkillsTable> {
    reader().parse_skills("skills", text.as_bytes())
}

fn saved(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

#[test]
fn a_skills_table_has_a_level_for_each_other_column() {
    let table = reader().read_skills(&fixture("skills.csv")).unwrap();
    assert_eq!(table.level_sizes(), [("strand".into(), 2), ("skill".into(), 3)]);
    assert_eq!((table.rows[3].item.as_str(), table.rows[3].scaffold_of.as_deref()), ("q3, part b", Some("q2")));
}

#[test]
fn a_skills_table_reads_the_same_however_it_is_saved() {
    let plain = skills("item,strand,skill\nq1,n,a\nq1,n,b\nq2,n,\n").unwrap();
    for text in [
        "\u{feff}Our skills\r\n\r\nItem ; Strand ; SKILL;\r\nq1;n;a;\r\n;;;\r\nq1;n;b;\r\nq2;n;NA;",
        ",problem_id,strand,skill,Remarks\n0,q1,n,a~~b,checked\n1,q2,n\n",
        r#"[{"item": "q1", "strand": "n", "skill": ["a", "b"]}, {"strand": "n", "item": "q2"}]"#,
    ] {
        assert_eq!(skills(text).unwrap(), plain, "{text}");
    }
}

#[test]
fn a_table_without_items_has_one_for_each_skill() {
    assert_eq!(skills("strand,skill\nn,a\n").unwrap(), skills("item,strand,skill\na,n,a\n").unwrap());
}

#[test]
fn any_bad_row_refuses_a_table() {
    let error = |text| skills(text).unwrap_err().to_string();
    assert_eq!(error("item,skill\nq1,a\n,b\n"), "skills:3: `item` is empty; fill it in, or remove the row");
    assert!(error("item,skill\nq1;a\n").starts_with("skills:2: the row has one cell"));
    assert!(error("item\nq1\n").contains("no column of skills"));
    let latin = reader().parse_skills("skills", b"item,skill\nq1,\xe1rea\n").unwrap_err();
    assert!(latin.to_string().contains("--encoding"));
}

#[test]
fn students_have_optional_scores_and_attributes() {
    let table = reader().read_students(&fixture("students.csv")).unwrap();
    assert_eq!(table.rows.iter().map(|row| row.score).collect::<Vec<_>>(), [Some(41.5), Some(30.0), None]);
    let european = saved("Student;Score;Class\ns001;41,5;7a\n007;30;7b\n7;NA;7a\n7;NA;7a\n");
    assert_eq!(reader().read_students(european.path()).unwrap(), table);
    for (text, cause) in [("student;score\na;1,234\n", "plain number"), ("student,score\na,1\na,2\n", "another row")] {
        assert!(reader().read_students(saved(text).path()).unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn a_number_is_read_in_any_spelling_that_has_one_meaning() {
    let score =
        |text| Some(reader().read_students(saved(&format!("student;score\na;{text}\n")).path()).ok()?.rows[0].score);
    for text in ["1200.5", "1200,5", "1200,500", "1,200.5", "1.200,5", "1\u{a0}200,5", "1.2005E+03"] {
        assert_eq!(score(text), Some(Some(1200.5)), "{text}");
    }
    assert_eq!(score("\u{2212}0,125"), Some(Some(-0.125)));
    ["1,200", "1,2,5", "1,200,500", "12 5", "inf", "85%", ",", "-"]
        .into_iter()
        .for_each(|text| assert_eq!(score(text), None, "{text}"));
}

#[test]
fn an_exam_unites_the_rows_of_an_item() {
    let exam = reader().read_exam(&fixture("exam.csv")).unwrap();
    assert_eq!(exam[0], ExamItem { item: "q1".into(), tags: vec![], points: 1.0 });
    assert_eq!((exam.len(), exam[1].points, exam[1].tags.len()), (2, 2.5, 4));
    assert_eq!(exam[1].tags[3], Tag { level: "skill".into(), node: "plot points".into() });
    assert_eq!(reader().read_exam(saved("item\nq1\n").path()).unwrap(), exam[..1]);
    for text in ["item,points\nq1,1\nq1,2\n", "item,points\nq1,1\nq2,2\nTotal,3\n"] {
        assert!(reader().read_exam(saved(text).path()).is_err());
    }
}

#[test]
fn any_table_can_be_read_into_typed_rows() {
    let read = |text| reader().read_rows::<(String, f32)>(saved(text).path(), &["name", "mean"]);
    assert_eq!(read("Mean;Name\n-0.5;'=a\n").unwrap(), [("=a".into(), -0.5)]);
    assert_eq!(read("Mean;Name\n-0,5;1,5\n").unwrap(), [("1,5".into(), -0.5)]);
    assert!(read("name,mean\na,high\n").unwrap_err().to_string().contains(":2: `mean` is \"high\""));
}
