//! More students than fit in memory or in one tree, and files that take long to learn.

use std::{cell::Cell, fs};

use grainwise::{Engine, Export, Options, ReplayOptions, Response};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    clean, counts,
    support::{Folder, copy_directory, export, exports},
};

const STUDENTS: usize = 34_000;

fn round(number: usize) -> Vec<Response> {
    let response = |n: usize| {
        Response::new(format!("s{n}"), format!("q{}", (n + number) % 7), !n.is_multiple_of(3)).with_skill("k")
    };
    (0..STUDENTS).map(response).collect()
}

fn students(engine: &Engine) -> String {
    export(engine, Export::Students)
}

#[test]
fn students_in_several_trees_come_back_whole_from_a_crash_a_backup_and_a_lost_tree() {
    let (folder, mut options, rounds) = (Folder::new(), Options::default(), [0, 1, 2].map(round));
    (options.store.cache_mb, options.store.checkpoint_seconds) = (8.0, f64::INFINITY);
    let expected = students(&clean(&Options::default(), &rounds.concat()));
    let open = |name: &str| Engine::open(folder.path(name), &options).unwrap();
    let engine = open("state");
    engine.observe_all(&rounds[0]).unwrap();
    engine.observe_all(&rounds[1]).unwrap();
    engine.checkpoint().unwrap();
    engine.observe_all(&rounds[2]).unwrap();
    for name in ["crashed", "maimed"] {
        copy_directory(&folder.path("state"), &folder.path(name));
    }
    let estimates =
        |name: &str| folder.path(name).join("estimates").read_dir().unwrap().next().unwrap().unwrap().path();
    fs::remove_dir_all(estimates("maimed").join("shard-1")).unwrap();
    engine.backup(folder.path("backup")).unwrap();
    assert!(students(&engine) == expected);
    drop(engine);
    for name in ["state", "crashed", "backup", "maimed"] {
        let before = estimates(name);
        assert!(students(&open(name)) == expected, "{name}");
        // Estimates that are made again get the next number.
        assert_eq!(estimates(name) == before, name != "maimed", "{name}");
    }
}

#[test]
fn a_start_drops_most_of_an_unfinished_file_but_nothing_from_before_an_acknowledgement() {
    const ROWS: u64 = 70_000;
    let rows: String = (0..ROWS).map(|n| format!("s{},q{},{},{n:040}\n", n % 50, n % 7, n % 3 % 2)).collect();
    let (folder, mut options, csv) = (Folder::new(), Options::default(), format!("student,item,correct,id\n{rows}"));
    options.store.checkpoint_seconds = f64::INFINITY;
    let open = |name: &str| Engine::open(folder.path(name), &options).unwrap();
    let (engine, passed) = (open("state"), Cell::new(0));
    engine.checkpoint().unwrap();
    let crash_after_three_slices = |rows: u64| {
        passed.update(|passed| passed + rows);
        if passed.get() == 3 * rows {
            copy_directory(&folder.path("state"), &folder.path("unacknowledged"));
            // A duplicate is acknowledged without a frame of its own.
            engine.observe(&Response::new("s0", "q0", false).with_id("0".repeat(40))).unwrap();
            copy_directory(&folder.path("state"), &folder.path("acknowledged"));
        }
    };
    let log = engine.reader().parse_log("log.csv", csv.as_bytes()).unwrap();
    engine
        .replay(vec![log], ReplayOptions { progress: Some(&crash_after_three_slices), ..Default::default() })
        .unwrap();
    copy_directory(&folder.path("state"), &folder.path("finished"));

    let held = ["unacknowledged", "acknowledged", "finished"].map(|name| {
        let held = open(name).status().responses;
        let again = open(name);
        assert_eq!(counts(&again, &csv), (ROWS - held, held), "{name}");
        assert!(exports(&again) == exports(&engine), "{name}");
        held
    });
    assert!(held[0] > 0 && 3 * held[0] == held[1] && held[2] == ROWS, "{held:?}");
}

#[test]
fn students_who_keep_leaving_memory_end_as_they_would_had_they_stayed() {
    // A few come back all the time and most seldom, so that spilled records die at very different rates.
    let (folder, mut options) = (Folder::new(), Options::default());
    let row = |n: u64| {
        let lot = xxh3_64(&n.to_le_bytes());
        format!("s{},q{},{},k{}\n", (lot % 6000) >> ((lot >> 32) % 3), n % 7, n % 3 % 2, n % 7)
    };
    let files = [0..50_000, 50_000..60_000].map(|rows| {
        let with_ids: String = rows.map(|n| format!("r{n},{},{}", 1_700_000_000 + n, row(n))).collect();
        format!("id,time,student,item,correct,skill\n{with_ids}")
    });
    let learn = |engine: Engine| {
        assert_eq!(counts(&engine, &files[0]), (50_000, 0));
        let live: Vec<_> = engine.reader().parse_log("live.csv", files[1].as_bytes()).unwrap().responses().collect();
        for batch in live.chunks(200) {
            // A retry reads students in and lets them go unchanged, perhaps before they have been written.
            (0..2).for_each(|_| drop(engine.observe_all(batch).unwrap()));
        }
        exports(&engine)
    };
    let expected = learn(Engine::in_memory(&options).unwrap());
    for (name, seconds) in [("never", f64::INFINITY), ("constantly", 0.0)] {
        (options.store.cache_mb, options.store.checkpoint_seconds) = (0.5, seconds);
        let open = || Engine::open(folder.path(name), &options).unwrap();
        assert!(learn(open()) == expected, "{name}");
        assert!(exports(&open()) == expected, "{name}");
    }
}
