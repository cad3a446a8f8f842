//! librdkafka's mock cluster, which speaks the real protocol on loopback, and clients of it.
#![allow(dead_code, reason = "the benchmark uses only a part")]

use std::time::Duration;

use rdkafka::{
    ClientConfig, Message, Offset, TopicPartitionList,
    consumer::{BaseConsumer, Consumer},
    message::{Header, OwnedHeaders, OwnedMessage},
    mocking::MockCluster,
    producer::{BaseProducer, BaseRecord, DefaultProducerContext, Producer},
};
use serde_json::Value;

use crate::support::{Folder, Running, eventually};

pub const TOPIC: &str = "responses";
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Three brokers, and a folder for the daemons.
pub struct Cluster {
    pub producer: BaseProducer,
    pub mock: MockCluster<'static, DefaultProducerContext>,
    pub folder: Folder,
}

impl Cluster {
    pub fn new(partitions: i32) -> Self {
        let mock = MockCluster::new(3).unwrap();
        mock.create_topic(TOPIC, partitions, 3).unwrap();
        let producer = config(&mock.bootstrap_servers(), &[("partitioner", "murmur2_random")]).create().unwrap();
        Self { producer, mock, folder: Folder::new() }
    }

    pub fn config(&self, more: &[(&str, &str)]) -> ClientConfig {
        config(&self.mock.bootstrap_servers(), more)
    }

    /// The arguments of `grainwise` for a replica in the directory `state`. They name partition 0 unless `more` does.
    pub fn run(&self, state: &str, more: &str) -> String {
        let partition = if more.contains("--partition") { "" } else { "--partition 0" };
        format!(
            "run --state {state} --listen 0 --kafka {} --topic {TOPIC} {partition} {more}",
            self.mock.bootstrap_servers()
        )
    }

    /// It has caught up.
    pub fn replica(&self, state: &str, more: &str) -> Running {
        Running::start(self.folder.command(&self.run(state, more)))
    }

    /// It listens, and may be behind.
    pub fn starting_replica(&self, state: &str, more: &str) -> Running {
        let mut replica = Running::spawn(self.folder.command(&self.run(state, more)));
        replica.wait_for_log("listening on");
        replica.find_address();
        replica
    }

    /// The exit code and the log of one that stops by itself.
    pub fn failing_replica(&self, state: &str, more: &str) -> (Option<i32>, String) {
        Running::spawn(self.folder.command(&self.run(state, more))).end()
    }

    /// Sends each to partition 0, and waits until the brokers have them.
    pub fn send(&self, messages: impl IntoIterator<Item = impl ToString>) {
        messages.into_iter().for_each(|message| self.enqueue(message.to_string().as_bytes(), None, &[]));
        self.flush();
    }

    pub fn enqueue(&self, body: &[u8], timestamp: Option<i64>, headers: &[(&str, &str)]) {
        let add = |all: OwnedHeaders, &(key, value): &(&str, &str)| all.insert(Header { key, value: Some(value) });
        let headers = (!headers.is_empty()).then(|| headers.iter().fold(OwnedHeaders::new(), add));
        let message = BaseRecord::<(), _>::to(TOPIC).partition(0).payload(body);
        self.producer.send(BaseRecord { timestamp, headers, ..message }).unwrap();
    }

    pub fn flush(&self) {
        flush(&self.producer);
    }

    pub fn end(&self, topic: &str, partition: i32) -> i64 {
        let mut end = None;
        eventually("the brokers", || {
            end = self.producer.client().fetch_watermarks(topic, partition, Duration::from_secs(2)).ok();
            end.is_some()
        });
        end.unwrap().1
    }

    /// Waits until the replicas have applied all of their partitions, and are ready.
    pub fn settle(&self, replicas: &[&Running]) {
        eventually("the replicas to catch up", || {
            replicas.iter().all(|replica| {
                let standing = standing(replica);
                standing["ready"] == true
                    && standing["offset"] == self.end(TOPIC, standing["partition"].as_i64().unwrap() as i32)
            })
        });
    }

    /// All that a partition holds now. It must have no transactions.
    pub fn read(&self, topic: &str, partition: i32) -> Vec<OwnedMessage> {
        let consumer: BaseConsumer =
            self.config(&[("group.id", "reader"), ("enable.auto.commit", "false")]).create().unwrap();
        let (mut list, end) = (TopicPartitionList::new(), self.end(topic, partition));
        list.add_partition_offset(topic, partition, Offset::Beginning).unwrap();
        consumer.assign(&list).unwrap();
        let mut messages = Vec::<OwnedMessage>::new();
        while messages.last().map_or(0, |last| last.offset() + 1) < end {
            messages.extend(consumer.poll(PATIENCE).unwrap().map(|message| message.detach()));
        }
        messages
    }

    pub fn committed(&self, group: &str) -> Offset {
        let consumer: BaseConsumer = self.config(&[("group.id", group)]).create().unwrap();
        let mut list = TopicPartitionList::new();
        list.add_partition(TOPIC, 0);
        consumer.committed_offsets(list, PATIENCE).unwrap().elements()[0].offset()
    }
}

pub fn config(brokers: &str, more: &[(&str, &str)]) -> ClientConfig {
    let usual = [
        ("bootstrap.servers", brokers),
        ("enable.idempotence", "true"),
        ("linger.ms", "1"),
        ("fetch.wait.max.ms", "10"),
    ];
    usual.iter().chain(more).map(|&(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// The producer's own `flush` looks only ten times a second.
pub fn flush(producer: &BaseProducer) {
    eventually("the brokers to acknowledge", || {
        (0..=producer.in_flight_count().min(100)).for_each(|_| producer.poll(Duration::ZERO));
        producer.in_flight_count() == 0
    });
}

pub fn standing(replica: &Running) -> Value {
    replica.ok("GET /v1/status", "")["replica"].take()
}
