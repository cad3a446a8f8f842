//! Whatever happens to the process or the estimates, the journal gives the same state.

use std::fs;

use grainwise::{Engine, Error, Options, Outcome};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::{
    clean, during_rewrite,
    support::{Folder, copy_directory, eventually, exports, files_under, simulated},
};

fn reopen(folder: &Folder, state: &str) -> Engine {
    Engine::open_existing(folder.path(state), &Options::default()).unwrap()
}

#[test]
fn one_huge_request_is_learned_as_small_ones_are_and_as_its_journal_is() {
    let (folder, (options, responses)) = (Folder::new(), simulated(70, 1_000));
    let small = Engine::in_memory(&options).unwrap();
    responses.chunks(1_000).for_each(|chunk| drop(small.observe_all(chunk).unwrap()));
    let huge = Engine::open(folder.path("state"), &options).unwrap();
    huge.observe_all(&responses).unwrap();
    let learned = exports(&huge);
    huge.close().unwrap();
    fs::remove_dir_all(folder.path("state/estimates")).unwrap();
    assert!(learned == exports(&small) && learned == exports(&reopen(&folder, "state")));
}

#[test]
fn restarts_crashes_checkpoints_and_evictions_leave_the_same_bits() {
    let (mut options, responses) = simulated(30, 120);
    let expected = exports(&clean(&options, &responses));
    for seed in 0..4 {
        let (folder, mut random, mut state) = (Folder::new(), Pcg64::seed_from_u64(seed), 0);
        options.store.cache_mb = [0.0, 0.02, 512.0][seed as usize % 3];
        let open = |state: usize| Engine::open(folder.path(&state.to_string()), &options).unwrap();
        let (mut engine, mut rest) = (open(state), responses.as_slice());
        while let Some(chunk) =
            rest.split_off(..rest.len().min(random.random_range(1..300))).filter(|chunk| !chunk.is_empty())
        {
            engine.observe_all(chunk).unwrap();
            match random.random_range(0..5) {
                0 => engine.checkpoint().unwrap(),
                1 => {
                    drop(engine);
                    engine = open(state);
                }
                2 => {
                    // A copy of a directory in use is what a crash would leave, at best.
                    copy_directory(&folder.path(&state.to_string()), &folder.path(&(state + 1).to_string()));
                    state += 1;
                    engine = open(state);
                }
                _ => {}
            }
        }
        assert!(exports(&engine) == expected, "seed {seed}");
    }
}

#[test]
fn a_journal_cut_at_any_byte_of_its_last_batch_loses_that_batch_whole_and_takes_it_again() {
    let (folder, (options, responses)) = (Folder::new(), simulated(3, 20));
    let (earlier, last) = responses.split_at(responses.len() - 3);
    let expected = [earlier, &responses].map(|responses| exports(&clean(&options, responses)));
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    engine.observe_all(earlier).unwrap();
    engine.checkpoint().unwrap();
    copy_directory(&folder.path("state"), &folder.path("behind"));
    let length = || fs::metadata(folder.path("state/journal")).unwrap().len() as usize;
    let start = length();
    engine.observe_all(last).unwrap();
    let end = length();
    drop(engine);
    let journal = fs::read(folder.path("state/journal")).unwrap();
    for cut in start..end {
        let copy = format!("cut-{cut}");
        copy_directory(&folder.path("behind"), &folder.path(&copy));
        folder.write(&format!("{copy}/journal"), &journal[..cut]);
        let engine = reopen(&folder, &copy);
        assert!(exports(&engine) == expected[0], "cut at {cut}");
        assert!(engine.observe_all(last).unwrap().iter().all(|verdict| verdict.status == Outcome::Applied));
        drop(engine);
        assert!(exports(&reopen(&folder, &copy)) == expected[1], "cut at {cut}");
    }
}

#[test]
fn deleted_or_damaged_estimates_are_rebuilt_with_the_feed_intact() {
    let (folder, (options, responses)) = (Folder::new(), simulated(40, 100));
    let (earlier, later) = responses.split_at(3500);
    let expected = exports(&clean(&options, &responses));
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    engine.observe_all(earlier).unwrap();
    let cursor = engine.cursor();
    drop(engine);
    for seed in 0..18 {
        let (mut random, copy) = (Pcg64::seed_from_u64(seed), format!("copy-{seed}"));
        if seed == 9 {
            // A second start leaves a snapshot, after which sled no longer checks its whole log on opening.
            drop(reopen(&folder, "state"));
        }
        copy_directory(&folder.path("state"), &folder.path(&copy));
        for file in files_under(&folder.path(&format!("{copy}/estimates"))) {
            let mut bytes = fs::read(&file).unwrap();
            let used = bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0) + 1;
            match seed % 9 {
                0 => fs::remove_file(&file).unwrap(),
                1 => fs::write(&file, &bytes[..used / 2]).unwrap(),
                2 => fs::write(&file, bytes.iter().map(|_| random.random()).collect::<Vec<u8>>()).unwrap(),
                _ if file.ends_with("db") => {
                    (0..seed % 9).for_each(|_| bytes[random.random_range(0..used)] ^= 1 << random.random_range(0..8));
                    fs::write(&file, bytes).unwrap();
                }
                _ => {}
            }
        }
        let engine = reopen(&folder, &copy);
        assert_eq!(engine.cursor(), cursor, "seed {seed}");
        engine.observe_all(later).unwrap();
        assert!(exports(&engine) == expected, "seed {seed}");
        engine.close().unwrap();
    }
}

#[test]
fn damage_to_acknowledged_data_is_refused_and_never_cut_off() {
    let (folder, (options, responses)) = (Folder::new(), simulated(3, 20));
    Engine::open(folder.path("state"), &options).unwrap().observe_all(&responses).unwrap();
    fs::remove_dir_all(folder.path("state/estimates")).unwrap();
    let mut journal = fs::read(folder.path("state/journal")).unwrap();
    *journal.iter_mut().nth_back(100).unwrap() ^= 1;
    folder.write("state/journal", &journal);
    let error = Engine::open(folder.path("state"), &options).err().unwrap().to_string();
    assert!(error.contains("damaged at byte") && error.contains("restore a backup"), "{error}");
    assert_eq!(fs::read(folder.path("state/journal")).unwrap(), journal);
}

#[test]
fn another_format_version_is_refused_by_number() {
    let folder = Folder::new();
    drop(Engine::open(folder.path("state"), &Options::default()).unwrap());
    let mut journal = fs::read(folder.path("state/journal")).unwrap();
    journal[12] = 99;
    folder.write("state/journal", journal);
    let error = Engine::open(folder.path("state"), &Options::default()).err().unwrap();
    assert!(error.to_string().contains("format version 99"), "{error}");
}

#[test]
fn a_lost_journal_is_not_mistaken_for_a_new_state() {
    let folder = Folder::new();
    drop(Engine::open(folder.path("state"), &Options::default()).unwrap());
    fs::remove_file(folder.path("state/journal")).unwrap();
    let error = Engine::open(folder.path("state"), &Options::default()).err().unwrap();
    assert!(error.to_string().contains("no journal"), "{error}");
}

#[test]
fn a_second_writer_is_refused_until_the_first_closes() {
    let folder = Folder::new();
    let first = Engine::open(folder.path("state"), &Options::default()).unwrap();
    assert!(matches!(Engine::open(folder.path("state"), &Options::default()), Err(Error::Locked(_))));
    first.close().unwrap();
    reopen(&folder, "state");
}

#[test]
fn a_backup_restarted_goes_on_exactly_as_the_original() {
    let (folder, (options, responses)) = (Folder::new(), simulated(20, 100));
    let (first, second) = responses.split_at(1200);
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    engine.observe_all(first).unwrap();
    engine.backup(folder.path("backup")).unwrap();
    assert!(engine.backup(folder.path("backup")).unwrap_err().is_bad_input());
    assert!(engine.backup(folder.path("state/inside")).unwrap_err().is_bad_input());
    engine.observe_all(second).unwrap();

    let restored = reopen(&folder, "backup");
    assert!(matches!(restored.changes(engine.cursor(), 1), Err(Error::StaleCursor)));
    restored.observe_all(second).unwrap();
    assert!(exports(&restored) == exports(&engine));
}

#[test]
fn a_backup_taken_during_writes_is_a_whole_beginning_of_the_history() {
    let (folder, (mut options, responses)) = (Folder::new(), simulated(30, 100));
    (options.store.cache_mb, options.store.checkpoint_seconds) = (0.03, 0.0);
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    // A backup reads this file half way through, and a pipe holds it there.
    assert!(folder.command_of("mkfifo", ["state/rejected.jsonl"]).status().unwrap().success());
    let write = |responses: &[_]| responses.chunks(10).for_each(|chunk| drop(engine.observe_all(chunk).unwrap()));
    for (name, round) in ["a", "b", "c"].into_iter().zip(responses.chunks(1000)) {
        write(&round[..100]);
        let before = engine.status().responses;
        std::thread::scope(|scope| {
            scope.spawn(|| engine.backup(folder.path(name)).unwrap());
            write(&round[100..900]);
            let _pipe = fs::OpenOptions::new().write(true).open(folder.path("state/rejected.jsonl")).unwrap();
            write(&round[900..]);
            assert!(!folder.path(name).join("journal").exists());
        });
        let copy = reopen(&folder, name);
        let held = copy.status().responses;
        assert!((before..=before + 800).contains(&held), "{held}");
        assert!(exports(&copy) == exports(&clean(&options, &responses[..held as usize])));
    }
}

#[test]
fn damage_met_during_a_rebuild_leaves_the_rebuilds_estimates_alone() {
    let (folder, (options, responses)) = (Folder::new(), simulated(200, 20));
    Engine::open(folder.path("state"), &options).unwrap().observe_all(&responses).unwrap();
    let engine = reopen(&folder, "state");
    let (damaged, rebuilt) = (folder.path("state/estimates/1"), folder.path("state/estimates/2"));
    let meet_damage = || {
        eventually("the rebuild's estimates", || rebuilt.join("db").exists());
        for file in files_under(&damaged) {
            fs::write(&file, vec![0; fs::metadata(&file).unwrap().len() as usize]).unwrap();
        }
        engine.students().iter().for_each(|student| drop(engine.student(student, None).unwrap()));
        assert!(!damaged.exists() && rebuilt.exists());
    };
    during_rewrite(&engine, || drop(engine.rebuild(&Options::default()).unwrap()), meet_damage);
    assert!(rebuilt.exists() && fs::read_dir(folder.path("state/estimates")).unwrap().count() == 1);
    assert!(exports(&engine) == exports(&clean(&options, &responses)));
}

#[test]
fn disk_use_stays_proportional_to_the_data_over_many_checkpoints() {
    let (folder, (options, responses)) = (Folder::new(), simulated(40, 200));
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    let mut most = 0;
    for chunk in responses.chunks(10) {
        engine.observe_all(chunk).unwrap();
        engine.checkpoint().unwrap();
        most = most.max(engine.status().estimates_bytes);
    }
    assert!(most < 24 << 20, "{most} bytes");
    drop(engine);
    assert!(exports(&reopen(&folder, "state")) == exports(&clean(&options, &responses)));
}
