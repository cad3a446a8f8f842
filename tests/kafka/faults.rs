//! Kills, brokers that go down, changes of leader, errors and redelivery.

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use parking_lot::Mutex;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rdkafka::{
    Message,
    message::{Headers, OwnedMessage},
    types::{RDKafkaApiKey as Api, RDKafkaRespErr::*},
};

use super::*;
use crate::{cluster::TOPIC, support::TOKEN};

/// Sends to either replica until one gives a verdict, and returns that.
fn send_to_either(addresses: &Mutex<[String; 2]>, first: usize, method: &str, path: &str, body: &Value) -> u16 {
    let agent: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
    let (mut turn, mut status) = (first, 503);
    eventually("an answer from either replica", || {
        turn += 1;
        let request =
            ureq::http::Request::builder().method(method).uri(format!("http://{}{path}", addresses.lock()[turn % 2]));
        let request = request.header("authorization", format!("Bearer {TOKEN}")).body(body.to_string()).unwrap();
        status = agent.run(request).map_or(503, |answer| answer.status().as_u16());
        status != 503
    });
    status
}

/// Posts responses, and now and then corrects something. Returns the ids that were acknowledged and not voided.
fn client(addresses: &Mutex<[String; 2]>, number: u64, is_over: &AtomicBool) -> BTreeSet<String> {
    let (mut counted, student) = (BTreeSet::new(), format!("client{number}"));
    for n in (0..).take_while(|_| !is_over.load(Relaxed)) {
        let send = |method, path: &str, body: Value| send_to_either(addresses, n as usize, method, path, &body);
        let own = |route: &str| format!("/v1/students/{student}/{route}");
        assert_eq!(send("POST", "/v1/responses", response_of(&student, n)), 200);
        counted.insert(format!("e{n}"));
        let passing = format!("{student}-{n}");
        let status = match n % 40 {
            5 => counted
                .take(&format!("e{}", n - 2))
                .map_or(0, |id| send("DELETE", &own(&format!("responses/{id}")), json!({}))),
            10 => send("PUT", &own("overrides/area"), json!({"status": "mastered"})),
            15 => send("POST", &own("reset"), json!({"within": "shape"})),
            20 | 21 => {
                let both = ["/v1/responses", "/courses/french/v1/responses"]
                    .map(|path| send("POST", path, response_of(&passing, n)));
                assert_eq!(both, [200; 2]);
                match n % 40 {
                    20 => send("POST", "/v1/merge", json!({"from": passing, "into": format!("{passing}-new")})),
                    _ => send("DELETE", &format!("/v1/students/{passing}?wait=false"), json!({})),
                }
            }
            30 if number == 0 => {
                send("PUT", "/courses/french", json!({"mastery": {"confidence": 0.9 + n as f64 / 1e6}}))
            }
            _ => 200,
        };
        assert_eq!(status, 200, "step {n}");
    }
    counted
}

fn survive(seed: u64, faults: u32) {
    let (mut cluster, random) = (cluster(1), &mut Pcg64::seed_from_u64(seed));
    // The other producer may lose messages to the faults, or double them. What counts is what the partition holds.
    cluster.producer =
        cluster.config(&[("enable.idempotence", "false"), ("message.timeout.ms", "5000")]).create().unwrap();
    let (mock, states) = (&cluster.mock, ["a", "b"]);
    cluster.folder.write(
        "g.toml",
        "[store]\ncheckpoint_seconds = 0.3\ncache_mb = 0.1\n[kafka]\ntimeout_seconds = 2\n[courses.french]\n",
    );
    let flags = "--skills skills.csv --config g.toml";
    let mut replicas = Vec::from(states.map(|state| cluster.replica(state, flags)));
    let (addresses, is_over) = (Mutex::new([0, 1].map(|one| replicas[one].address.clone())), AtomicBool::new(false));
    let counted: Vec<_> = std::thread::scope(|scope| {
        let (addresses, is_over) = (&addresses, &is_over);
        let clients: Vec<_> = (0..3).map(|number| scope.spawn(move || client(addresses, number, is_over))).collect();
        for fault in 0..faults {
            // Only their offsets tell these apart. The others are delivered twice, and have ids.
            for n in 0..100 {
                let bare = json!({"student": "untimed", "item": "q1", "correct": n % 3 != 0}).to_string();
                cluster.enqueue(bare.as_bytes(), None, &[("grainwise-course", ["", "french"][n % 2])]);
                cluster.enqueue(
                    response_of("redelivered", u64::from(fault) * 50 + n as u64).to_string().as_bytes(),
                    None,
                    &[],
                );
            }
            let pause = Duration::from_millis(random.random_range(0..400));
            std::thread::sleep(pause / 10);
            let broker = random.random_range(1..=3);
            match fault % 8 {
                1 => mock.partition_leader(TOPIC, 0, Some(broker)).unwrap(),
                3 => {
                    mock.broker_down(broker).unwrap();
                    mock.partition_leader(TOPIC, 0, Some(broker % 3 + 1)).unwrap();
                    std::thread::sleep(pause);
                    mock.broker_up(broker).unwrap();
                }
                5 => {
                    let transport = RD_KAFKA_RESP_ERR__TRANSPORT;
                    mock.request_errors(
                        Api::Produce,
                        &[RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS, RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT, transport],
                    );
                    mock.request_errors(
                        Api::Fetch,
                        &[RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION, transport, RD_KAFKA_RESP_ERR_UNKNOWN],
                    );
                    mock.request_errors(
                        Api::OffsetCommit,
                        &[RD_KAFKA_RESP_ERR_NOT_COORDINATOR, RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED],
                    );
                }
                7 => {
                    (1..=3).for_each(|broker| mock.broker_down(broker).unwrap());
                    std::thread::sleep(pause);
                    (1..=3).for_each(|broker| mock.broker_up(broker).unwrap());
                }
                _ => {
                    let one = random.random_range(0..2);
                    replicas.remove(one).kill();
                    replicas.insert(one, cluster.starting_replica(states[one], flags));
                    addresses.lock()[one].clone_from(&replicas[one].address);
                }
            }
            std::thread::sleep(pause);
        }
        is_over.store(true, Relaxed);
        clients.into_iter().map(|client| client.join().unwrap()).collect()
    });
    cluster.flush();
    let new = cluster.replica("new", flags);
    assert_identical(&cluster, &[("new", &new), ("a", &replicas[0]), ("b", &replicas[1])]);
    for (number, expected) in counted.iter().enumerate() {
        let history = ok(&new, &format!("GET /v1/students/client{number}/responses"), "")["responses"].take();
        let held = history.as_array().unwrap().iter().filter(|one| one["voided"] == false);
        let mut held: Vec<_> = held.map(|one| one["id"].as_str().unwrap()).collect();
        held.sort_unstable();
        assert!(held.into_iter().eq(expected) && !expected.is_empty(), "seed {seed}, client {number}");
    }
    let responses = |path: &str| ok(&new, &format!("GET {path}"), "")["responses"].as_u64().unwrap();
    let messages = cluster.read(TOPIC, 0);
    let of = |student: &'static str| {
        messages.iter().filter(move |message| {
            serde_json::from_slice::<Value>(message.payload().unwrap()).unwrap()["student"] == student
        })
    };
    let is_french = |message: &&OwnedMessage| message.headers().unwrap().get(0).value == Some(b"french");
    let (untimed, french) = (of("untimed").count() as u64, of("untimed").filter(is_french).count() as u64);
    assert_eq!(
        (responses("/v1/students/untimed"), responses("/courses/french/v1/students/untimed")),
        (untimed - french, french)
    );
    let distinct: BTreeSet<_> = of("redelivered").map(Message::payload).collect();
    assert!(
        responses("/v1/students/redelivered") == distinct.len() as u64 && distinct.len() < of("redelivered").count()
    );
    println!("seed {seed}: {} responses acknowledged over HTTP", counted.iter().map(BTreeSet::len).sum::<usize>());
}

#[test]
fn nothing_acknowledged_is_lost_or_doubled_and_the_replicas_end_identical() {
    survive(0, 24);
}

#[test]
#[ignore = "it takes minutes"]
fn the_same_over_400_faults() {
    (1..=5).for_each(|seed| survive(seed, 80));
}

#[test]
fn without_brokers_a_replica_is_not_ready_refuses_changes_and_goes_on_answering() {
    let cluster = cluster(1);
    let a = cluster.replica("a", WITH_SKILLS);
    ok(&a, "POST /v1/responses", response(1));
    (1..=3).for_each(|broker| cluster.mock.broker_down(broker).unwrap());
    eventually("/readyz to fail", || a.call("GET /readyz", "").status == 503);
    a.wait_for_log("out of touch with the brokers");
    for (request, body) in [("POST /v1/responses", response(2)), ("DELETE /v1/students/s1", json!({}))] {
        assert_eq!(a.call(request, body).status, 503);
    }
    assert_eq!(a.ok("GET /v1/students/s1", "")["responses"], 1);
    assert!(a.terminate().0.success());

    // Since it has not caught up, it cannot know who has been erased.
    let a = cluster.starting_replica("a", WITH_SKILLS);
    assert_eq!((a.call("GET /v1/students/s1", "").status, a.call("GET /healthz", "").status), (503, 200));
    (1..=3).for_each(|broker| cluster.mock.broker_up(broker).unwrap());
    assert_eq!(ok(&a, "POST /v1/responses", response(2))["results"][0]["status"], "applied");
}

#[test]
fn a_replica_that_cannot_fetch_is_behind_and_what_it_sent_meanwhile_counts_once() {
    let cluster = cluster(1);
    cluster.folder.write("g.toml", "[kafka]\ntimeout_seconds = 1\nmax_lag_seconds = 3\n");
    let a = cluster.replica("a", "--config g.toml");
    cluster.mock.request_errors(Api::Fetch, &[RD_KAFKA_RESP_ERR_UNKNOWN; 10_000]);
    a.wait_for_log("Kafka: ");
    let unanswered = a.call("POST /v1/responses", response(1));
    assert!(unanswered.status == 503 && unanswered.text.contains("may yet be applied"), "{}", unanswered.text);
    eventually("/readyz to fail", || a.call("GET /readyz", "").status == 503);
    assert_eq!((&cluster::standing(&a)["lag"], count(&a)), (&json!(1), 0));
    cluster.mock.clear_request_errors(Api::Fetch);
    assert_eq!(ok(&a, "POST /v1/responses", response(1))["results"][0]["status"], "duplicate");
}

#[test]
fn what_the_brokers_refuse_is_not_acknowledged() {
    let cluster = cluster(1);
    let a = cluster.replica("a", WITH_SKILLS);
    cluster.mock.request_errors(Api::Produce, &[RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE]);
    let refused = call(&a, "POST /v1/responses", response(1));
    assert!(refused.status == 413 && refused.text.contains("max.message.bytes"), "{}", refused.text);
    cluster.mock.request_errors(Api::Produce, &[RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED]);
    assert_eq!((a.call("POST /v1/responses", response(1)).status, count(&a)), (503, 0));
    assert_eq!(ok(&a, "POST /v1/responses", response(1))["results"][0]["status"], "applied");
}

#[test]
fn a_replica_whose_journal_was_deleted_goes_on_by_itself_and_misses_nothing() {
    let cluster = cluster(1);
    let (a, b) = (cluster.replica("a", WITH_SKILLS), cluster.replica("b", WITH_SKILLS));
    let bare = || (0..50).map(|n| json!({"student": "s1", "item": "q1", "correct": n % 2}));
    cluster.send(bare());
    std::fs::remove_file(cluster.folder.path("a/journal")).unwrap();
    cluster.send(bare());
    eventually("the second start", || a.log().matches(" ready;").count() == 2);
    assert_identical(&cluster, &[("a", &a), ("b", &b)]);
    assert_eq!(count(&a), 100);
}
