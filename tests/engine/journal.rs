//! A journal that is replaced, cut or damaged is noticed, and a repair saves what is left.

use std::fs;

use grainwise::{Detail, Engine, Error, Export, Options, Response, Unreadable};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::{Folder, copy_directory, export, exports, files_under, simulated};

fn open(folder: &Folder, state: &str) -> grainwise::Result<Engine> {
    Engine::open(folder.path(state), &Options::default())
}

/// A state written in many frames, whose students come in all along.
fn written() -> (Folder, Engine) {
    let (folder, (options, mut responses)) = (Folder::new(), simulated(20, 30));
    responses.sort_by(|one, other| one.student.cmp(&other.student));
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    responses.chunks(10).for_each(|chunk| drop(engine.observe_all(chunk).unwrap()));
    (folder, engine)
}

fn one_more() -> Response {
    Response::new("new", "q", true).with_id("new")
}

fn edit_journal(folder: &Folder, edit: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(folder.path("state/journal")).unwrap();
    edit(&mut bytes);
    folder.write("state/journal", bytes);
}

/// The exported responses without their order, each student's in turn.
fn responses(engine: &Engine) -> Vec<String> {
    let table = export(engine, Export::Responses);
    let mut rows: Vec<String> = table.lines().skip(1).map(|row| row.rsplit_once(',').unwrap().0.into()).collect();
    rows.sort_by(|one, other| one.split(',').next().cmp(&other.split(',').next()));
    rows
}

#[test]
fn a_journal_deleted_or_replaced_by_an_older_copy_takes_no_more_and_is_put_back_whole() {
    for is_deleted in [true, false] {
        let (folder, engine) = written();
        fs::copy(folder.path("state/journal"), folder.path("older")).unwrap();
        engine.observe(&Response::new("s001", "q", true)).unwrap();
        let journal = folder.path("state/journal");
        if is_deleted { fs::remove_file(journal) } else { fs::rename(folder.path("older"), journal) }.unwrap();
        assert!(matches!(engine.observe(&one_more()), Err(Error::Halted(cause)) if cause.contains("put back whole")));
        drop(engine);
        assert_eq!(open(&folder, "state").unwrap().status().responses, 601);
    }
}

#[test]
fn a_journal_cut_or_swapped_while_in_use_is_refused_at_the_next_start_and_repaired_whole() {
    for is_cut in [true, false] {
        let ((folder, engine), (other, _)) = (written(), written());
        let expected = responses(&engine);
        if is_cut {
            edit_journal(&folder, |bytes| bytes.truncate(bytes.len() / 2));
        } else {
            fs::rename(other.path("state/journal"), folder.path("state/journal")).unwrap();
        }
        assert!(matches!(engine.observe(&one_more()), Err(Error::Halted(_))));
        drop(engine);
        for _ in 0..2 {
            assert!(
                matches!(open(&folder, "state"), Err(Error::Storage(message)) if message.contains("grainwise repair"))
            );
        }
        let repair = Engine::repair(folder.path("state"), folder.path("repaired")).unwrap();
        assert!(repair.restored > 0 && repair.responses == 600);
        assert_eq!(responses(&open(&folder, "repaired").unwrap()), expected);
    }
}

#[test]
fn damage_to_an_old_frame_stops_the_first_write_and_a_repair_gives_the_same_estimates() {
    let (folder, engine) = written();
    engine.void("s020", "r599").unwrap();
    engine.erase(&["s002"]).unwrap();
    engine.rebuild(&Options::default()).unwrap();
    (0..40).for_each(|n| drop(engine.observe(&Response::new("late", "q0001", n % 3 > 0)).unwrap()));
    let (expected, length) = (exports(&engine), engine.status().journal_bytes as usize);
    drop(engine);
    edit_journal(&folder, |bytes| bytes[length - 500] ^= 1);
    let engine = open(&folder, "state").unwrap();
    assert!(matches!(engine.observe(&one_more()), Err(Error::Halted(cause)) if cause.contains("is damaged at byte")));
    assert!(matches!(engine.check(), Err(Error::Storage(Detail { kind: Unreadable::Frame(_), .. }))));
    drop(engine);

    let repair = Engine::repair(folder.path("state"), folder.path("repaired")).unwrap();
    assert_eq!((repair.restored, repair.restored_bytes.len(), repair.lost_bytes.len()), (1, 1, 0));
    let repaired = open(&folder, "repaired").unwrap();
    assert!(repaired.check().is_ok() && exports(&repaired) == expected);
    assert_eq!(
        repaired.observe(&Response::new("s002", "q", true).with_id("r1")).unwrap().status,
        grainwise::Outcome::Skipped
    );
}

#[test]
fn wherever_the_damage_is_a_repair_gives_no_response_to_the_wrong_student_or_item() {
    let (original, engine) = written();
    let expected = responses(&engine);
    drop(engine);
    let mut random = Pcg64::seed_from_u64(1);
    for has_estimates in [true, false].repeat(12) {
        let folder = Folder::new();
        copy_directory(&original.path("state"), &folder.path("state"));
        edit_journal(&folder, |bytes| {
            // The first frame holds the skills table, and is most of the file.
            let from = if random.random_bool(0.2) { 24 } else { bytes.len() - 8000 };
            let at = random.random_range(from..bytes.len() - 100);
            bytes[at..at + 60].fill(0xff);
        });
        if !has_estimates {
            fs::remove_dir_all(folder.path("state/estimates")).unwrap();
        }
        let repair = Engine::repair(folder.path("state"), folder.path("repaired")).unwrap();
        let saved = responses(&open(&folder, "repaired").unwrap());
        assert_eq!((repair.lost_bytes.is_empty(), saved.len() as u64), (has_estimates, repair.responses));
        assert!(if has_estimates { saved == expected } else { saved.len() >= 580 });
        for row in saved {
            let agrees = |truth: &String| {
                truth
                    .split(',')
                    .zip(row.split(','))
                    .all(|(truth, cell)| truth == cell || repair.stand_ins.contains(&cell.into()))
            };
            assert!(expected.iter().any(agrees), "{row}");
        }
    }
}

#[test]
fn deleting_the_lock_file_lets_no_second_writer_in() {
    let (folder, _engine) = written();
    fs::remove_file(folder.path("state/lock")).unwrap();
    assert!(matches!(open(&folder, "state"), Err(Error::Locked(_))));
}

#[test]
fn whichever_file_of_the_estimates_is_lost_no_student_comes_back_older() {
    let (folder, students) = (Folder::new(), (0..40).map(|n| format!("s{n}")));
    let engine = open(&folder, "state").unwrap();
    // Many skills make records large enough for sled to keep their leaves in files of their own.
    let answer = |student: &String, n: usize| {
        Response::new(student, format!("q{n}"), !n.is_multiple_of(3)).with_skill(format!("k{n}"))
    };
    for skills in [0..600, 0..1, 1..2] {
        let responses: Vec<_> = skills.flat_map(|n| students.clone().map(move |student| answer(&student, n))).collect();
        engine.observe_all(&responses).unwrap();
        engine.checkpoint().unwrap();
    }
    drop(engine);
    let files = files_under(&folder.path("state/estimates"));
    assert!(files.len() > 5);
    for lost in files.iter().rev().take(12) {
        let copy = Folder::new();
        copy_directory(&folder.path("state"), &copy.path("state"));
        fs::remove_file(copy.path("state").join(lost.strip_prefix(folder.path("state")).unwrap())).unwrap();
        let engine = open(&copy, "state").unwrap();
        assert!(students.clone().all(|student| engine.student(&student, None).unwrap().responses == 602), "{lost:?}");
    }
}
