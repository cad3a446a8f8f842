//! The change feed as a topic.

use rdkafka::{
    Message,
    types::{RDKafkaApiKey, RDKafkaRespErr},
};

use super::*;

const PUBLISHING: &str = "--skills skills.csv --changes-topic changes";

/// What a consumer keeps of the latest epoch, by the manual's rule, and how many repeats it drops.
fn consume(cluster: &Cluster) -> (Vec<Value>, usize) {
    let (mut kept, mut repeats) = (Vec::new(), 0);
    for partition in 0..2 {
        let mut latest = (0, 0);
        for message in cluster.read("changes", partition) {
            let mut change: Value = serde_json::from_slice(message.payload().unwrap()).unwrap();
            assert_eq!(message.key_view::<str>().unwrap_or(Ok("")), Ok(change["student"].as_str().unwrap()));
            assert_eq!(change.as_object_mut().unwrap().shift_remove("partition"), Some(json!(0)));
            let epoch = change.as_object_mut().unwrap().shift_remove("epoch").unwrap();
            let number = (epoch.as_u64().unwrap(), change["sequence"].as_u64().unwrap());
            if number > latest {
                latest = number;
                kept.push((number, change));
            } else {
                repeats += 1;
            }
        }
    }
    kept.sort_by_key(|&(number, _)| number);
    let epoch = kept.last().map(|((epoch, _), _)| *epoch);
    (kept.into_iter().filter(|((own, _), _)| Some(*own) == epoch).map(|(_, change)| change).collect(), repeats)
}

#[test]
fn a_consumer_that_drops_repeats_gets_the_feed_across_kills_errors_and_a_rebuild() {
    let cluster = cluster(1);
    cluster.mock.create_topic("changes", 2, 3).unwrap();
    let responses = |range: std::ops::Range<u64>| range.map(|n| response_of(&format!("s{}", n % 37), n));
    let (a, b) = (cluster.replica("a", PUBLISHING), cluster.replica("b", PUBLISHING));
    cluster.send(responses(0..500));
    a.kill();
    cluster.send(responses(500..1000));
    cluster.mock.request_errors(RDKafkaApiKey::Produce, &[RDKafkaRespErr::RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS; 3]);
    b.kill();
    let a = cluster.replica("a", PUBLISHING);
    let (expected, _) = feed(&a, "");
    eventually("the feed in the topic", || consume(&cluster).0 == expected);
    assert!(expected.len() > 100 && expected.iter().any(|change| change["to"] == "learning"));

    let b = cluster.replica("b", PUBLISHING);
    cluster.send(responses(1000..2000));
    ok(&b, "PUT /v1/students/s1/pin", json!({"level": "overall"}));
    cluster.folder.ok("rebuild --state b");
    let (expected, _) = feed(&b, "");
    eventually(
        "the new epoch from both",
        || matches!(consume(&cluster), (kept, repeats) if kept == expected && repeats >= kept.len()),
    );
    assert!(expected.iter().any(|change| change["kind"] == "switch"));

    ok(&a, "DELETE /v1/students/s1", "");
    let erasures = || consume(&cluster).0.iter().filter(|change| change["kind"] == "erased").count();
    eventually("the erasure on each partition", || erasures() == 2);
}

#[test]
fn a_clean_restart_publishes_nothing_twice_and_a_new_replica_nothing_of_the_erased() {
    let cluster = cluster(1);
    cluster.mock.create_topic("changes", 2, 3).unwrap();
    cluster.send((0..200).map(response));
    let silent = cluster.replica("silent", WITH_SKILLS);
    ok(&silent, "DELETE /v1/students/s3", "");
    for round in 1..3 {
        let a = cluster.replica("a", PUBLISHING);
        ok(&a, "POST /v1/responses", (0..20).map(|n| response_of(&format!("r{round}"), n)).collect::<Value>());
        let last = feed(&a, "").0.pop();
        eventually("the last change", || consume(&cluster).0.pop() == last);
        assert!(a.terminate().0.success());
    }
    let (kept, repeats) = consume(&cluster);
    assert!(repeats == 0 && kept.iter().all(|change| change["student"] != "s3"));
}
