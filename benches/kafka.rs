//! Replicas against librdkafka's mock cluster, which runs in this process:
//! `cargo bench --features kafka --bench kafka [-- DIR...]`. Each folder holds `events.csv` and `skills.csv`. Without
//! one, the students are simulated, and `-- million` runs a shard of a million of them.

#[path = "../tests/kafka/cluster.rs"]
mod cluster;
#[path = "../tests/support/mod.rs"]
mod support;

use std::{
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

use cluster::{Cluster, TOPIC, flush, standing};
use grainwise::{InputSettings, Response, Time, source::Reader};
use rdkafka::producer::{BaseProducer, BaseRecord};
use serde_json::json;
use support::{Folder, Running, TOKEN, simulated};

/// The mock keeps 5 MiB of a partition, so a longer log goes in rounds. The daemon is frozen while each is sent.
const ROUND: usize = 200_000;
const RUNS: usize = 5;
const CLIENTS: u64 = 16;

fn main() {
    let folder = Folder::new();
    folder.ok("simulate --students 1 --responses 1 --out data");
    let skills = folder.path("data/skills.csv");
    let logs: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    if logs == ["million"] {
        return reading("a million students", &simulated(1_000_000, 20).1, &skills, 1);
    }
    for log in &logs {
        let read =
            Reader::new(&InputSettings::default(), &[], Time::now()).read_log(&Path::new(log).join("events.csv"));
        reading(log, &read.unwrap().responses().collect::<Vec<_>>(), &Path::new(log).join("skills.csv"), RUNS);
    }
    if logs.is_empty() {
        for students in [2000, 20_000] {
            reading(&format!("{students} students"), &simulated(students, 200).1, &skills, RUNS);
        }
        let mut gaps: Vec<_> = (0..RUNS).map(|_| failover(&skills)).collect();
        gaps.sort();
        println!("over {RUNS} kills, the longest wait of any client: {gaps:.1?}");
    }
}

/// Each message is one response. Both are timed from the start of their processes, and the best run of each counts.
fn reading(name: &str, responses: &[Response], skills: &Path, runs: usize) {
    let line = |Response { student, item, correct, time, id, .. }: &Response| {
        let mut record = json!({"student": student, "item": item, "correct": correct, "time": time, "id": id});
        record.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        record.to_string()
    };
    let (lines, flags) = (responses.iter().map(line).collect::<Vec<_>>(), format!("--skills {}", skills.display()));
    let (mut replay, mut durable, mut whole) = (Duration::MAX, Duration::MAX, Duration::MAX);
    for run in 0..runs {
        let cluster = Cluster::new(1);
        cluster.folder.write("log.jsonl", lines.join("\n"));
        let began = Instant::now();
        cluster.folder.ok(&format!("replay log.jsonl {flags} --state replayed"));
        replay = replay.min(began.elapsed());
        let (replica, spent) = read_partition(&cluster, &lines, &flags);
        let memory = std::fs::read_to_string(format!("/proc/{}/status", replica.id())).unwrap();
        let began = Instant::now();
        assert!(replica.terminate().0.success());
        (durable, whole) = (durable.min(spent), whole.min(spent + began.elapsed()));
        if run == 0 {
            let (peak, status) =
                (memory.lines().find(|line| line.starts_with("VmHWM")), cluster.folder.json("status --state a"));
            println!(
                "{}; bytes of journal {}, of estimates {}",
                peak.unwrap(),
                status["journal_bytes"],
                status["estimates_bytes"]
            );
        }
        let counted = |state| cluster.folder.json(&format!("status --state {state}"))["responses"].take();
        assert_eq!(counted("a"), counted("replayed"));
    }
    let [replay, durable, whole] = [replay, durable, whole].map(|time| lines.len() as f64 / time.as_secs_f64());
    println!(
        "{name}, {} responses: replay {replay:.0}/s; partition {durable:.0}/s until durable ({:.2}), {whole:.0}/s with a stop ({:.2})",
        lines.len(),
        durable / replay,
        whole / replay
    );
}

fn read_partition(cluster: &Cluster, lines: &[String], flags: &str) -> (Running, Duration) {
    let settings = [("compression.type", "zstd"), ("linger.ms", "50"), ("queue.buffering.max.messages", "0")];
    let producer: BaseProducer = cluster.config(&settings).create().unwrap();
    let signal = |name: &str, replica: &Running| {
        cluster.folder.command_of("sh", ["-c", &format!("kill -{name} {}", replica.id())]).status().unwrap()
    };
    let (mut replica, mut spent) = (None, Duration::ZERO);
    for round in lines.chunks(ROUND) {
        round.iter().for_each(|line| producer.send(BaseRecord::<(), _>::to(TOPIC).payload(line)).unwrap());
        flush(&producer);
        let (end, began) = (cluster.end(TOPIC, 0), Instant::now());
        let replica = replica.get_or_insert_with(|| cluster.starting_replica("a", flags));
        signal("CONT", replica);
        while standing(replica)["offset"].as_i64() < Some(end) {
            std::thread::sleep(Duration::from_millis(10));
        }
        signal("STOP", replica);
        spent += began.elapsed();
    }
    let replica = replica.unwrap();
    signal("CONT", &replica);
    (replica, spent)
}

/// Clients post single responses to one replica as fast as it answers, and turn to the other when it is killed.
/// Returns the longest that any waited for a verdict, retry included.
fn failover(skills: &Path) -> Duration {
    let (cluster, flags, is_over) =
        (Cluster::new(1), format!("--skills {}", skills.display()), &AtomicBool::new(false));
    let (a, b) = (cluster.replica("a", &flags), cluster.replica("b", &flags));
    let addresses = [&a, &b].map(|replica| format!("http://{}/v1/responses", replica.address));
    let client = |number: u64| {
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        let (mut waits, mut turn) = (Vec::new(), 0);
        for n in (0_u64..).take_while(|_| !is_over.load(Relaxed)) {
            let body =
                json!({"student": format!("s{number}-{}", n % 50), "item": "q0001", "correct": n % 3 > 0, "id": n});
            let post = |turn: usize| {
                let request = agent.post(&addresses[turn % 2]).header("authorization", format!("Bearer {TOKEN}"));
                request.send(body.to_string()).and_then(|mut answer| answer.body_mut().read_to_string())
            };
            let began = Instant::now();
            while post(turn).is_err() {
                turn += 1;
            }
            waits.push(began.elapsed());
        }
        waits
    };
    let mut waits: Vec<Duration> = std::thread::scope(|scope| {
        let clients: Vec<_> = (0..CLIENTS).map(|number| scope.spawn(move || client(number))).collect();
        std::thread::sleep(Duration::from_secs(2));
        a.kill();
        std::thread::sleep(Duration::from_secs(2));
        is_over.store(true, Relaxed);
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    assert_eq!(b.ok("GET /v1/status", "")["responses"], waits.len());
    waits.sort();
    println!("{CLIENTS} clients, {} responses in 4 s: median {:.1?}", waits.len(), waits[waits.len() / 2]);
    waits[waits.len() - 1]
}
