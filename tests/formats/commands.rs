//! Formats through the real binary.

use std::fs::File;

use super::{
    support::{Folder, TABLES},
    *,
};

#[test]
fn a_replay_says_what_it_recognised_and_skipped() {
    let folder = Folder::new();
    let input = File::open(fixture("datashop-transactions.txt")).unwrap();
    let output = folder.command("replay -").stdin(input).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    for part in
        ["standard input: tab-separated DataShop transactions", "4 applied", "later attempt", "performed by the tutor"]
    {
        assert!(said.contains(part), "{said}");
    }
}

#[test]
fn a_message_names_the_flag_that_mends_it() {
    let folder = Folder::new();
    folder.write("log.csv", b"pupil;item;correct;time\n\xe91;q;0,5;03/04/2025 10:00\n");
    let mut command = "replay log.csv --state state".to_owned();
    for flag in ["--column student=pupil", "--pass-mark 0.5", "--encoding latin1", "--date-order day-first"] {
        let message = folder.fails(2, &command);
        assert!(message.contains(flag.split(' ').next().unwrap()), "{message}");
        command = format!("{command} {flag}");
    }
    folder.ok(&format!("{command} --time-zone Europe/Paris"));
    assert!(folder.ok("export responses --state state").contains("é1,q,2025-04-03T08:00:00Z,1"));
}

#[test]
fn more_kc_models_than_lanes_asks_for_levels() {
    let folder = Folder::new();
    let models: String = (0..9).map(|model| format!("\tKC (m{model})")).collect();
    folder.write(
        "log.txt",
        format!("Anon Student Id\tProblem Name\tStep Name\tFirst Attempt{models}\ns\tp\tx\thint{}\n", "\tk".repeat(9)),
    );
    let message = folder.fails(2, "replay log.txt");
    assert!(message.contains("--levels") && message.contains("\"m8\" (1 node"), "{message}");
    assert!(folder.fails(2, "replay log.txt --levels m9").contains("\"m8\""));
    assert_eq!(folder.json("replay log.txt --levels m3,m5")["applied"], 1);
}

#[test]
fn exported_responses_are_safe_in_a_spreadsheet_and_replay_to_the_same_estimates() {
    let formulas =
        "student,item,skill,correct,time,id\n=1+1,+q,@a~~-b,1,2025-02-01,=id\n'=1+1,-q,=c,0,2025-01-31 10:00,\n";
    let names =
        ["datashop-transactions.txt", "datashop-steps.txt", "kdd.txt", "assistments-2009.csv", "xapi-moodle.json"];
    for content in names.map(|name| std::fs::read(fixture(name)).unwrap()).into_iter().chain([formulas.into()]) {
        let folder = Folder::new();
        folder.write("log", content);
        folder.ok("replay log --state first");
        let exported = folder.ok("export responses --state first");
        let cells =
            csv::Reader::from_reader(exported.as_bytes()).into_records().map(Result::unwrap).collect::<Vec<_>>();
        assert!(!cells.is_empty() && cells.iter().flatten().all(|cell| !cell.starts_with(['=', '+', '-', '@'])));
        folder.write("exported.csv", exported);
        folder.ok("replay exported.csv --state second");
        for (_, table) in TABLES {
            let export = |state| folder.ok(&format!("export {table} --state {state}"));
            assert_eq!(export("first"), export("second"));
        }
    }
}

#[test]
fn a_student_is_found_and_erased_under_the_spelling_that_was_sent() {
    let folder = Folder::new();
    folder.write("log.csv", "student,item,correct\ne\u{301}1,q,1\n");
    folder.ok("replay log.csv --state state");
    folder.ok("show e\u{301}1 --state state");
    assert_eq!(folder.json("erase e\u{301}1 --state state")["erased"], 1);
}

#[test]
fn a_skills_table_with_a_likely_slip_gets_a_warning() {
    let folder = Folder::new();
    folder.write("log.csv", "student,item,correct\ns,q1,1\n");
    folder.write("skills.csv", "item,skill,notes\nq1,add,\nq2,Add.,new\n");
    let said = String::from_utf8(folder.run("replay log.csv --skills skills.csv").stderr).unwrap();
    assert!(
        said.contains("\"add\" and \"Add.\" count as two") && said.contains("ignoring the column \"notes\""),
        "{said}"
    );
}
