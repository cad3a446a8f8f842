//! One daemon reading a partition.

use rdkafka::{
    Offset,
    producer::{BaseProducer, BaseRecord, Producer},
};
use serde_json::json;

use super::*;
use crate::cluster::{PATIENCE, TOPIC, standing};

#[test]
fn a_partition_gives_the_estimates_that_replaying_it_does() {
    let cluster = cluster(1);
    let folder = &cluster.folder;
    let responses = support::simulated(40, 300).1;
    let lines: Vec<_> = responses
        .iter()
        .map(|one| {
            json!({"student": one.student, "item": one.item, "correct": one.correct, "time": one.time, "id": one.id})
                .to_string()
        })
        .collect();
    folder.write("log.jsonl", lines.join("\n"));
    folder.ok("simulate --students 1 --responses 1 --out data");
    folder.ok("replay log.jsonl --skills data/skills.csv --state replayed");
    cluster.send(&lines);
    let replica = cluster.replica("a", "--skills data/skills.csv --group lag-of-a");
    assert_eq!(count(&replica), 12_000);
    for table in ["students", "switches", "mastery", "mastery-history", "parameters"] {
        let export = |state| folder.ok(&format!("export {table} --state {state}"));
        assert!(export("a") == export("replayed"), "{table}");
    }
    eventually("the commit", || cluster.committed("lag-of-a") == Offset::Offset(cluster.end(TOPIC, 0)));
    let metrics = replica.call("GET /metrics", "").text;
    assert!(
        metrics.contains("grainwise_kafka_lag 0\n") && metrics.contains("{status=\"applied\"} 12000\n"),
        "{metrics}"
    );
    assert!(folder.ok("status --state a").contains("a replica of topic responses, partition 0 of 1, at offset 12001"));
    assert!(replica.terminate().0.success());
}

#[test]
fn messages_are_of_any_format_and_a_bad_one_is_kept_with_its_offset() {
    let cluster = cluster(1);
    let graded = json!({
        "id": "c1", "actor": {"id": "grader"}, "action": "Graded", "eventTime": "2025-01-01T10:00:00Z",
        "object": {"assignee": "c", "assignable": {"id": "q1", "type": "AssessmentItem"}},
        "generated": {"scoreGiven": 1, "maxScore": 1},
    });
    let (mut maybe, mut regraded) = (response(9), response(1));
    (maybe["correct"], regraded["correct"]) = (json!("maybe"), json!(false));
    cluster.send([
        response(1).to_string(),
        "not JSON".into(),
        answered(1).to_string(),
        json!({"sensor": "s", "data": [graded]}).to_string(),
        json!([response(2), maybe, response(3)]).to_string(),
        format!("{}\r{}\r", response(4), answered(2)),
        format!("\u{feff}{:#}", response(5)),
        format!("[{}, {{", response(6)),
        String::new(),
        voiding(3, 2).to_string(),
        regraded.to_string(),
        statement(4, "launched", json!({"id": "quiz"})).to_string(),
    ]);
    cluster.enqueue(b"{\"student\": \"\xff\", \"item\": \"q1\", \"correct\": 1}", None, &[]);
    cluster.enqueue(response(7).to_string().as_bytes(), None, &[("grainwise-course", "none")]);
    cluster.enqueue(b"{\"record\": 1}", None, &[("grainwise", "1")]);
    cluster.send(["{}\n".repeat(50_001), response(8).to_string()]);
    let replica = cluster.replica("a", WITH_SKILLS);
    assert_eq!(count(&replica), 8);

    let mut rejects = rejects(&cluster, "a");
    rejects.sort_by_key(|row| row["line"].as_u64());
    let expected = [
        (1, "not JSON"),
        (4, "\"maybe\""),
        (7, "not valid JSON"),
        (8, "not JSON"),
        (10, "already known"),
        (12, "UTF-8"),
        (13, "no course"),
        (14, "own message"),
        (15, "over the limit of 50000"),
    ];
    assert_eq!(rejects.len(), expected.len(), "{rejects:#?}");
    for (row, (offset, cause)) in rejects.iter().zip(expected) {
        let reason = row["reason"].as_str().unwrap();
        assert_eq!((&row["file"], &row["line"]), (&json!("topic responses, partition 0"), &json!(offset)));
        assert!(reason.starts_with(&format!("at offset {offset}, ")) && reason.contains(cause), "{reason}");
    }
    replica.wait_for_log("partition 0\":1: at offset 1, the message is not JSON");
    assert!(replica.call("GET /", "").text.contains("9 rows of the topic could not be used"));
    ok(&replica, "DELETE /v1/students/s2", "");
    assert!(support::files_holding(&cluster.folder.path("a"), "maybe").is_empty());
}

#[test]
fn a_message_gives_the_time_that_its_response_lacks() {
    let cluster = cluster(1);
    let stamp = 1_700_000_000_000;
    let send = |student: &str, time: Option<i64>, stamp| {
        let body = json!({"student": student, "item": "q1", "correct": 1, "time": time});
        cluster.enqueue(body.to_string().as_bytes(), Some(stamp), &[]);
    };
    send("untimed", None, stamp);
    send("ahead", Some(stamp + 2 * grainwise::Time::DAY), stamp);
    send("stamped-in-seconds", Some(stamp), stamp / 1000);
    cluster.flush();
    let replica = cluster.replica("a", "");
    for student in ["untimed", "stamped-in-seconds"] {
        assert_eq!(ok(&replica, &format!("GET /v1/students/{student}"), "")["last_response"], "2023-11-14T22:13:20Z");
    }
    assert!(rejects(&cluster, "a")[0]["reason"].as_str().unwrap().contains("in the future") && count(&replica) == 2);
}

/// The mock shows aborted messages to everybody, so it can only show that committed ones and their markers are passed.
#[test]
fn a_transactions_marker_leaves_no_lag() {
    let cluster = cluster(1);
    let replica = cluster.replica("a", WITH_SKILLS);
    let producer: BaseProducer = cluster.config(&[("transactional.id", "tutor")]).create().unwrap();
    producer.init_transactions(PATIENCE).unwrap();
    producer.begin_transaction().unwrap();
    producer.send(BaseRecord::<(), _>::to(TOPIC).payload(&response(1).to_string())).unwrap();
    producer.commit_transaction(PATIENCE).unwrap();
    cluster.settle(&[&replica]);
    assert_eq!((count(&replica), &standing(&replica)["offset"]), (1, &json!(3)));
    replica.kill();
    assert_eq!(count(&cluster.replica("a", WITH_SKILLS)), 1);
}

#[test]
fn offsets_lost_to_retention_stop_it() {
    let cluster = cluster(1);
    cluster.send((0..10).map(response));
    assert!(cluster.replica("a", WITH_SKILLS).terminate().0.success());
    // The mock keeps 5 MiB of a partition.
    for n in 10..20 {
        cluster.send([format!("{}{}", response(n), " ".repeat(900_000))]);
    }
    let (code, log) = cluster.failing_replica("a", WITH_SKILLS);
    assert!(code == Some(1) && log.contains("no longer has offset 11") && log.contains("retention"), "{log}");
    assert_eq!(cluster.folder.json("status --state a")["responses"], 10);

    let (code, log) = cluster.failing_replica("new", WITH_SKILLS);
    assert!(code == Some(2) && log.contains("Start from a backup"), "{log}");
    let first: u64 = log.split("with --first-offset ").last().unwrap().trim().parse().unwrap();
    assert_eq!(count(&cluster.replica("new", &format!("--first-offset {first}"))), 21 - first);

    cluster.folder.ok("leave-topic --state a");
    assert_eq!(count(&cluster.replica("a", &format!("--first-offset {}", first + 1))), 30 - first);
}

#[test]
fn offsets_that_are_lost_while_it_runs_stop_it() {
    let cluster = cluster(1);
    let replica = cluster.replica("a", WITH_SKILLS);
    let signal = |name: &str| {
        cluster.folder.command_of("sh", ["-c", &format!("kill -{name} {}", replica.id())]).status().unwrap()
    };
    signal("STOP");
    (0..10).for_each(|n| cluster.send([format!("{}{}", response(n), " ".repeat(900_000))]));
    signal("CONT");
    let (code, log) = replica.end();
    assert!(code == Some(1) && log.contains("no longer has offset"), "{log}");
}

#[test]
fn another_topic_of_the_same_name_is_noticed() {
    let (first, second) = (cluster(1), cluster(1));
    first.send((0..10).map(response));
    first.replica("a", WITH_SKILLS).kill();
    second.send((100..130).map(response));
    let (code, log) = second.failing_replica(first.folder.path("a").to_str().unwrap(), "");
    assert!(code == Some(1) && log.contains("offset 10 of topic responses, partition 0 is not the message"), "{log}");
    assert_eq!(first.folder.json("status --state a")["responses"], 10);
}

#[test]
fn a_later_releases_message_stops_it_rather_than_being_passed_over() {
    let cluster = cluster(1);
    let replica = cluster.replica("a", WITH_SKILLS);
    cluster.enqueue(response(1).to_string().as_bytes(), None, &[]);
    cluster.enqueue(b"{}", None, &[("grainwise", "2")]);
    cluster.send([response(2)]);
    let (code, log) = replica.end();
    assert!(code == Some(1) && log.contains("offset 2 of") && log.contains("upgrade this daemon"), "{log}");
    assert_eq!(cluster.folder.json("status --state a")["responses"], 1);
}

#[test]
fn client_settings_pass_through_and_no_secret_is_logged() {
    let cluster = cluster(1);
    let configure = |client: &str| cluster.folder.write("g.toml", format!("[kafka.client]\n{client}\n"));
    let sasl = "security.protocol = 'sasl_plaintext'\nsasl.mechanism = 'PLAIN'\nsasl.username = 'u'\n";
    // The mock has no SASL, which shows that the client asks for it.
    configure(&format!("{sasl}'sasl.password' = 'hunter2'\ndebug = 'all'"));
    let replica = cluster.starting_replica("a", "--config g.toml");
    replica.wait_for_log("SASL Handshake not supported by broker");
    assert_eq!(replica.call("GET /readyz", "").status, 503);
    assert!(!replica.call("GET /v1/status", "").text.contains("hunter2"));
    let (status, log) = replica.terminate();
    assert!(status.success() && !log.contains("hunter2"));

    for (client, cause) in [
        ("sasl.password = hunter2", "g.toml:2:"),
        ("sasl.password = 'hunter2", "g.toml:2:"),
        ("sasl.pasword = 'hunter2'", "sasl.pasword"),
        ("security.protocol = 'hunter2'", "security.protocol"),
        ("security.protocol = 'ssl'\nssl.key.pem = 'hunter2'", "ssl.key.pem"),
        ("isolation.level = 'read_uncommitted'", "grainwise sets `isolation.level` itself"),
        ("[kafka]\npassword = 'hunter2'", "unknown field `password`"),
    ] {
        configure(client);
        let (code, log) = cluster.failing_replica("a", "--config g.toml");
        assert!(code == Some(2) && log.contains(cause) && !log.contains("hunter2"), "{client}: {log}");
    }
    let config = grainwise::Config::read(&configure("sasl.password = 'hunter2'")).unwrap();
    assert!(!format!("{config:?}").contains("hunter2"));
}

#[test]
fn what_cannot_be_followed_is_refused_with_its_cause() {
    let cluster = cluster(2);
    let refusal = |state, more| match cluster.failing_replica(state, more) {
        (Some(2), log) => log,
        other => panic!("{other:?}"),
    };
    assert!(refusal("a", "--partition 2").contains("there is no topic responses, partition 2; it has 2"));
    assert!(refusal("a", "--watch inbox").contains("a replica has no inbox"));
    assert!(refusal("a", "--changes-topic responses").contains("another topic"));
    assert!(cluster.folder.fails(2, "run --state a --topic responses").contains("needs all of --kafka"));
    cluster.replica("a", "").kill();
    assert!(refusal("a", "--partition 1").contains("is a replica of topic responses, partition 0"));
    cluster.mock.topic_error(TOPIC, rdkafka::types::RDKafkaRespErr::RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART).unwrap();
    assert!(refusal("b", "").contains("the brokers have no topic responses"));
}

#[test]
fn an_answer_key_on_one_machine_decides_nothing() {
    let cluster = cluster(1);
    cluster.folder.write("key.csv", "item,correct_answer\nq1,b\n");
    let chosen = json!({"student": "s1", "item": "q1", "answer": "b"});
    cluster.send([chosen.to_string(), chosen.to_string().replace('}', ",\"correct_answer\":\"b\"}")]);
    assert_eq!(count(&cluster.replica("a", "--answer-key key.csv")), 1);
    assert!(rejects(&cluster, "a")[0]["reason"].as_str().unwrap().contains("send `correct_answer`"));
}
