//! States as each format version wrote them. A later release must open every one whole.

use grainwise::{Class, Cursor, Engine, Error, Export, ModelSettings, Options, Outcome, Response};

use crate::{
    counts,
    support::{Folder, copy_directory, export, files_holding},
};

/// It holds every kind of entry: two skills tables, parameters, timed and untimed rows, an inbox position, a reset, a
/// void, a void that is ahead of its response, a pin, a freeze and an erasure.
#[test]
fn a_journal_of_format_1_opens_whole() {
    let folder = Folder::new();
    folder.write("state/journal", include_bytes!("../../fixtures/stored/1/journal"));
    let engine = Engine::open_existing(folder.path("state"), &Options::default()).unwrap();
    assert_eq!(
        export(&engine, Export::Responses),
        "student,item,time,correct,id,scaffold_of,applied_order,tag:skill\n\
         s001,q1,2024-09-02T09:00:00Z,1,e1,,1,\n\
         s002,q1,2024-09-02T09:02:00Z,1,,,2,\n\
         s002,q3,,1,,,3,area\n\
         s001,q3,,0,,,4,area\n"
    );
    let pinned = engine.student("s002", None).unwrap();
    assert_eq!(
        (pinned.pinned, pinned.level.as_str(), engine.status().frozen, engine.skills().rows.len()),
        (true, "strand", true, 3)
    );
    assert_eq!(counts(&engine, "student,item,skill,correct\ns002,q3,area,1\ns001,q3,area,0\n"), (0, 2));

    let retries = [("s001", "q2", "e2"), ("s003", "q1", "e3"), ("s004", "q1", "00000000-0000-4000-8000-000000000001")];
    let statuses = retries
        .map(|(student, item, id)| engine.observe(&Response::new(student, item, false).with_id(id)).unwrap().status);
    assert_eq!(statuses, [Outcome::Duplicate, Outcome::Skipped, Outcome::Skipped]);
}

#[test]
fn a_journal_takes_the_newest_format_at_its_first_write_so_that_older_releases_refuse_it() {
    let folder = whole_state();
    let version = || std::fs::read(folder.path("state/journal")).unwrap()[12];
    folder.ok("status --state state");
    assert_eq!(version(), 1);
    folder.ok("pin s001 strand --state state");
    assert_eq!(version(), 2);
}

/// It holds what format 2 added: precisions, an amendment, a late response, a listing, a skills edit and an erased history.
#[test]
fn a_journal_of_format_2_opens_whole() {
    let folder = Folder::new();
    folder.write("state/journal", include_bytes!("../../fixtures/stored/2/journal"));
    let engine = Engine::open_existing(folder.path("state"), &Options::default()).unwrap();
    assert_eq!(export(&engine, Export::Responses), include_str!("../../fixtures/stored/2/responses.csv"));
    assert_eq!(engine.skills().rows.len(), 4);
    assert_eq!(
        counts(&engine, "student,item,time,correct\ns001,q2,2024-09-02 09:05:30,0\ns003,q1,2024-09-02,1\n"),
        (0, 1)
    );
}

#[test]
fn a_journal_of_format_2_opens_with_its_decisions_merges_and_classes() {
    let folder = Folder::new();
    folder.write("state/journal", include_bytes!("../../fixtures/stored/2/journal-with-decisions"));
    let engine = Engine::open_existing(folder.path("state"), &Options::default()).unwrap();
    let advice = engine.advice("guest", &Default::default(), 9).unwrap();
    assert_eq!(
        [advice.excused, advice.locked, advice.overridden].map(|skills| skills.join(" ")),
        ["addition area", "add-fractions", "add-fractions"]
    );
    assert_eq!((advice.next[0].responses, engine.responses("s001").unwrap().len()), (0, 10));
    assert!(engine.student("s002", None).unwrap().overrides.is_empty());
    assert_eq!(engine.classes(), [Class { name: "8b".into(), students: engine.students() }]);
    assert_eq!(engine.students(), ["s001", "s002"]);
}

fn whole_state() -> Folder {
    let folder = Folder::new();
    copy_directory(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/stored/1/whole").as_ref(), &folder.path(""));
    folder
}

#[test]
fn a_whole_state_of_format_1_opens_with_its_corrections() {
    let folder = whole_state();
    let engine = Engine::open_existing(folder.path("state"), &Options::default()).unwrap();
    assert_eq!(export(&engine, Export::Responses), folder.read("responses.csv"));
    assert_eq!(engine.students(), ["s001", "s002", "s003", "s005"]);
    assert_eq!((engine.status().responses, engine.settings().mastery.struggling_after), (111, 8));
    assert_eq!(engine.settings().model, ModelSettings::default());

    let pinned = engine.student("s003", None).unwrap();
    assert_eq!((pinned.pinned, pinned.level.as_str()), (true, "strand"));
    let voided = engine.responses("s002").unwrap().into_iter().filter(|response| response.voided);
    assert_eq!(voided.map(|response| response.id.unwrap()).collect::<Vec<_>>(), ["e6"]);
    let retries = [("s001", "e1"), ("s004", "e4")]
        .map(|(student, id)| engine.observe(&Response::new(student, "fractions-1", true).with_id(id)).unwrap().status);
    assert_eq!(retries, [Outcome::Duplicate, Outcome::Skipped]);
    engine.close().unwrap();
    assert_eq!(files_holding(&folder.path("state"), "s004"), [] as [std::path::PathBuf; 0]);
}

#[test]
fn the_inbox_of_a_state_of_format_1_is_read_on_from_where_it_stood() {
    let folder = whole_state();
    let rejected = folder.read("state/rejected.jsonl");
    let read_inbox = || {
        let (status, log) = folder.daemon("--state state --skills skills.csv --watch inbox").terminate();
        let mut summaries = log.lines().filter(|line| line.contains(" summary "));
        assert!(
            status.success() && summaries.all(|line| line.ends_with("0 duplicates, 0 skipped, 0 rejected")),
            "{log}"
        );
        folder.ok("export responses --state state")
    };
    assert_eq!(read_inbox(), folder.read("responses.csv"));

    let rows = [
        ("inbox/dated.csv", "s001,decimals-2,2024-09-04,1\n"),
        ("inbox/timed.csv", "s001,area-1,2024-09-05T09:00:00Z,1,e97\n"),
        ("inbox/untimed.csv", "s005,angles-2,1\n"),
    ];
    for (file, row) in rows {
        folder.write(file, folder.read(file) + row);
    }
    let responses = read_inbox();
    let released = folder.read("responses.csv");
    assert!(responses.lines().zip(released.lines()).all(|(now, then)| now.starts_with(then)), "{responses}");
    assert_eq!(responses.lines().count(), released.lines().count() + 3, "{responses}");
    assert_eq!(folder.read("state/rejected.jsonl"), rejected);
}

#[test]
fn parameters_exported_under_format_1_start_a_new_state() {
    let folder = whole_state();
    folder.write("one.csv", "student,item,correct\ns009,elsewhere,1\n");
    folder.ok("replay one.csv --skills skills.csv --parameters parameters.csv --freeze --state second");
    let exported = folder.ok("export parameters --state second");
    let released = folder.read("parameters.csv");
    let lost: Vec<_> = released.lines().filter(|&row| !exported.lines().any(|kept| kept == row)).collect();
    assert_eq!(lost, [] as [&str; 0]);
}

#[test]
fn a_cursor_of_an_earlier_model_is_refused_even_if_its_estimates_are_gone() {
    let [kept, deleted] = [false, true].map(|deletes| {
        let folder = whole_state();
        if deletes {
            std::fs::remove_dir_all(folder.path("state/estimates")).unwrap();
        }
        let open = || Engine::open_existing(folder.path("state"), &Options::default()).unwrap();
        // The feed ended at dae822b3-22.
        assert!(matches!(open().changes("dae822b3-1".parse().unwrap(), 1), Err(Error::StaleCursor)));
        let cursor = open().cursor();
        assert_eq!(open().changes(cursor, 1).unwrap().cursor, cursor);
        open().changes(Cursor::default(), 99).unwrap().changes
    });
    assert!(kept == deleted && !kept.is_empty());
}
