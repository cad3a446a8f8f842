//! The topic that a daemon is a replica of.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use super::service::at_least;
use crate::types::{Invalid, Result, shown};

/// A partition of a Kafka topic, through which every change of the state goes. It needs the `kafka` feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KafkaSettings {
    /// `HOST:PORT` of some brokers, joined by commas.
    pub brokers: Option<String>,
    /// The topic of responses.
    pub topic: Option<String>,
    /// The partition to follow.
    pub partition: Option<u32>,
    /// The consumer group that offsets are committed to, for lag monitors.
    pub group: String,
    /// A topic to publish the change feed to.
    pub changes_topic: Option<String>,
    /// Where a new state begins to read.
    pub first_offset: u64,
    /// A new state joins the history of this name, or begins it.
    pub history: String,
    /// How long a change may take to go through the topic.
    pub timeout_seconds: f64,
    /// A replica is behind once it has not had all of the topic for so long.
    pub max_lag_seconds: f64,
    /// librdkafka's own settings, such as those of TLS and SASL.
    pub client: KafkaClientSettings,
}

impl Default for KafkaSettings {
    fn default() -> Self {
        Self {
            brokers: None,
            topic: None,
            partition: None,
            group: "grainwise".into(),
            changes_topic: None,
            first_offset: 0,
            history: String::new(),
            timeout_seconds: 10.0,
            max_lag_seconds: 2.0,
            client: KafkaClientSettings::default(),
        }
    }
}

impl KafkaSettings {
    /// Whether anything that only a replica has is given.
    pub(crate) fn is_wanted(&self) -> bool {
        self.brokers.is_some() || self.topic.is_some() || self.partition.is_some() || self.changes_topic.is_some()
    }

    /// The brokers, the topic and the partition.
    pub(crate) fn source(&self) -> Result<(&str, &str, u32)> {
        match (self.brokers.as_deref(), self.topic.as_deref(), self.partition) {
            (Some(brokers), Some(topic), Some(partition)) if !brokers.trim().is_empty() => {
                Ok((brokers, topic, partition))
            }
            _ => Err(Invalid::setting("kafka").error(
                "a replica needs all of --kafka BROKERS, --topic NAME and --partition N, or `brokers`, `topic` and \
                 `partition` under [kafka]",
            )),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        for name in self.topic.iter().chain(&self.changes_topic) {
            let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
            if !is_plain || !(1..250).contains(&name.len()) {
                return Err(Invalid::setting("kafka.topic").error(format!(
                    "{} cannot name a topic; use up to 249 letters a to z, digits, and any of - _ .",
                    shown(name)
                )));
            }
        }
        if self.topic.is_some() && self.topic == self.changes_topic {
            return Err(Invalid::setting("kafka.changes_topic")
                .error("changes would be read back as responses; publish them to another topic"));
        }
        at_least(
            0.5,
            [("kafka.timeout_seconds", self.timeout_seconds), ("kafka.max_lag_seconds", self.max_lag_seconds)],
        )
    }
}

/// Settings by librdkafka's names. `Debug` shows no value, since some are secrets.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "toml::Table")]
pub struct KafkaClientSettings(pub BTreeMap<String, String>);

/// TOML makes a table of each part of a name that is not quoted.
impl From<toml::Table> for KafkaClientSettings {
    fn from(table: toml::Table) -> Self {
        let flatten = |(name, value): (String, toml::Value)| match value {
            toml::Value::Table(inner) => {
                Self::from(inner).0.into_iter().map(|(rest, value)| (format!("{name}.{rest}"), value)).collect()
            }
            toml::Value::String(text) => vec![(name, text)],
            other => vec![(name, other.to_string())],
        };
        Self(table.into_iter().flat_map(flatten).collect())
    }
}

impl fmt::Debug for KafkaClientSettings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_set().entries(self.0.keys()).finish()
    }
}
