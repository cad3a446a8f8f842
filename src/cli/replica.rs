//! The flags that make a daemon a replica, and `grainwise leave-topic`.

use std::io::Write;

use serde_json::json;

use super::{
    connection::when_free,
    context::{Context, StateArg},
    print,
};
use crate::{config::KafkaSettings, engine::Engine, types::Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Kafka, in a build with that feature")]
pub(super) struct KafkaArgs {
    /// Be a replica of a partition at these brokers: HOST:PORT,...
    #[arg(long, value_name = "BROKERS")]
    kafka: Option<String>,
    /// The topic of responses, through which every change goes
    #[arg(long, value_name = "NAME")]
    topic: Option<String>,
    /// The partition, whose students this daemon holds
    #[arg(long, value_name = "N")]
    partition: Option<u32>,
    /// The consumer group that offsets are committed to [default: grainwise]
    #[arg(long, value_name = "NAME")]
    group: Option<String>,
    /// Publish switches and changes of mastery to this topic
    #[arg(long, value_name = "NAME")]
    changes_topic: Option<String>,
    /// Where a new state begins, if retention has dropped the partition's beginning [default: 0]
    #[arg(long, value_name = "OFFSET")]
    first_offset: Option<u64>,
}

impl KafkaArgs {
    /// `None` if neither they nor the configuration ask for a replica.
    pub fn over(&self, configured: &KafkaSettings) -> Result<Option<KafkaSettings>> {
        let configured = configured.clone();
        let settings = KafkaSettings {
            brokers: self.kafka.clone().or(configured.brokers),
            topic: self.topic.clone().or(configured.topic),
            partition: self.partition.or(configured.partition),
            group: self.group.clone().unwrap_or(configured.group),
            changes_topic: self.changes_topic.clone().or(configured.changes_topic),
            first_offset: self.first_offset.unwrap_or(configured.first_offset),
            ..configured
        };
        if !settings.is_wanted() {
            return Ok(None);
        }
        settings.source()?;
        settings.check().map(|()| Some(settings))
    }
}

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  grainwise leave-topic --state state\n\nStop the daemon first. Followers of the change feed get 410 once."
)]
pub(super) struct LeaveTopicArgs {
    #[command(flatten)]
    state: StateArg,
}

impl LeaveTopicArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let directory = context.require_state(&self.state)?;
        let engine = when_free(directory, || Engine::open_existing(directory, &context.store_options()))?;
        let left = engine.leave_topic()?;
        engine.close()?;
        let text = if left { "the state is no longer a replica" } else { "the state was no replica" };
        print::either(out, context.json, &json!({"left": left}), |out, _| print::line(out, text))
    }
}
