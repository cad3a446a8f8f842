//! The thread that publishes the change feed. Every replica publishes all of it, in order and with no gap, so none has
//! to lead, and a consumer drops the repeats by their numbers.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, select};
use rdkafka::{
    error::{KafkaError, KafkaResult},
    producer::{BaseRecord, Producer as _},
};
use serde::Serialize;

use super::{
    clients::{OnDelivery, Producer},
    link::Link,
};
use crate::{
    engine::{Change, ChangeFilter, ChangeKind, Changes, Cursor, Engine},
    store::{from_bytes, to_bytes},
    types::{Error, OwnKey, Result},
};

const PAGE: usize = 10_000;
const POLL: Duration = Duration::from_millis(20);
const RETRY: Duration = Duration::from_secs(1);
/// A crash only repeats what was published since.
const SAVE_PERIOD: Duration = Duration::from_secs(5);

#[derive(Serialize)]
struct Published<'a> {
    /// The shard's.
    partition: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    course: Option<&'a str>,
    epoch: u32,
    #[serde(flatten)]
    change: &'a Change,
}

pub(super) struct Publisher<'a> {
    link: &'a Link,
    topic: &'a str,
    stopping: &'a Receiver<()>,
    /// With the topic's number of partitions. One that has failed is not used again.
    producer: Option<(Producer, u32)>,
    feeds: HashMap<Option<String>, Feed>,
}

struct Feed {
    engine: Engine,
    /// The brokers have all before this.
    published: Cursor,
    saved: Cursor,
}

impl<'a> Publisher<'a> {
    pub fn new(link: &'a Link, topic: &'a str, stopping: &'a Receiver<()>) -> Self {
        Self { link, topic, stopping, producer: None, feeds: HashMap::new() }
    }

    pub fn run(mut self, engine: &Engine) {
        let (mut pause, mut saved) = (POLL, Instant::now());
        while self.stopping.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            // Until it has caught up, its feed may tell of students who have been erased.
            let outcome = if self.link.tracker.progress().has_caught_up { self.publish_all(engine) } else { continue };
            let fault = outcome
                .as_ref()
                .err()
                .map(|error| format!("Changes are not being published to {}: {error}", self.topic));
            if let Some(fault) = &fault {
                self.link.clients.listener.complain("publishing", fault);
                self.producer = None;
            }
            engine.set_faults("publishing", Vec::from_iter(fault));
            pause = outcome.map_or(RETRY, |is_more| if is_more { Duration::ZERO } else { POLL });
            if saved.elapsed() >= SAVE_PERIOD {
                self.save();
                saved = Instant::now();
            }
        }
        self.save();
    }

    /// A page of each course. Returns whether there may be more.
    fn publish_all(&mut self, default: &Engine) -> Result<bool, String> {
        let named = default.open_courses().into_iter().map(|(name, course)| (Some(name), course));
        let mut is_more = false;
        for (name, engine) in named.chain([(None, default.clone())]) {
            let feed = self.feeds.entry(name.clone()).or_insert_with(|| Feed::load(engine, self.topic));
            let Some(page) = feed.next_page().map_err(|error| error.to_string())? else { continue };
            if self.publish(name.as_deref(), &page)? {
                self.feeds.entry(name).and_modify(|feed| feed.published = page.cursor);
                is_more = true;
            }
        }
        Ok(is_more)
    }

    /// Waits for the brokers. False if the daemon stops first.
    fn publish(&mut self, course: Option<&str>, page: &Changes) -> Result<bool, String> {
        let (clients, topic) = (&self.link.clients, self.topic);
        let (producer, partitions) = match &self.producer {
            Some(open) => open,
            None => {
                // A later change must never pass an earlier one, which the consumer would then drop.
                let in_order = [("message.timeout.ms", "0"), ("enable.gapless.guarantee", "true")];
                let producer = clients.producer(&in_order).map_err(|error| error.to_string())?;
                let count =
                    clients.partition_count(producer.client(), topic, RETRY).map_err(|error| error.to_string())?;
                self.producer.insert((producer, count))
            }
        };
        let (tell, deliveries) = crossbeam_channel::unbounded::<KafkaResult<()>>();
        let on_delivery = Arc::new(OnDelivery(Box::new(move |delivery| _ = tell.send(delivery))));
        for change in &page.changes {
            let published = Published { partition: clients.partition, course, epoch: page.cursor.epoch, change };
            let body = serde_json::to_vec(&published).expect("changes are plain data");
            let send = |partition: Option<i32>| {
                let message =
                    BaseRecord::with_opaque_to(topic, Arc::clone(&on_delivery)).key(&change.student).payload(&body);
                producer
                    .send(BaseRecord { partition, ..message })
                    .map_err(|(error, _): (KafkaError, _)| error.to_string())
            };
            match change.kind {
                // It has no name to go by, and must follow the student's other changes.
                ChangeKind::Erased => (0..*partitions as i32).try_for_each(|partition| send(Some(partition))),
                _ => send(None),
            }?;
        }
        drop(on_delivery);
        loop {
            select! {
                recv(self.stopping) -> _ => return Ok(false),
                recv(deliveries) -> delivery => match delivery {
                    Ok(delivery) => delivery.map_err(|error| error.to_string())?,
                    Err(_) => return Ok(true),
                },
            }
        }
    }

    fn save(&mut self) {
        for feed in self.feeds.values_mut().filter(|feed| feed.saved != feed.published) {
            // A write that fails halts the engine, which says so.
            if feed.engine.set_own_position(OwnKey::Published, &to_bytes(&(self.topic, feed.published))).is_ok() {
                feed.saved = feed.published;
            }
        }
    }
}

impl Feed {
    fn load(engine: Engine, topic: &str) -> Self {
        let saved =
            engine.own_position(OwnKey::Published).and_then(|bytes| from_bytes::<(String, Cursor)>(&bytes).ok());
        let published = saved.filter(|(known, _)| known == topic).map(|(_, cursor)| cursor).unwrap_or_default();
        Self { engine, published, saved: published }
    }

    /// A new epoch is published from its start.
    fn next_page(&self) -> Result<Option<Changes>> {
        if self.engine.cursor() == self.published {
            return Ok(None);
        }
        let read = |after| self.engine.state_reader().changes(&ChangeFilter::default(), after, PAGE);
        let page = match read(self.published) {
            Err(Error::StaleCursor) => read(Cursor::default()),
            page => page,
        }?;
        let is_agreed = !self.engine.has_diverged() && self.engine.cursor().epoch == page.cursor.epoch;
        Ok(is_agreed.then_some(page))
    }
}
