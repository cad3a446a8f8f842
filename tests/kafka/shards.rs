//! Students spread over partitions.

use rdkafka::{Message, producer::BaseRecord};

use super::*;
use crate::cluster::TOPIC;

#[test]
fn each_shard_holds_the_students_whom_the_java_hash_gives_it_and_says_where_the_others_are() {
    let cluster = cluster(3);
    let students: Vec<String> = (0..30).map(|n| format!("{}{n}", ["s", "élève-", "学生"][n % 3])).collect();
    for (student, n) in students.iter().zip(0..) {
        cluster
            .producer
            .send(BaseRecord::to(TOPIC).key(student).payload(&response_of(student, n).to_string()))
            .unwrap();
    }
    cluster.flush();
    let keys = |partition| -> Vec<String> {
        cluster
            .read(TOPIC, partition)
            .iter()
            .map(|message| message.key_view::<str>().unwrap().unwrap().into())
            .collect()
    };
    let placed = [0, 1, 2].map(keys);
    let shards = [0, 1, 2]
        .map(|partition| cluster.replica(&format!("p{partition}"), &format!("{WITH_SKILLS} --partition {partition}")));
    for (shard, own) in shards.iter().zip(&placed) {
        assert!(count(shard) == own.len() as u64 && !own.is_empty());
    }

    let (own, other) = (&placed[0][0], placed[2].iter().find(|name| name.is_ascii()).unwrap());
    for (request, body) in [
        (format!("GET /v1/students/{other}"), json!({})),
        (format!("GET /v1/students/{other}/responses"), json!({})),
        (format!("GET /v1/changes?student={other}"), json!({})),
        (format!("DELETE /v1/students/{other}"), json!({})),
        (format!("DELETE /v1/students/{other}/responses/e1"), json!({})),
        (format!("PUT /v1/students/{other}/overrides/area"), json!({"status": "mastered"})),
        ("POST /v1/predict".into(), json!({"students": [own, other], "items": ["q1"]})),
        ("POST /v1/next".into(), json!({"student": other})),
        ("POST /v1/due".into(), json!({"student": other})),
        ("POST /v1/mastery".into(), json!({"student": other})),
        ("POST /v1/blame".into(), json!({"student": other, "items": ["q1"]})),
        ("POST /v1/forecast".into(), json!({"student": other, "items": ["q1"]})),
        ("POST /v1/merge".into(), json!({"from": own, "into": other})),
        ("PUT /v1/classes/8b".into(), json!({"students": [own, other]})),
    ] {
        let answer = call(&shards[0], &request, body);
        assert_eq!((answer.status, &answer.json()["partition"]), (421, &json!(2)), "{request}: {}", answer.text);
    }
    assert!(cluster.folder.fails(2, &format!("show {other} --state p0")).contains("belongs to partition 2 of 3"));

    let verdicts =
        ok(&shards[0], "POST /v1/responses", json!([response_of(other, 100), response_of(own, 101)]))["results"].take();
    assert!(verdicts[0]["reason"].as_str().unwrap().contains("partition 2 of 3") && verdicts[1]["status"] == "applied");
    cluster.send([response_of(other, 102)]);
    cluster.settle(&[&shards[0]]);
    assert!(rejects(&cluster, "p0")[0]["reason"].as_str().unwrap().contains("partition 2 of 3"));
    let erasure = ok(&shards[0], "POST /v1/erase", json!({"students": [own, other]}));
    assert_eq!(
        (&erasure["erased"], &erasure["elsewhere"], &erasure["unknown"]),
        (&json!(1), &json!({other: 2}), &json!([]))
    );
    assert!(rejects(&cluster, "p0").is_empty());
}

#[test]
fn shards_start_from_one_set_of_parameters_and_are_refreshed_with_another() {
    let cluster = cluster(2);
    let folder = &cluster.folder;
    let parameters = |name: &str, responses: u64| {
        folder.write("past.jsonl", (0..responses).map(|n| format!("{}\n", response(n))).collect::<String>());
        folder.ok(&format!("replay past.jsonl --skills skills.csv --state {name}"));
        let table = folder.ok(&format!("export parameters --state {name}"));
        folder.write(&format!("{name}.csv"), &table);
        table
    };
    let (first, second) = (parameters("first", 100), parameters("second", 400));
    let flags = "--skills skills.csv --parameters first.csv --freeze --partition";
    let start = |state, partition| cluster.replica(state, &format!("{flags} {partition}"));
    let (a, b, other) = (start("a", 0), start("b", 0), start("other", 1));
    let held = || {
        cluster.settle(&[&a, &b, &other]);
        ["a", "b", "other"].map(|state| folder.ok(&format!("export parameters --state {state}")))
    };
    assert!(held().iter().all(|table| *table == first));
    ok(&a, "PUT /v1/parameters", &second);
    folder.ok("import-parameters second.csv --state other");
    assert!(held().iter().all(|table| *table == second) && first != second);
    b.kill();
    assert_identical(&cluster, &[("a", &a), ("b", &start("b", 0))]);
    assert!(folder.ok("export parameters --state b") == second);

    let (code, log) = cluster.failing_replica("first", "");
    assert!(code == Some(2) && log.contains("holds students of other partitions"), "{log}");
}
