//! Clients that retry, against a daemon that is killed over and over on a disk that fails and forgets.

use std::{
    collections::BTreeSet,
    fs,
    path::PathBuf,
    sync::{
        RwLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread::{self, sleep},
    time::Duration,
};

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::{Value, json};

use crate::{
    SKILLS, response,
    support::{Folder, Running, TOKEN, copy_directory, files_under},
};

const CLIENTS: u64 = 6;
const CONFIG: &str = "[store]\ncache_mb = 0.02\ncheckpoint_seconds = 0.02\n";
const RUN: &str = "run --state state --listen 0 --config grainwise.toml";

#[test]
fn no_acknowledged_response_is_lost_or_doubled_in_a_few_kills() {
    survive(1, 15);
}

/// `FAULT_SEED` chooses the seed.
#[test]
#[ignore = "the long form of the test above"]
fn no_acknowledged_response_is_lost_or_doubled_in_200_kills() {
    survive(std::env::var("FAULT_SEED").map_or(2, |seed| seed.parse().unwrap()), 200);
}

#[test]
fn a_failed_read_of_the_estimates_fails_its_request_and_starts_no_rebuild() {
    let folder = prepare();
    let rows: String = (0..500).map(|n| format!("s{n},q1,1\n")).collect();
    folder.write("log.csv", format!("student,item,correct\n{rows}"));
    folder.ok("replay log.csv --state state");
    let mut command = folder.command(RUN);
    command.env("LD_PRELOAD", folder.path("faulty_disk.so")).env("FAULT_READS", folder.path("failing"));
    command.env_remove("FAULT_SEED");
    let daemon = Running::start(command);
    folder.write("failing", "");
    let refused = daemon.call("GET /v1/students/s250", "");
    assert!(refused.status == 500 && refused.text.contains("cannot read"), "{}", refused.text);
    fs::remove_file(folder.path("failing")).unwrap();
    assert_eq!(daemon.ok("GET /v1/students/s250", "")["responses"], 1);
    assert!(!daemon.log().contains("rebuilding"));
}

#[derive(Default)]
struct World {
    address: RwLock<String>,
    is_over: AtomicBool,
    is_quiet: AtomicBool,
    refusals: AtomicU64,
}

impl World {
    /// Tries until the daemon of the day answers 200.
    fn insist(&self, path: &str, body: Option<&Value>) -> Value {
        let agent: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        for _ in 0..50_000 {
            // The lock keeps a request from going to a dead daemon's port, which another test may have taken.
            let address = self.address.read().unwrap();
            let (url, bearer) = (format!("http://{address}{path}"), format!("Bearer {TOKEN}"));
            let reply = (!address.is_empty()).then(|| match body {
                Some(body) => agent.post(url).header("authorization", bearer).send(body.to_string()),
                None => agent.get(url).header("authorization", bearer).call(),
            });
            drop(address);
            match reply
                .and_then(Result::ok)
                .map(|mut reply| (reply.status().as_u16(), reply.body_mut().read_to_string()))
            {
                Some((200, Ok(text))) => return serde_json::from_str(&text).unwrap(),
                Some((503, _)) => _ = self.refusals.fetch_add(1, Relaxed),
                Some((status, Ok(text))) => panic!("{path}: {status} {text}"),
                _ => {}
            }
            sleep(Duration::from_millis(3));
        }
        panic!("no daemon answered {path}");
    }

    /// Returns the acknowledged responses as `student id`, and the changes that their verdicts told of.
    fn client(&self, number: u64, seed: u64) -> (Vec<String>, Vec<Value>) {
        let (mut random, mut acknowledged, mut told) =
            (Pcg64::seed_from_u64(seed * 100 + number), Vec::new(), Vec::new());
        while !self.is_over.load(Relaxed) {
            let first = acknowledged.len() as u64;
            let make = |n| {
                let (student, item) =
                    (format!("c{number}-{}", n / 60 + n % 3), format!("q{}", random.random_range(1..5)));
                response(&student, &item, random.random_bool(0.8), n)
            };
            let batch: Vec<Value> = (first..=first + first % 7).map(make).collect();
            let reply = self.insist("/v1/responses", Some(&json!(batch)));
            for (sent, verdict) in batch.iter().zip(reply["results"].as_array().unwrap()) {
                assert!(verdict["status"] == "applied" || verdict["status"] == "duplicate", "{verdict}");
                acknowledged.push(format!("{} {}", sent["student"].as_str().unwrap(), sent["id"].as_str().unwrap()));
                told.extend(verdict["changes"].as_array().into_iter().flatten().cloned());
            }
        }
        (acknowledged, told)
    }

    /// Reads the feed from its start until the clients are quiet and nothing is left.
    fn follow(&self) -> Vec<Value> {
        let (mut cursor, mut changes) = ("0".to_owned(), Vec::new());
        loop {
            let was_quiet = self.is_quiet.load(Relaxed);
            let page = self.insist(&format!("/v1/changes?after={cursor}&wait=0.02"), None);
            cursor = page["cursor"].as_str().unwrap().into();
            match page["changes"].as_array().unwrap().as_slice() {
                [] if was_quiet => return changes,
                more => changes.extend_from_slice(more),
            }
        }
    }
}

fn survive(seed: u64, kills: u64) {
    println!("seed {seed}");
    let (folder, world, mut random) = (prepare(), World::default(), Pcg64::seed_from_u64(seed));
    let (mut lost_bytes, mut swaps) = (0, Swaps::default());
    let (clients, followed, daemon) = thread::scope(|scope| {
        let world = &world;
        let clients: Vec<_> = (0..CLIENTS).map(|number| scope.spawn(move || world.client(number, seed))).collect();
        let follower = scope.spawn(|| world.follow());
        for round in 0..kills {
            live_and_die(&folder, world, seed * 1000 + round, &mut random);
            lost_bytes += lose_power(&folder, &mut random);
            swaps.swap_files(&folder, &mut random);
        }
        let daemon = Running::start(folder.command(RUN));
        world.address.write().unwrap().clone_from(&daemon.address);
        world.is_over.store(true, Relaxed);
        let clients: Vec<_> = clients.into_iter().map(|client| client.join()).collect();
        world.is_quiet.store(true, Relaxed);
        (clients.into_iter().map(Result::unwrap).collect::<Vec<_>>(), follower.join().unwrap(), daemon)
    });

    let exported = folder.ok("export responses --state state");
    let key = |row: &str| row.split(',').step_by(4).take(2).collect::<Vec<_>>().join(" ");
    let stored: Vec<String> = exported.lines().skip(1).map(key).collect();
    let acknowledged: BTreeSet<&String> = clients.iter().flat_map(|(acknowledged, _)| acknowledged).collect();
    assert_eq!(stored.len(), acknowledged.len());
    assert!(stored.iter().collect::<BTreeSet<_>>() == acknowledged);
    assert!(followed.iter().map(|change| change["sequence"].as_u64().unwrap()).eq(1..=followed.len() as u64));
    assert!(followed == world.follow());
    for change in clients.iter().flat_map(|(_, told)| told) {
        assert_eq!(*change, followed[change["sequence"].as_u64().unwrap() as usize - 1]);
    }
    assert!(daemon.terminate().0.success());
    folder.write("exported.csv", &exported);
    folder.ok("replay exported.csv --skills skills.csv --state clean");
    assert!(folder.exports("state") == folder.exports("clean"));
    let (responses, changes, refusals) = (stored.len(), followed.len(), world.refusals.into_inner());
    println!(
        "{kills} kills, {responses} responses, {changes} changes, {refusals} refusals, {lost_bytes} unsynced bytes lost, \
         {} files swapped, {} older journals refused",
        swaps.files, swaps.journals
    );
    assert!(changes > 0);
}

fn prepare() -> Folder {
    let folder = Folder::new();
    folder.write("skills.csv", SKILLS);
    folder.write("grainwise.toml", CONFIG);
    assert!(folder.daemon("--state state --skills skills.csv").terminate().0.success());
    folder.write("synced", fs::metadata(folder.path("state/journal")).unwrap().len().to_le_bytes());
    folder.build_shim("faulty_disk");
    folder
}

fn live_and_die(folder: &Folder, world: &World, seed: u64, random: &mut Pcg64) {
    let mut command = folder.command(RUN);
    command.env("LD_PRELOAD", folder.path("faulty_disk.so")).env("FAULT_SYNCED", folder.path("synced"));
    command.env("FAULT_SEED", seed.to_string());
    let mut daemon = Running::spawn(command);
    if random.random_bool(0.15) {
        sleep(Duration::from_millis(random.random_range(0..20)));
    } else if daemon.wait_until_ready() {
        world.address.write().unwrap().clone_from(&daemon.address);
        sleep(Duration::from_millis(random.random_range(10..150)));
    }
    daemon.kill();
    world.address.write().unwrap().clear();
}

/// Cuts or zeroes part of what the journal had not synced, and sometimes cuts or loses files of the estimates, which
/// are never synced.
fn lose_power(folder: &Folder, random: &mut Pcg64) -> usize {
    let synced = u64::from_le_bytes(fs::read(folder.path("synced")).unwrap().try_into().unwrap()) as usize;
    let mut journal = fs::read(folder.path("state/journal")).unwrap();
    let (length, from) = (journal.len(), random.random_range(synced..=journal.len()));
    if random.random_bool(0.5) {
        journal.truncate(from);
    } else {
        journal[from..length.min(from + 16)].fill(0);
    }
    folder.write("state/journal", journal);
    if random.random_bool(0.3) {
        for path in files_under(&folder.path("state/estimates")) {
            if random.random_bool(0.3) {
                fs::remove_file(path).unwrap();
                continue;
            }
            let file = fs::OpenOptions::new().write(true).open(path).unwrap();
            file.set_len(random.random_range(0..=file.metadata().unwrap().len())).unwrap();
        }
    }
    length - from
}

/// Puts files of an earlier round in the place of today's.
#[derive(Default)]
struct Swaps {
    earlier: Vec<(PathBuf, Vec<u8>)>,
    files: u64,
    journals: u64,
}

impl Swaps {
    fn swap_files(&mut self, folder: &Folder, random: &mut Pcg64) {
        let (journal, read) = (folder.path("state/journal"), |path: PathBuf| (path.clone(), fs::read(path).unwrap()));
        let now: Vec<_> = files_under(&folder.path("state")).into_iter().map(read).collect();
        for (path, bytes) in self.earlier.iter().filter(|_| random.random_bool(0.15)) {
            if *path == journal {
                self.journals += u64::from(is_refused_with(folder, bytes));
            } else {
                self.files += u64::from(fs::write(path, bytes).is_ok());
            }
        }
        if random.random_bool(0.3) {
            self.earlier = now;
        }
    }
}

/// A journal that is shorter than a clean stop left it must be refused, and nothing be rebuilt over the loss.
fn is_refused_with(folder: &Folder, older: &[u8]) -> bool {
    let stopped = Folder::new();
    copy_directory(&folder.path("state"), &stopped.path("state"));
    assert!(stopped.daemon("--state state").terminate().0.success());
    let whole = fs::read(stopped.path("state/journal")).unwrap();
    // The last frame may be an empty seal, of which the estimates know nothing.
    if older.len() + 100 > whole.len() {
        return false;
    }
    stopped.write("state/journal", older);
    assert!(stopped.fails(1, "run --state state").contains("were acknowledged"));
    true
}
