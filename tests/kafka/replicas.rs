//! Several daemons on one partition.

use grainwise::{Daemon, DaemonOptions, Engine, Error, KafkaSettings, Options, Outcome, Response, Time};

use super::*;
use crate::cluster::TOPIC;

/// Every kind of change, through the two replicas in turn, among other producers' responses. The replies are returned.
pub fn change_everything(cluster: &Cluster, replicas: [&Running; 2]) -> Vec<Value> {
    let retagged = format!("{}q5,shape,angles\n", SKILLS.replace("q3,number,halve", "q3,number,double"));
    let changes = [
        ("POST /v1/responses", json!([response(1), response_of("s1", 9000), {"student": "s1"}]).to_string()),
        ("POST /xapi/statements", json!([answered(1), answered(2), answered(3), voiding(4, 3)]).to_string()),
        ("POST /xapi/statements", voiding(5, 1).to_string()),
        ("DELETE /v1/students/s1/responses/e8", String::new()),
        ("PUT /v1/students/s2/pin", json!({"level": "strand"}).to_string()),
        ("PUT /v1/students/s3/overrides/area", json!({"status": "mastered"}).to_string()),
        ("POST /v1/students/s4/reset", json!({"within": "number"}).to_string()),
        ("POST /v1/students/s5/placement", json!({}).to_string()),
        ("POST /v1/merge", json!({"from": "s6", "into": "s0"}).to_string()),
        ("POST /v1/items/q2/reset", String::new()),
        ("PUT /v1/classes/8b", json!({"students": ["s1", "s2", "s6", "newcomer"]}).to_string()),
        ("PUT /courses/french", json!({"mastery": {"confidence": 0.9}}).to_string()),
        ("PUT /courses/french/v1/skills", SKILLS.into()),
        ("POST /courses/french/v1/responses", (0..60).map(response).collect::<Value>().to_string()),
        ("PUT /v1/skills", format!("{SKILLS}q5,shape,angles\n")),
        ("DELETE /v1/students/s0?wait=false", String::new()),
        ("PUT /v1/skills", retagged),
        ("POST /v1/erase", json!({"students": ["s2"]}).to_string()),
        ("POST /v1/classes/8b/token", String::new()),
    ];
    let change = |(turn, (request, body)): (u64, (&str, String))| {
        cluster.send((40 * turn..40 * (turn + 1)).map(response));
        ok(replicas[turn as usize % 2], request, body)
    };
    (0..).zip(changes).map(change).collect()
}

#[test]
fn every_change_goes_through_the_topic_and_leaves_the_replicas_identical() {
    let cluster = cluster(1);
    let (a, b) = (cluster.replica("a", WITH_SKILLS), cluster.replica("b", WITH_SKILLS));
    let replies = change_everything(&cluster, [&a, &b]);
    let statuses: Vec<_> = replies[0]["results"].as_array().unwrap().iter().map(|verdict| &verdict["status"]).collect();
    assert_eq!(statuses, ["duplicate", "applied", "rejected"]);
    assert_eq!(
        (&replies[3]["voided"], &replies[15]["erased"], &replies[16]["needs_rebuild"]),
        (&json!(true), &json!(1), &json!(true))
    );
    cluster.folder.ok("freeze --state b");
    cluster.enqueue(response(70).to_string().as_bytes(), None, &[("grainwise-course", "french")]);
    cluster.send((1000..1100).map(response));
    assert_eq!(call(&a, "PUT /v1/students/nobody/pin", json!({"level": "strand"})).status, 404);

    let c = cluster.replica("c", WITH_SKILLS);
    assert_identical(&cluster, &[("a", &a), ("b", &b), ("c", &c)]);
    assert!(c.log().contains("the topic's skills table differs from skills.csv, and stands"));
    assert_eq!(c.ok("GET /v1/status", "")["frozen"], true);
    assert_eq!(ok(&c, "GET /courses/french/v1/students", "")["students"].as_array().unwrap().len(), 4);
    for (state, replica) in [("a", &a), ("b", &b), ("c", &c)] {
        let as_class = |reply: &Value| {
            let token = format!("Bearer {}", reply["token"].as_str().unwrap());
            replica.call_with("GET /v1/students/s1", &[("authorization", &token)], "").status
        };
        assert_eq!((as_class(&replies[10]), as_class(&replies[18])), (401, 200));
        assert_eq!(call(replica, "GET /v1/students/s2", "").status, 404, "{state}");
    }
}

#[test]
fn an_erased_student_leaves_the_files_of_every_replica_and_stays_out() {
    let cluster = cluster(1);
    let (a, b) = (cluster.replica("a", WITH_SKILLS), cluster.replica("b", WITH_SKILLS));
    let theirs = || (0..30).map(|n| response_of("erased-pupil", n));
    cluster.send(theirs().chain((30..90).map(response)));
    assert_eq!(ok(&a, "DELETE /v1/students/erased-pupil", "")["responses"], 30);
    let is_clean = |state| support::files_holding(&cluster.folder.path(state), "erased-pupil").is_empty();
    assert!(is_clean("a"));
    cluster.send(theirs().chain((90..120).map(response)));
    let c = cluster.replica("c", WITH_SKILLS);
    assert_identical(&cluster, &[("a", &a), ("b", &b), ("c", &c)]);
    eventually("the other replicas' copies", || is_clean("b") && is_clean("c"));
    assert_eq!(count(&c), 90);
}

#[test]
fn a_slower_replica_takes_the_others_cursors_and_shows_what_that_has_acknowledged() {
    let cluster = cluster(1);
    cluster.folder.write("slow.toml", "[kafka.client]\nfetch.wait.max.ms = 100\n");
    let (a, b) = (cluster.replica("a", WITH_SKILLS), cluster.replica("b", "--config slow.toml"));
    for round in 0..3 {
        ok(&a, "POST /v1/responses", (0..30).map(|n| response_of(&format!("r{round}"), n)).collect::<Value>());
        let cursor = a.ok("GET /v1/status", "")["cursor"].take();
        let page = ok(&b, &format!("GET /v1/changes?after={}", cursor.as_str().unwrap()), "");
        assert_eq!(page, json!({"changes": [], "cursor": cursor}));
    }
    let shown = (0..10).filter(|&n| {
        ok(&a, "POST /v1/responses", response_of("pupil", n));
        call(&b, "GET /v1/students/pupil", "").json()["responses"] == n + 1
    });
    // A replica that the machine holds up for half a second answers from what it has.
    assert!(shown.count() >= 8);
    let before = feed(&a, "").1;
    cluster.folder.ok("rebuild --state a");
    let after = feed(&a, "").1;
    let status = |cursor: &Value| call(&b, &format!("GET /v1/changes?after={}", cursor.as_str().unwrap()), "").status;
    assert_eq!((status(&after), status(&before)), (200, 410));
}

#[test]
fn no_replica_goes_by_its_own_clock() {
    let cluster = cluster(1);
    cluster.folder.build_shim("stray_clock");
    let set_clock = |days: i64| {
        std::fs::rename(cluster.folder.write("next", days.to_string()), cluster.folder.path("days-off")).unwrap()
    };
    set_clock(-400);
    let mut stray = cluster.folder.command(&cluster.run("b", WITH_SKILLS));
    stray.env("LD_PRELOAD", cluster.folder.path("stray_clock.so"));
    let (a, b) = (cluster.replica("a", WITH_SKILLS), Running::start(stray));
    let at = |student: &str, time: Option<Time>| json!({"student": student, "item": "q1", "correct": 1, "time": time});
    cluster.send([at("timed", Some(Time::now())), at("untimed", None), at("leaver", None)]);
    ok(&a, "DELETE /v1/students/leaver", "");
    // It is from before the erasure, which the stray clock has yet to reach.
    cluster.send([json!({"student": "leaver", "item": "q4", "correct": 1, "time": 1_700_000_000})]);
    cluster.settle(&[&a, &b]);
    for days in [400, 0, 400, 0] {
        set_clock(days);
        ok(&a, "POST /v1/responses", at("untimed", None));
        cluster.settle(&[&a, &b]);
    }
    assert_identical(&cluster, &[("a", &a), ("b", &b)]);
    assert_eq!(count(&b), 6);
}

#[test]
fn estimates_that_were_lost_after_an_erasure_make_all_replicas_rebuild_and_agree_again() {
    let cluster = cluster(1);
    let (a, b) = (cluster.replica("a", WITH_SKILLS), cluster.replica("b", WITH_SKILLS));
    cluster.send((0..200).map(response));
    ok(&b, "DELETE /v1/students/s3", "");
    b.kill();
    std::fs::remove_dir_all(cluster.folder.path("b/estimates")).unwrap();
    cluster.send((200..300).map(response));
    let b = cluster.replica("b", WITH_SKILLS);
    assert_identical(&cluster, &[("a", &a), ("b", &b)]);
    assert_eq!(a.log().matches("rebuilt from").count(), 1);
}

#[test]
fn nothing_but_its_topic_changes_a_replica() {
    let cluster = cluster(1);
    let folder = &cluster.folder;
    cluster.send((0..50).map(response));
    assert!(cluster.replica("a", WITH_SKILLS).terminate().0.success());
    folder.write("more.jsonl", response(51).to_string());
    let before = folder.exports("a");
    for command in ["replay more.jsonl", "erase s1", "pin s1 strand", "rebuild", "freeze", "courses add french", "run"]
    {
        assert!(folder.fails(2, &format!("{command} --state a")).contains("replica"), "{command}");
    }
    let engine = Engine::open(folder.path("a"), &Options::default()).unwrap();
    assert!(engine.observe(&Response::new("s1", "q1", true)).is_err_and(|error| error.is_bad_input()));
    drop(engine);
    assert!(Engine::open(folder.path("a"), &Options { levels: vec!["skill".into()], ..Options::default() }).is_err());
    assert!(folder.exports("a") == before);

    folder.ok("repair --state a --out repaired");
    folder.ok("leave-topic --state a");
    for state in ["a", "repaired"] {
        folder.ok(&format!("replay more.jsonl --state {state}"));
        assert_eq!(folder.json(&format!("status --state {state}"))["responses"], 51);
    }
}

#[test]
fn an_embedded_daemon_is_a_replica_like_any_other() {
    let cluster = cluster(1);
    let a = cluster.replica("a", WITH_SKILLS);
    let kafka = KafkaSettings {
        brokers: Some(cluster.mock.bootstrap_servers()),
        topic: Some(TOPIC.into()),
        partition: Some(0),
        max_lag_seconds: 60.0,
        ..KafkaSettings::default()
    };
    let engine = Engine::in_memory(&Options::default()).unwrap();
    let daemon =
        Daemon::start(engine.clone(), DaemonOptions { kafka: Some(kafka), ..DaemonOptions::default() }).unwrap();
    eventually("its start", || engine.status().replica.is_some_and(|replica| replica.ready));
    let receipt =
        daemon.sender().send(vec![Response::new("s1", "q1", true).with_id("one"), Response::new("", "q1", true)]);
    let outcomes: Vec<_> = receipt.unwrap().wait().unwrap().iter().map(|verdict| verdict.status).collect();
    assert_eq!(outcomes, [Outcome::Applied, Outcome::Rejected]);
    assert_eq!(engine.observe(&Response::new("s1", "new", false).with_skill("add")).unwrap().status, Outcome::Applied);
    assert!(engine.void("s1", "one").unwrap() && matches!(engine.void("s1", "two"), Err(Error::NotFound(_))));
    cluster.settle(&[&a]);
    assert!(support::exports(&engine) == cluster.folder.exports("a") && count(&a) == 1);
    daemon.stop().unwrap();
    assert!(engine.freeze(true).is_err());
}
