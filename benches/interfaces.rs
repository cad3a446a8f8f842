//! One log through each durable way in, and the cost of queries:
//! `cargo bench --bench interfaces -- [FOLDER]`, where the folder has `events.csv` and `skills.csv`.
//! Without one, the log is simulated.

#[path = "../tests/support/mod.rs"]
mod support;

use std::{
    hint::black_box,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use grainwise::{
    Daemon, DaemonOptions, Engine, ExamItem, Focus, InputSettings, Options, Response, Time, source::Reader,
};
use support::Folder;
use xxhash_rust::xxh3::xxh3_64;

/// The same as the binary's, so that the ways in differ in nothing else.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Way<'a> = &'a dyn Fn(&Folder) -> Duration;
type Query<'a> = &'a dyn Fn(&Response);

const RUNS: usize = 7;
const BATCH: usize = 4096;

fn main() {
    let scratch = Folder::new();
    let given = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let data = given.map_or_else(
        || {
            scratch.ok("simulate --students 2000 --responses 250 --out data");
            scratch.path("data")
        },
        |folder| PathBuf::from(folder).canonicalize().unwrap(),
    );
    let reader = Reader::new(&InputSettings::default(), &[], Time::now());
    let options = Options::with_skills(reader.read_skills(&data.join("skills.csv")).unwrap());
    let responses: Vec<Response> = reader.read_log(&data.join("events.csv")).unwrap().responses().collect();

    let ways: [(&str, Way); 5] = [
        ("replay, whole process", &|folder| replay(folder, &data)),
        ("inbox, to the stop's checkpoint", &|folder| inbox(folder, &data)),
        ("channel, batches of 4,096, to the stop's checkpoint", &|folder| channel(folder, &options, &responses)),
        ("observe_all, batches of 4,096, to the checkpoint", &|folder| direct(folder, &options, &responses)),
        ("HTTP, four batches of 1,000 in flight, to the stop's checkpoint", &|folder| http(folder, &data, &responses)),
    ];
    let runs: Vec<_> = (0..RUNS).map(|_| ways.map(|(_, way)| checked(way, responses.len()))).collect();
    let rate = |way: usize| responses.len() as f64 / runs.iter().map(|run| run[way]).min().unwrap().as_secs_f64();
    for (way, (name, _)) in ways.iter().enumerate() {
        println!("{name}: {:.0} responses/s ({:.2} of replay)", rate(way), rate(way) / rate(0));
    }
    queries(&options, &responses);
    long_history();
}

fn median(times: impl Iterator<Item = Duration>) -> Duration {
    let mut times: Vec<Duration> = times.collect();
    times.sort_unstable();
    times[times.len() / 2]
}

fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let began = Instant::now();
    black_box(work());
    began.elapsed()
}

fn checked(way: Way, responses: usize) -> Duration {
    let folder = Folder::new();
    let time = way(&folder);
    assert_eq!(folder.json("status --state state")["responses"], responses);
    time
}

fn replay(folder: &Folder, data: &Path) -> Duration {
    let mut command = folder.command("replay --state state --skills");
    timed(|| command.args([data.join("skills.csv"), data.join("events.csv")]).output().unwrap())
}

fn inbox(folder: &Folder, data: &Path) -> Duration {
    for name in ["events.csv", "skills.csv"] {
        std::fs::copy(data.join(name), folder.path(name)).unwrap();
    }
    let daemon = folder.daemon("--state state --skills skills.csv --watch inbox");
    timed(|| {
        std::fs::rename(folder.path("events.csv"), folder.path("inbox/events.csv")).unwrap();
        daemon.terminate()
    })
}

fn channel(folder: &Folder, options: &Options, responses: &[Response]) -> Duration {
    let batches: Vec<Vec<Response>> = responses.chunks(BATCH).map(<[_]>::to_vec).collect();
    let daemon = Daemon::start(Engine::open(folder.path("state"), options).unwrap(), DaemonOptions::default()).unwrap();
    let sender = daemon.sender();
    timed(|| {
        let receipts: Vec<_> = batches.into_iter().map(|batch| sender.send(batch).unwrap()).collect();
        receipts.into_iter().for_each(|receipt| drop(receipt.wait().unwrap()));
        daemon.stop().unwrap();
    })
}

fn direct(folder: &Folder, options: &Options, responses: &[Response]) -> Duration {
    let engine = Engine::open(folder.path("state"), options).unwrap();
    timed(|| {
        responses.chunks(BATCH).for_each(|batch| drop(engine.observe_all(batch).unwrap()));
        engine.checkpoint().unwrap();
    })
}

/// A student's responses keep to one connection, and so stay in order.
fn http(folder: &Folder, data: &Path, responses: &[Response]) -> Duration {
    const IN_FLIGHT: u64 = 4;
    std::fs::copy(data.join("skills.csv"), folder.path("skills.csv")).unwrap();
    let daemon = folder.daemon("--state state --skills skills.csv --listen 0");
    let bodies = |connection| -> Vec<String> {
        let own = responses.iter().filter(|r| xxh3_64(r.student.as_bytes()) % IN_FLIGHT == connection);
        own.collect::<Vec<_>>().chunks(1000).map(|batch| support::as_json(batch.iter().copied())).collect()
    };
    let connections: Vec<_> = (0..IN_FLIGHT).map(bodies).collect();
    timed(|| {
        std::thread::scope(|scope| {
            for bodies in &connections {
                scope.spawn(|| {
                    bodies.iter().for_each(|body| assert_eq!(daemon.call("POST /v1/responses", body).status, 200))
                });
            }
        });
        daemon.terminate()
    })
}

fn queries(options: &Options, responses: &[Response]) {
    let engine = Engine::in_memory(options).unwrap();
    let (earlier, last) = responses.split_at(responses.len() - 1000);
    engine.observe_all(earlier).unwrap();
    let exam: Vec<ExamItem> =
        last[..40].iter().map(|r| ExamItem { item: r.item.clone(), tags: Vec::new(), points: 1.0 }).collect();
    let all = Focus::default();
    let queries: [(&str, Query); 9] = [
        ("observe, in memory", &|r| drop(black_box(engine.observe(r)))),
        ("predict one item", &|r| drop(black_box(engine.predict(&r.student, &[&r.item], None)))),
        ("student", &|r| drop(black_box(engine.student(&r.student, None)))),
        ("mastery of every skill", &|r| drop(black_box(engine.mastery(&r.student, &all)))),
        ("advice", &|r| drop(black_box(engine.advice(&r.student, &all, 5)))),
        ("next", &|r| drop(black_box(engine.next(&r.student, &all, &Default::default())))),
        ("due", &|r| drop(black_box(engine.due(&[&r.student], &all, 5)))),
        ("student, a moment ago", &|r| {
            drop(black_box(engine.student(&r.student, r.time.map(|time| Time(time.0 - 1)))))
        }),
        ("forecast of 40 items", &|r| drop(black_box(engine.forecast(&[&r.student], &exam, None)))),
    ];
    for (name, query) in queries {
        println!("{name}: median {:.1} µs", median(last.iter().map(|r| timed(|| query(r)))).as_secs_f64() * 1e6);
    }
}

/// One student's responses, each stored and acknowledged alone.
fn long_history() {
    let (folder, (options, responses)) = (Folder::new(), support::simulated(1, 100_000));
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    let times: Vec<Duration> = responses.iter().map(|response| timed(|| engine.observe(response).unwrap())).collect();
    let around = |n: usize| median(times[n - 99..n + 99].iter().copied()).as_secs_f64() * 1e6;
    println!("one student's 100th response: {:.0} µs; their 100,000th: {:.0} µs", around(100), around(99_900));
    let (student, all) = (&responses[0].student, Focus::default());
    let next = median((0..99).map(|_| timed(|| engine.next(student, &all, &Default::default()).unwrap())));
    println!("next, after those: {:.0} µs", next.as_secs_f64() * 1e6);
}
