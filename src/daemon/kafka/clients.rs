//! Making librdkafka's clients, and hearing what they have to say without letting a secret out.

use std::{
    collections::HashMap,
    ops::Deref,
    sync::Arc,
    time::{Duration, Instant},
};

use crossbeam_channel::Sender;
use parking_lot::Mutex;
use rdkafka::{
    ClientConfig, ClientContext, TopicPartitionList,
    client::Client,
    config::{FromClientConfigAndContext, RDKafkaLogLevel},
    consumer::{BaseConsumer, ConsumerContext},
    error::{KafkaError, KafkaResult, RDKafkaErrorCode},
    producer::{DeliveryResult, ProducerContext, ThreadedProducer},
};

use crate::{
    config::{KafkaSettings, seconds},
    types::{Invalid, Result, shown, spawn},
};

/// Counting each response once rests on these, under any of their names.
const FIXED: [&str; 17] = [
    "acks",
    "auto.commit.enable",
    "auto.offset.reset",
    "bootstrap.servers",
    "delivery.report.only.error",
    "delivery.timeout.ms",
    "enable.auto.commit",
    "enable.gapless.guarantee",
    "enable.idempotence",
    "enable.partition.eof",
    "group.id",
    "isolation.level",
    "message.timeout.ms",
    "metadata.broker.list",
    "partitioner",
    "request.required.acks",
    "transactional.id",
];

/// Ours where librdkafka's would be slow, each by all its names.
const DEFAULTS: [(&[&str], &str); 8] = [
    (&["client.id"], "grainwise"),
    (&["linger.ms", "queue.buffering.max.ms"], "0"),
    (&["compression.type", "compression.codec"], "zstd"),
    // The brokers have their own limit, which is on the size after compression.
    (&["message.max.bytes"], "52000000"),
    // Some brokers wait this long even if a message comes meanwhile.
    (&["fetch.wait.max.ms"], "10"),
    (&["fetch.queue.backoff.ms"], "5"),
    (&["fetch.error.backoff.ms"], "100"),
    (&["reconnect.backoff.max.ms"], "1000"),
];

/// One kind of complaint is logged no more often.
const COMPLAINT_PERIOD: Duration = Duration::from_secs(10);

pub(super) type Consumer = Detached<BaseConsumer<Listener>>;
pub(super) type Producer = Detached<ThreadedProducer<Listener>>;

/// The partition, and how to reach it.
pub(super) struct Clients {
    pub settings: KafkaSettings,
    pub topic: String,
    pub partition: i32,
    /// For messages.
    pub name: String,
    pub timeout: Duration,
    pub listener: Listener,
    brokers: String,
    /// Each client holds a clone until it has closed.
    open: Sender<()>,
}

impl Clients {
    pub fn new(settings: KafkaSettings, open: Sender<()>) -> Result<Self> {
        settings.check()?;
        let (brokers, topic, partition) = settings.source()?;
        let is_fixed = |name: &&String| FIXED.contains(&name.trim_start_matches("topic."));
        if let Some(name) = settings.client.0.keys().find(is_fixed) {
            return Err(Invalid::setting("kafka.client").error(format!(
                "grainwise sets `{name}` itself; take it out of [kafka.client]. `brokers` and `group` go under [kafka]"
            )));
        }
        let is_secret = |name: &str| {
            ["pass", "secret", ".pem", "oauthbearer.config", "jaas"].iter().any(|part| name.contains(part))
        };
        let secrets = settings.client.0.iter().filter(|(name, value)| is_secret(name) && !value.is_empty());
        Ok(Self {
            topic: topic.into(),
            partition: i32::try_from(partition).unwrap_or(i32::MAX),
            name: format!("topic {topic}, partition {partition}"),
            timeout: seconds(settings.timeout_seconds).min(Duration::from_secs(86_400)),
            listener: Listener { secrets: secrets.map(|(_, value)| value.clone()).collect(), logged: Arc::default() },
            brokers: brokers.into(),
            settings,
            open,
        })
    }

    /// It joins no group, so that any number can read one partition.
    pub fn consumer(&self) -> Result<Consumer> {
        self.create(&[
            ("group.id", &self.settings.group),
            ("isolation.level", "read_committed"),
            ("enable.auto.commit", "false"),
            ("auto.offset.reset", "error"),
        ])
    }

    /// Its retries neither repeat nor reorder messages, and the brokers acknowledge only what all in sync have.
    pub fn producer(&self, more: &[(&str, &str)]) -> Result<Producer> {
        self.create(
            &[&[("enable.idempotence", "true"), ("acks", "all"), ("partitioner", "murmur2_random")], more].concat(),
        )
    }

    fn create<T: FromClientConfigAndContext<Listener> + Send>(&self, fixed: &[(&str, &str)]) -> Result<Detached<T>> {
        let (mut config, given) = (ClientConfig::new(), &self.settings.client.0);
        for (names, value) in DEFAULTS.iter().filter(|(names, _)| !names.iter().any(|&name| given.contains_key(name))) {
            config.set(names[0], *value);
        }
        config.extend(given.clone());
        config.extend(fixed.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())));
        config.set("bootstrap.servers", &self.brokers);
        config.set_log_level(if given.contains_key("debug") {
            RDKafkaLogLevel::Debug
        } else {
            RDKafkaLogLevel::Warning
        });
        let client = config.create_with_context(self.listener.clone());
        client.map(|client| Detached(Some((client, self.open.clone())))).map_err(|error| {
            let cause = match error {
                KafkaError::ClientConfig(_, cause, name, value) => {
                    format!("{}: {}", shown(&name), cause.replace(&format!("\"{value}\""), "[hidden]"))
                }
                other => other.to_string(),
            };
            let cause = self.listener.without_secrets(&cause);
            Invalid::setting("kafka.client")
                .error(format!("[kafka.client] cannot be used ({cause}); see librdkafka's CONFIGURATION.md"))
        })
    }

    pub fn partition_count(&self, client: &Client<Listener>, topic: &str, timeout: Duration) -> KafkaResult<u32> {
        let metadata = client.fetch_metadata(Some(topic), timeout)?;
        match metadata.topics().first().map(|topic| (topic.error(), topic.partitions().len())) {
            Some((None, count @ 1..)) => Ok(count as u32),
            Some((Some(error), _)) => Err(KafkaError::MetadataFetch(error.into())),
            _ => Err(KafkaError::MetadataFetch(RDKafkaErrorCode::UnknownTopicOrPartition)),
        }
    }
}

/// A client that closes waits for its brokers, which may be gone, so it does that on a thread of its own.
pub(super) struct Detached<T: Send + 'static>(Option<(T, Sender<()>)>);

impl<T: Send> Deref for Detached<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.as_ref().expect("the client is held until drop").0
    }
}

impl<T: Send> Drop for Detached<T> {
    fn drop(&mut self) {
        let closing = self.0.take();
        _ = spawn("kafka closing", move || drop(closing));
    }
}

/// Hears whether the brokers took a message.
pub(super) struct OnDelivery(pub Box<dyn Fn(KafkaResult<()>) + Send + Sync>);

#[derive(Clone)]
pub(super) struct Listener {
    secrets: Arc<[String]>,
    /// When each kind of complaint was last logged.
    logged: Arc<Mutex<HashMap<String, Instant>>>,
}

impl Listener {
    fn without_secrets(&self, text: &str) -> String {
        self.secrets.iter().fold(text.into(), |text, secret| text.replace(secret, "[hidden]"))
    }

    pub fn complain(&self, kind: &str, text: impl std::fmt::Display) {
        let mut logged = self.logged.lock();
        if logged.get(kind).is_none_or(|at| at.elapsed() >= COMPLAINT_PERIOD) {
            logged.insert(kind.into(), Instant::now());
            log::warn!("Kafka: {}", self.without_secrets(&text.to_string()));
        }
    }
}

impl ClientContext for Listener {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        match (level, facility) {
            // Every client is given all the settings, and a failure is told again as an error.
            (_, "CONFWARN" | "FAIL") => {}
            (RDKafkaLogLevel::Debug, _) => log::info!("Kafka: {}", self.without_secrets(message)),
            _ => self.complain(facility, message),
        }
    }

    fn stats_raw(&self, _: &[u8]) {}

    fn error(&self, error: KafkaError, reason: &str) {
        self.complain(&error.to_string(), reason);
    }
}

impl ConsumerContext for Listener {
    fn commit_callback(&self, result: KafkaResult<()>, _: &TopicPartitionList) {
        if let Err(error) = result {
            self.complain("commit", format_args!("lag monitors will be out of date: {error}"));
        }
    }
}

impl ProducerContext for Listener {
    type DeliveryOpaque = Arc<OnDelivery>;

    fn delivery(&self, result: &DeliveryResult, on_delivery: Arc<OnDelivery>) {
        on_delivery.0(result.as_ref().map(drop).map_err(|(error, _)| error.clone()));
    }
}
