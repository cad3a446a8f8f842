//! Several courses in one state.

use grainwise::{Engine, Error, LaterErasures, Options, Response, StoreSettings};

use crate::{
    clean,
    support::{Folder, exports, files_holding, simulated},
};

fn answer(engine: &Engine, students: &[&str]) {
    engine.observe_all(&students.iter().map(|&name| Response::new(name, "q1", true)).collect::<Vec<_>>()).unwrap();
}

#[test]
fn courses_that_take_turns_in_little_memory_each_learn_as_they_would_alone() {
    let (folder, (options, responses)) = (Folder::new(), simulated(300, 30));
    let small = Options { store: StoreSettings { cache_mb: 0.5, ..Default::default() }, ..options.clone() };
    let coarse = Options { levels: vec!["strand".into()], ..options.clone() };
    let engine = Engine::open(folder.path("state"), &small).unwrap();
    let courses = [engine.clone(), engine.open_course("coarse", &coarse).unwrap()];
    std::thread::scope(|scope| {
        for course in &courses {
            scope.spawn(|| responses.chunks(500).for_each(|chunk| drop(course.observe_all(chunk).unwrap())));
        }
    });
    drop((engine, courses));
    let engine = Engine::open(folder.path("state"), &Options::default()).unwrap();
    assert!(exports(&engine) == exports(&clean(&options, &responses)));
    assert!(exports(&engine.course("coarse").unwrap()) == exports(&clean(&coarse, &responses)));
}

#[test]
fn a_course_must_be_made_first_and_its_name_stays_inside_the_state() {
    let folder = Folder::new();
    let engine = Engine::open(folder.path("state"), &Options::default()).unwrap();
    assert!(matches!(engine.course("french"), Err(Error::NotFound(_))));
    for name in ["", "..", "../beside", "a/b", ".hidden"] {
        assert!(matches!(engine.open_course(name, &Options::default()), Err(Error::Input(_))), "{name}");
    }
    assert!(engine.courses().unwrap().is_empty());
}

#[test]
fn erasures_backups_and_restores_cover_every_course_open_or_not() {
    let folder = Folder::new();
    let open = |name| Engine::open(folder.path(name), &Options::default()).unwrap();
    answer(&open("state"), &["leaver", "stayer"]);
    answer(&open("state").open_course("french", &Options::default()).unwrap(), &["leaver", "only-here", "stayer"]);
    open("state").backup(folder.path("backup")).unwrap();
    let erasure = open("state").erase(&["leaver", "only-here", "nobody"]).unwrap();
    assert_eq!((erasure.erased, erasure.responses, erasure.unknown), (2, 3, vec!["nobody".into()]));

    let restored = open("backup");
    assert_eq!(restored.course("french").unwrap().status().responses, 3);
    assert_eq!(restored.take_later_erasures(&LaterErasures::AtOrigin).unwrap(), 2);
    assert_eq!(restored.course("french").unwrap().students(), ["stayer"]);
    assert!(["leaver", "only-here"].iter().all(|name| files_holding(&folder.path(""), name).is_empty()));
}

#[test]
fn a_student_who_is_active_in_one_course_is_erased_from_none() {
    let engine = Engine::in_memory(&Options::default()).unwrap();
    let french = engine.open_course("french", &Options::default()).unwrap();
    let old = |name| Response::new(name, "q1", true).at("2020-01-01".parse().unwrap());
    engine.observe_all(&["gone", "moved-on"].map(old)).unwrap();
    answer(&french, &["moved-on"]);
    assert_eq!(engine.erase_inactive("2022-01-01".parse().unwrap()).unwrap().erased, 1);
    assert_eq!(engine.students(), ["moved-on"]);
}

#[test]
fn damage_to_one_course_is_found_and_repaired_and_keeps_no_other_down() {
    let folder = Folder::new();
    let engine = Engine::open(folder.path("state"), &Options::default()).unwrap();
    answer(&engine.open_course("french", &Options::default()).unwrap(), &["s1", "s2"]);
    engine.close().unwrap();
    let journal = std::fs::read(folder.path("state/courses/french/journal")).unwrap();
    folder.write("state/courses/french/journal", &journal[..journal.len() / 2]);
    let engine = Engine::open(folder.path("state"), &Options::default()).unwrap();
    answer(&engine, &["s1"]);
    assert!(engine.check().is_err());
    drop(engine);
    assert_eq!(Engine::repair(folder.path("state"), folder.path("repaired")).unwrap().courses["french"].responses, 2);
}
