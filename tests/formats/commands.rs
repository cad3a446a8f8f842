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

#[test]
fn inspect_shows_how_each_file_would_be_read_and_applies_nothing() {
    let folder = Folder::new();
    folder.write("log.csv", "user_id,item,correct,colour\na,q,1,red\nb,q,NA,red\nc,q,maybe,red\n");
    folder.write("skills.csv", "item,x,y\nq,1,0\nr,1,1\n");
    folder.write("other.csv", "student,colour\na,red\n");
    let files = folder.json("inspect log.csv skills.csv");
    assert_eq!(files[0]["columns"][0], serde_json::json!({"name": "user_id", "read_as": "student"}));
    assert_eq!(files[0]["first_rows"], serde_json::json!([["a", "q", "1", "", "", ""]]));
    assert_eq!(
        [&files[0]["skipped"]["no answer"], &files[0]["rejected"], &files[1]["counts"]["nodes of skill"]],
        [1, 1, 2]
    );

    let output = folder.run("inspect other.csv log.csv");
    let said = String::from_utf8(output.stdout).unwrap();
    for part in [
        "other.csv would be refused: line 1: there is no `correct`",
        "colour   ignored",
        "would skip 1: no answer",
        "log.csv:4:",
    ] {
        assert!(said.contains(part), "{said}");
    }
    assert_eq!((output.status.code(), support::files_under(&folder.path("")).len()), (Some(2), 3));
}

#[test]
fn parameters_bring_their_levels_where_those_come_from_the_log() {
    let folder = Folder::new();
    folder.write("log.csv", "student,item,tag:unit,skill,correct\na,p,u,x,1\na,q,u,y,0\nb,p,u,x,0\n");
    folder.ok("replay log.csv --state first");
    folder.write("parameters.csv", folder.ok("export parameters --state first"));
    folder.ok("replay log.csv --parameters parameters.csv --freeze --state second");
    assert_eq!(folder.ok("export parameters --state second"), folder.read("parameters.csv"));
}

#[test]
fn one_stray_date_does_not_move_a_fit() {
    let (folder, log) = (Folder::new(), include_str!("../../fixtures/events.csv"));
    let header = log.lines().next().unwrap().split(',');
    let row = |time: &str| {
        header
            .clone()
            .zip(log.lines().nth(1).unwrap().split(','))
            .map(|(name, cell)| if name == "time" { time } else { cell })
            .collect::<Vec<_>>()
            .join(",")
    };
    let [stray, untimed] = ["2010-01-01T10:00:00Z", ""].map(|time| {
        folder.write("log.csv", log.replacen('\n', &format!("\n{}\n", row(time)), 1));
        let output = folder.run("fit log.csv");
        let figures = String::from_utf8(output.stdout)
            .unwrap()
            .lines()
            .filter(|line| !line.contains("no time"))
            .collect::<String>();
        (figures, String::from_utf8(output.stderr).unwrap().contains("far from all the others"))
    });
    assert_eq!(stray, (untimed.0, true));
    assert!(!untimed.1 && stray.0.contains("overall"));
}
