//! Journals as each format version wrote them. A later release must open every one whole.

use grainwise::{Engine, Export, Options, Outcome, Response};

use crate::{
    counts,
    support::{Folder, export},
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
