//! Which columns of a skills table are levels, and which nodes a cell holds.

use super::*;

/// The levels, then each row.
fn read_by(reader: &Reader, text: &str) -> String {
    let table = reader.parse_skills("skills", text.as_bytes()).unwrap();
    let rows = table.rows.iter().map(|row| format!("{}={}", row.item, row.nodes.join("/")));
    std::iter::once(table.levels.join("/")).chain(rows).collect::<Vec<_>>().join(" ")
}

fn read(text: &str) -> String {
    read_by(&reader(), text)
}

fn refused(text: &str) -> String {
    reader().parse_skills("skills", text.as_bytes()).unwrap_err().to_string()
}

#[test]
fn a_q_matrix_is_one_level_however_it_is_laid_out() {
    for text in [
        "item,Mean,time\np,1,0\nq,1,1\n",
        "Item;Mean;time;Total\np;x;;1\nq;x;x;2\n",
        ",Mean,time\np,TRUE,FALSE\nq,TRUE,TRUE\n",
        "Question no,Mean,time\np,1.0,0.0\nq,1.0,1.0\n",
        r#"[{"item": "p", "Mean": 1, "time": 0}, {"item": "q", "Mean": 1, "time": 1}]"#,
        "skill,p,q\nMean,1,1\ntime,0,1\n",
    ] {
        assert_eq!(read(text), "skill p=Mean q=Mean q=time", "{text}");
    }
    assert!(refused("item,a,b\np,1,0\nq,l,1\nr,0,1\ns,1,1\n").starts_with("skills:3: `a` is \"l\" in a Q-matrix"));
    assert_eq!(read("item,unit,a,b\np,u,1,0\nq,u,1,1\n"), "unit/skill p=u/a q=u/a q=u/b");
}

#[test]
fn a_q_matrix_that_names_no_items_needs_the_first_ones_number() {
    let told = reader_with(|settings| settings.first_item = Some(0));
    for (text, table) in [("1,0\n1,0\n0,1\n", "skill 0=1 1=1 2=2"), ("a,b,c\n1,0,0\n0,1,1\n", "skill 0=a 1=b 1=c")] {
        assert!(refused(text).contains("--first-item"));
        assert_eq!(read_by(&told, text), table);
    }
}

#[test]
fn tags_are_taken_apart_however_they_are_joined() {
    for (both, one) in [
        ("1;2", "1"),
        ("1|2", "1"),
        ("1, 2", "1"),
        ("1 2", "1"),
        ("1;2;", "1;"),
        ("[1, 2]", "[1]"),
        ("['1', '2']", "['1']"),
        ("[1 2]", "[1]"),
        ("{1,2}", "{1}"),
        ("c(1, 2)", "c(1)"),
    ] {
        assert_eq!(read(&format!("item,skill\np,\"{both}\"\nq,\"{one}\"\n")), "skill p=1 p=2 q=1", "{both}");
    }
    for joiner in [", ", " + ", "/", "_", " "] {
        assert_eq!(
            read(&format!("item,skill\np,\"add{joiner}halve\"\nq,add\nr,halve\n")),
            "skill p=add p=halve q=add r=halve"
        );
    }
}

#[test]
fn numbered_columns_are_one_level_if_they_hold_further_skills() {
    assert_eq!(read("item,skill_1,skill_2,skill_3\np,x,y,\nq,y,,\nr,z,x,y\n"), "skill p=x p=y q=y r=z r=x r=y");
    assert_eq!(read("item,kc1,kc2\np,x,x\nq,x,y\nr,z,z\n"), "kc1/kc2 p=x/x q=x/y r=z/z");
}

#[test]
fn names_that_hold_a_separator_stay_whole() {
    for names in [
        ["Area, circles", "Area, squares", "Volume, circles"],
        ["Order of operations +,-,/", "add", "x"],
        ["[Rule: remove constant; {ax+b=c, positive}]", "[0, 1]", "add"],
        ["1_1", "1_2", "2_1"],
        ["add", "add fractions", "fractions and decimals"],
    ] {
        let rows: String = names.iter().zip(0..).map(|(name, item)| format!("{item},\"{name}\"\n")).collect();
        assert_eq!(read(&format!("item,skill\n{rows}")), format!("skill 0={} 1={} 2={}", names[0], names[1], names[2]));
    }
}

#[test]
fn a_cell_that_may_be_one_name_or_two_is_settled_by_the_setting() {
    let text = "item,skill\np,\"halves, advanced\"\nq,halves\n";
    assert!(
        refused(text).contains("`skill` has cells such as \"halves, advanced\"")
            && refused(text).contains("--tag-separator")
    );
    let told =
        |separator: &str| read_by(&reader_with(|settings| settings.tag_separator = Some(separator.into())), text);
    assert_eq!(["", ","].map(told), ["skill p=halves, advanced q=halves", "skill p=halves p=advanced q=halves"]);
}

#[test]
fn item_statistics_are_no_levels_unless_named() {
    let text = "item,section,skill,b,n_responses,p_value,calculator\np,1.1,x,-0.8,40,62%,yes\nq,1.2,y,1.3,40,41%,no\n";
    assert_eq!(read(text), "section/skill p=1.1/x q=1.2/y");
    let named = Reader::new(&InputSettings::default(), &["b".into()], Time::now());
    assert_eq!(read_by(&named, text), "section/skill/b p=1.1/x/-0.8 q=1.2/y/1.3");
    assert!(refused("item,p_value\np,0.5\n").contains("\"p_value\" measures the items"));
}

#[test]
fn ednets_questions_give_parts_and_tags() {
    let text = "question_id,bundle_id,explanation_id,correct_answer,part,tags,deployed_at\nq1,b1,e1,b,1,1;2,1558093217098\nq2,b2,e2,a,2,-1,1558093219720\n";
    assert_eq!(read(text), "part/tags q1=1/1 q1=1/2 q2=2/");
}

#[test]
fn the_order_of_the_columns_does_not_choose_between_rival_models() {
    let table = |first: &str, second: &str, nodes: fn(usize) -> [usize; 2]| {
        let rows: String = (0..16).map(|item| format!("q{item},k{},k{}\n", nodes(item)[0], nodes(item)[1])).collect();
        read(&format!("item,{first},{second}\n{rows}"))
    };
    assert_eq!(
        table("mined", "expert", |item| [item % 4, item / 4]),
        table("expert", "mined", |item| [item / 4, item % 4])
    );
    assert!(table("unit", "topic", |item| [item / 4; 2]).starts_with("unit/topic "));
}

#[test]
fn a_row_of_totals_is_refused_in_every_table() {
    assert!(refused("item,a,b\np,1,0\nq,1,1\nTotal,2,1\n").starts_with("skills:4: this row looks like the sum"));
    assert_eq!(read("item,skill\nsum,add\n"), "skill sum=add");
    let folder = support::Folder::new();
    for name in ["Total", "Class average"] {
        let students = folder.write("students.csv", format!("student,score\na,12\n{name},12\n"));
        assert!(reader().read_students(&students).unwrap_err().to_string().contains(":3: this row looks like the sum"));
    }
}
