//! Daemons as replicas of a topic, over the real protocol. It needs `--features kafka`.

mod cluster;
mod faults;
mod grouping;
mod joining;
mod publishing;
mod reading;
mod replicas;
mod shards;
#[path = "../support/mod.rs"]
mod support;

use cluster::Cluster;
use serde_json::{Value, json};
use support::{Answer, Running, eventually};

const SKILLS: &str = "item,strand,skill\nq1,number,add\nq2,number,add\nq3,number,halve\nq4,shape,area\n";
const WITH_SKILLS: &str = "--skills skills.csv";

fn cluster(partitions: i32) -> Cluster {
    let cluster = Cluster::new(partitions);
    cluster.folder.write("skills.csv", SKILLS);
    cluster
}

/// The n-th response of a class of seven, mostly right.
fn response(n: u64) -> Value {
    response_of(&format!("s{}", n % 7), n)
}

fn response_of(student: &str, n: u64) -> Value {
    let item = format!("q{}", 1 + n % 4);
    json!({"student": student, "item": item, "correct": !n.is_multiple_of(9), "time": 1_700_000_000 + 60 * n, "id": format!("e{n}")})
}

fn statement(n: u32, verb: &str, object: Value) -> Value {
    json!({
        "id": format!("00000000-0000-4000-8000-{n:012}"),
        "actor": {"mbox": "mailto:x@school.example"},
        "verb": {"id": format!("http://adlnet.gov/expapi/verbs/{verb}")},
        "object": object,
        "result": {"success": true},
        "timestamp": format!("2024-03-01T10:{:02}:00Z", n % 60),
    })
}

fn answered(n: u32) -> Value {
    statement(n, "answered", json!({"id": "q1"}))
}

fn voiding(n: u32, target: u32) -> Value {
    statement(n, "voided", json!({"objectType": "StatementRef", "id": answered(target)["id"]}))
}

/// As a client does, it tries again on 503, which a replica gives whenever a busy machine leaves it behind.
fn call(replica: &Running, request: &str, body: impl ToString) -> Answer {
    let (body, mut answer) = (body.to_string(), None);
    eventually(request, || answer.insert(replica.call(request, &body)).status != 503);
    answer.unwrap()
}

fn ok(replica: &Running, request: &str, body: impl ToString) -> Value {
    let answer = call(replica, request, body);
    assert_eq!(answer.status, 200, "{request}: {}", answer.text);
    answer.json()
}

fn count(replica: &Running) -> u64 {
    replica.ok("GET /v1/status", "")["responses"].as_u64().unwrap()
}

/// The whole change feed, with its cursor.
fn feed(replica: &Running, course: &str) -> (Vec<Value>, Value) {
    let (mut changes, mut cursor) = (Vec::new(), json!("0"));
    loop {
        let page = ok(replica, &format!("GET {course}/v1/changes?limit=10000&after={}", cursor.as_str().unwrap()), "");
        cursor = page["cursor"].clone();
        match page["changes"].as_array().unwrap().as_slice() {
            [] => return (changes, cursor),
            page => changes.extend_from_slice(page),
        }
    }
}

/// Once they have caught up, they have the same exports, scores and feed in every course. Parameters and scores are
/// printed with all their digits.
fn assert_identical(cluster: &Cluster, replicas: &[(&str, &Running)]) {
    cluster.settle(&replicas.iter().map(|&(_, replica)| replica).collect::<Vec<_>>());
    let contents = |(state, replica): &(&str, &Running)| {
        let named = replica.ok("GET /courses", "")["courses"].take();
        let named = named.as_array().unwrap().iter().map(|course| course["name"].as_str().unwrap());
        let courses = named.map(|name| (format!("/courses/{name}"), format!("{state} --course {name}")));
        let of_course = |(path, state): (String, String)| {
            let status = replica.ok(&format!("GET {path}/v1/status"), "");
            let figures = ["responses", "scored", "log_loss", "auc", "levels", "frozen", "cursor"]
                .map(|name| status[name].clone());
            let classes = ok(replica, &format!("GET {path}/v1/classes"), "");
            (json!([path, figures, classes]), feed(replica, &path), cluster.folder.exports(&state))
        };
        courses.chain([(String::new(), (*state).into())]).map(of_course).collect::<Vec<_>>()
    };
    let first = contents(&replicas[0]);
    for other in &replicas[1..] {
        let theirs = contents(other);
        assert_eq!(
            theirs.iter().map(|one| &one.0).collect::<Vec<_>>(),
            first.iter().map(|one| &one.0).collect::<Vec<_>>()
        );
        assert!(theirs == first, "{} differs from {}", other.0, replicas[0].0);
    }
}

fn rejects(cluster: &Cluster, state: &str) -> Vec<Value> {
    let lines = cluster.folder.read(&format!("{state}/rejected.jsonl"));
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
