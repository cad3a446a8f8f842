//! The thread that fetches the partition and parses it, ahead of the one that applies it.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use crossbeam_channel::Sender;
use rdkafka::{
    Offset, TopicPartitionList,
    consumer::Consumer as _,
    error::{KafkaError, RDKafkaErrorCode},
};

use super::{
    clients::{Clients, Consumer},
    portion::{Portion, Size, Step, position_after},
};
use crate::{
    engine::{Engine, TopicPosition},
    types::{Error, Result, Shard, Unreadable},
};

const STOP_CHECK: Duration = Duration::from_millis(20);

pub(super) struct Reader<'a> {
    pub clients: &'a Clients,
    pub consumer: &'a Consumer,
    pub engine: &'a Engine,
    pub shard: Shard,
    /// After the last message handed on.
    pub position: TopicPosition,
    /// The message before that, if the partition still has it. It is read again, to see that it is the same.
    pub expected: Option<(i64, u64)>,
}

impl Reader<'_> {
    /// It ends after an error, which is the last thing that it sends.
    pub fn run(mut self, portions: &Sender<Result<Portion>>, is_over: &AtomicBool) {
        let mut send_all = || {
            self.assign()?;
            let mut size = Size::default();
            while !is_over.load(Relaxed) {
                let mut portion = Portion::after(self.position, size);
                let filled = self.fill(&mut portion);
                size = portion.size;
                if std::mem::replace(&mut self.position, portion.end) != portion.end {
                    self.parse(&mut portion)?;
                    _ = portions.send(Ok(portion));
                }
                filled?;
            }
            Ok(())
        };
        if let Err(error) = send_all() {
            _ = portions.send(Err(error));
        }
    }

    fn assign(&self) -> Result<()> {
        let (mut list, offset) =
            (TopicPartitionList::new(), self.expected.map_or(self.position.next, |(offset, _)| offset));
        list.add_partition_offset(&self.clients.topic, self.clients.partition, Offset::Offset(offset))
            .and_then(|()| self.consumer.assign(&list))
            .map_err(|error| Error::Halted(format!("cannot read {}: {error}", self.clients.name)))?;
        // A client that is connected already looks for the topic's leader only once a second, unless it is asked to.
        _ = self.consumer.fetch_metadata(Some(&self.clients.topic), Duration::from_secs(1));
        Ok(())
    }

    /// Waits a moment for the first message, and then takes those that have come.
    fn fill(&mut self, portion: &mut Portion) -> Result<()> {
        let (name, mut patience) = (&self.clients.name, STOP_CHECK);
        while !portion.is_full() {
            match self.consumer.poll(std::mem::take(&mut patience)) {
                Some(Ok(message)) if let Some(expected) = self.expected.take() => {
                    if position_after(&message).last != Some(expected) {
                        return Err(replaced(name, expected.0));
                    }
                }
                Some(Ok(message)) => portion.add(&message, name, self.shard)?,
                Some(Err(KafkaError::MessageConsumption(RDKafkaErrorCode::AutoOffsetReset))) => {
                    return Err(lost(name, portion.end.next));
                }
                Some(Err(error @ KafkaError::MessageConsumptionFatal(_))) => {
                    return Err(Error::Halted(format!("cannot read {name}: {error}")));
                }
                // The listener has heard of it, and librdkafka tries again.
                Some(Err(_)) => {}
                None => {
                    // Transactions' markers and aborted messages take offsets too.
                    portion.end.next = portion.end.next.max(self.consumed());
                    break;
                }
            }
        }
        Ok(())
    }

    fn consumed(&self) -> i64 {
        let list = self.consumer.position().unwrap_or_default();
        list.elements().first().and_then(|partition| partition.offset().to_raw()).unwrap_or_default()
    }

    fn parse(&self, portion: &mut Portion) -> Result<()> {
        for (course, steps) in &mut portion.courses {
            let open =
                course.as_ref().map_or_else(|| Some(self.engine.clone()), |name| self.engine.course_if_open(name));
            let Some(bodies) = open.map(|engine| engine.body_reader()) else { continue };
            for step in steps {
                if let Step::Messages(received, parsed) = step {
                    let log = bodies.reader.read_messages(&self.clients.name, received.messages(0))?;
                    *parsed = Some(Box::new((bodies.clone(), log)));
                }
            }
        }
        Ok(())
    }
}

pub(super) fn lost(partition: &str, offset: i64) -> Error {
    Unreadable::Offset(offset).error(format!(
        "{partition} no longer has offset {offset}, which this state needs next; it was lost to retention, or the topic \
         was cut or replaced. Start from a recent backup of another replica, or see \"When offsets are lost\" in docs/kafka.md"
    ))
}

fn replaced(partition: &str, offset: i64) -> Error {
    Unreadable::Offset(offset).error(format!(
        "offset {offset} of {partition} is not the message that this state read there; check --kafka, and that the \
         topic has not been replaced or compacted, or see \"When offsets are lost\" in docs/kafka.md"
    ))
}
