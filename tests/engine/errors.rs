//! Errors carry their facts beside their wording.

use grainwise::{Detail, Engine, Error, Invalid, Missing, ModelSettings, Options, Response, Unreadable};

use crate::{replay, support::Folder};

fn invalid<T>(result: Result<T, Error>) -> (Invalid, String) {
    let Err(Error::Input(detail)) = result else { panic!("it was not refused as input") };
    (detail.kind.clone(), detail.to_string())
}

#[test]
fn bad_input_says_what_was_bad() {
    let (folder, engine) = (Folder::new(), Engine::in_memory(&Options::default()).unwrap());
    engine.observe(&Response::new("s1", "q1", true).with_skill("add")).unwrap();
    assert_eq!(
        invalid(engine.pin("s1", Some("unit"))),
        (Invalid::UnknownLevel("unit".into()), r#"there is no level "unit"; the levels are overall, skill"#.into())
    );
    let model = Some(ModelSettings { hazard: 2.0, ..Default::default() });
    assert_eq!(
        invalid(engine.reconfigure(&Options { model, ..Default::default() })).0,
        Invalid::Setting("model.hazard".into())
    );
    assert!(matches!(invalid(Engine::open_existing(folder.path("none"), &Options::default())).0, Invalid::NoState(_)));
    let (Invalid::File { name, line: Some(2), reason }, message) = invalid(replay(&engine, "[\n{]")) else { panic!() };
    assert_eq!((&*name, message), ("log.csv", format!("log.csv:2: {reason}")));
    assert!(
        matches!(engine.void("s1", "a"), Err(Error::NotFound(Detail { kind: Missing::Response(id), .. })) if id == "a")
    );
}

#[test]
fn a_journal_of_another_version_gives_that_version() {
    let folder = Folder::new();
    folder.write("state/journal", [&b"grainwise-j\n"[..], &99_u32.to_le_bytes(), &[0; 8]].concat());
    let opened = Engine::open(folder.path("state"), &Options::default());
    assert!(matches!(opened, Err(Error::Storage(Detail { kind: Unreadable::Version(99), .. }))));
}
