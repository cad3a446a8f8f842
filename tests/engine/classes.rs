//! Classes, and lists of students.

use grainwise::{Engine, Error, Options, Response};

use crate::support::{Folder, files_holding};

#[test]
fn a_class_and_its_token_outlast_restarts_rebuilds_and_an_erasure_of_one_of_its_students() {
    let folder = Folder::new();
    let open = || Engine::open(folder.path("state"), &Options::default()).unwrap();
    let token = open().set_class("8b", &["stayer", "leaver", "stayer "]).unwrap();
    let engine = open();
    engine.rebuild(&Options::default()).unwrap();
    assert_eq!(engine.class_named("8b").unwrap().students, ["stayer", "leaver"]);
    assert_eq!(engine.erase(&["leaver"]).unwrap().erased, 1);
    assert!(files_holding(&folder.path("state"), "leaver").is_empty());
    engine.observe(&Response::new("leaver", "q1", true)).unwrap();
    assert_eq!(engine.class_named("8b").unwrap().students, ["stayer"]);

    assert_eq!(engine.set_class("8b", &["newcomer"]).unwrap(), token);
    let second = engine.replace_class_token("8b").unwrap();
    assert_eq!([&token, &second].map(|token| engine.class_of_token(token)), [None, Some("8b".into())]);
    engine.revoke_class_token("8b").unwrap();
    drop(engine);
    assert_eq!(open().class_of_token(second), None);
    open().remove_class("8b").unwrap();
    assert!(matches!(open().class_named("8b"), Err(Error::NotFound(_))));
}

#[test]
fn pages_list_each_student_once_while_others_come_and_go() {
    let engine = Engine::in_memory(&Options::default()).unwrap();
    engine
        .observe_all(&(0..25).rev().map(|n| Response::new(format!("s{n:02}"), "q1", true)).collect::<Vec<_>>())
        .unwrap();
    let (all, mut listed, mut after) = (engine.students(), Vec::new(), None::<String>);
    loop {
        let page = engine.student_page(None, after.as_deref(), 5).unwrap();
        listed.extend(page.students.into_iter().map(|one| one.student));
        let Some(last) = page.next else { break };
        engine.erase(&[&last]).unwrap();
        engine.observe(&Response::new(format!("a-{last}"), "q1", true)).unwrap();
        after = Some(last);
    }
    assert_eq!(listed, all);
}

#[test]
fn an_erasure_that_did_not_wait_holds_at_once_and_ends_at_the_next_opening() {
    let folder = Folder::new();
    let engine = Engine::open(folder.path("state"), &Options::default()).unwrap();
    engine.observe_all(&["leaver", "stayer"].map(|name| Response::new(name, "q1", true))).unwrap();
    engine.erase_later(&["leaver"]).unwrap();
    assert!(!crate::support::exports(&engine).contains("leaver") && engine.status().unfinished_erasures == 1);
    folder.write("crashed/journal", std::fs::read(folder.path("state/journal")).unwrap());
    assert!(!files_holding(&folder.path("crashed"), "leaver").is_empty());
    let crashed = Engine::open(folder.path("crashed"), &Options::default()).unwrap();
    assert!(files_holding(&folder.path("crashed"), "leaver").is_empty() && crashed.students() == ["stayer"]);
}
