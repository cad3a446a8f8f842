//! Consecutive messages of the partition, sorted by course and made ready to apply.

use std::{collections::BTreeMap, ops::RangeInclusive, sync::Arc};

use rdkafka::{
    Message as _,
    message::{BorrowedMessage, Headers},
};
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64;

use super::record::{Begin, COURSE_HEADER, FORMAT, FORMAT_HEADER, Record, Ticket, Ticketed};
use crate::{
    engine::{Command, TopicPosition},
    input::{BodyReader, Message},
    types::{BadRow, MessageLog, Result, Shard, Submission, Time, Unreadable, mix, shown},
};

const MOST_MESSAGES: usize = 16_384;
const MOST_BYTES: usize = 4 << 20;
/// From 2000 to 2200. Any other timestamp is in the wrong unit, or from a clock that was never set.
const PLAUSIBLE_TIMESTAMPS: RangeInclusive<i64> = 946_684_800_000..=7_258_118_400_000;

/// `None` is the default one.
pub(super) type Course = Option<String>;

/// Courses learn nothing from each other, so only each one's own messages must keep their order.
pub(super) struct Portion {
    pub courses: BTreeMap<Course, Vec<Step>>,
    /// It may concern every course, so nothing follows it.
    pub last: Option<Order>,
    pub end: TopicPosition,
    pub size: Size,
    /// It sizes the first buffer, which would otherwise be copied as it grows.
    expected: Size,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    messages: usize,
    bytes: usize,
}

pub(super) enum Step {
    /// Other producers' messages, with what they were read as and by which reader.
    Messages(Received, Option<Box<(Arc<BodyReader>, MessageLog)>>),
    /// Daemons' requests.
    Requests(Vec<Submission>, Vec<(Ticket, TopicPosition)>),
}

pub(super) struct Order {
    pub course: Course,
    pub ticket: Option<Ticket>,
    pub time: Time,
    pub action: Action,
}

pub(super) enum Action {
    Begin(Begin),
    Command(Command),
    Reject(BadRow),
}

/// Messages as they came. A command before them may yet change how they are to be read.
pub(super) struct Received {
    bodies: Vec<u8>,
    /// Each one's time, where its body begins, and the position after it.
    marks: Vec<(Option<Time>, usize, TopicPosition)>,
}

pub(super) fn position_after(message: &BorrowedMessage) -> TopicPosition {
    position_of(message, message.timestamp().to_millis())
}

fn position_of(message: &BorrowedMessage, timestamp: Option<i64>) -> TopicPosition {
    let hash = mix([xxh3_64(message.payload().unwrap_or_default()), timestamp.unwrap_or_default() as u64]);
    TopicPosition { next: message.offset() + 1, last: Some((message.offset(), hash)) }
}

impl Portion {
    pub fn after(end: TopicPosition, expected: Size) -> Self {
        Self { courses: BTreeMap::new(), last: None, end, size: Size::default(), expected }
    }

    pub fn is_full(&self) -> bool {
        self.last.is_some() || self.size.messages >= MOST_MESSAGES || self.size.bytes >= MOST_BYTES
    }

    /// `partition` is its name for messages.
    pub fn add(&mut self, received: &BorrowedMessage, partition: &str, shard: Shard) -> Result<()> {
        let timestamp = received.timestamp().to_millis();
        let time = timestamp.filter(|time| PLAUSIBLE_TIMESTAMPS.contains(time)).map(Time);
        let message = Message { offset: received.offset(), time, body: received.payload().unwrap_or_default() };
        let (mut course, mut format) = (None, None);
        for header in received.headers().into_iter().flat_map(Headers::iter) {
            let value = || Some(String::from_utf8_lossy(header.value.unwrap_or_default()).into_owned());
            match header.key {
                COURSE_HEADER => course = value().filter(|name| !name.is_empty()),
                FORMAT_HEADER => format = value(),
                _ => {}
            }
        }
        // To pass over what the other replicas apply would part this one from them.
        if let Some(format) = format.as_ref().filter(|format| *format != FORMAT) {
            return Err(Unreadable::OtherRelease.error(format!(
                "offset {} of {partition} is in format {}, and this release reads {FORMAT}; upgrade this daemon",
                message.offset,
                shown(format)
            )));
        }
        self.end = position_of(received, timestamp);
        self.size = Size { messages: self.size.messages + 1, bytes: self.size.bytes + message.body.len() };
        match format {
            Some(_) => self.add_record(course, message, partition, shard),
            None => self.add_message(course, message),
        }
        Ok(())
    }

    fn add_message(&mut self, course: Course, message: Message) {
        let steps = self.courses.entry(course).or_default();
        if !matches!(steps.last(), Some(Step::Messages(..))) {
            let Size { messages, bytes } = std::mem::take(&mut self.expected);
            let (bodies, marks) = (Vec::with_capacity(bytes + bytes / 8), Vec::with_capacity(messages));
            steps.push(Step::Messages(Received { bodies, marks }, None));
        }
        if let Some(Step::Messages(received, _)) = steps.last_mut() {
            received.marks.push((message.time, received.bodies.len(), self.end));
            received.bodies.extend_from_slice(message.body);
        }
    }

    fn add_record(&mut self, course: Course, message: Message, partition: &str, shard: Shard) {
        let outer = serde_json::from_slice::<Ticketed<&RawValue>>(message.body);
        let ticket = outer.as_ref().ok().map(|outer| outer.ticket);
        let reject = |cause: &dyn std::fmt::Display| {
            let reason = format!("it is marked as a daemon's own message, and cannot be one ({cause})");
            Action::Reject(message.rejected_whole(partition, &reason))
        };
        let action = match outer.and_then(|outer| Ok((outer.ticket, serde_json::from_str(outer.record.get())?))) {
            Ok((ticket, Record::Request(request))) => {
                return self.add_request(course, ticket, request.into_submission(message, shard));
            }
            Ok((_, Record::Command(command))) => Action::Command(command),
            Ok((_, Record::Begin(begin))) => {
                begin.founding.check().map_or_else(|cause| reject(&cause), |()| Action::Begin(begin.clone()))
            }
            Err(cause) => reject(&cause),
        };
        self.last = Some(Order { course, ticket, time: message.arrival(), action });
    }

    fn add_request(&mut self, course: Course, ticket: Ticket, request: Submission) {
        let steps = self.courses.entry(course).or_default();
        if let Some(Step::Requests(requests, tickets)) = steps.last_mut() {
            requests.push(request);
            tickets.push((ticket, self.end));
        } else {
            steps.push(Step::Requests(vec![request], vec![(ticket, self.end)]));
        }
    }
}

impl Received {
    /// How many of them come before a position.
    pub fn count_before(&self, position: TopicPosition) -> usize {
        self.marks.partition_point(|(.., after)| after.next <= position.next)
    }

    pub fn position_after(&self, place: usize) -> TopicPosition {
        self.marks[place].2
    }

    pub fn messages(&self, first: usize) -> impl ExactSizeIterator<Item = Message<'_>> {
        (first..self.marks.len()).map(|place| {
            let (time, start, after) = self.marks[place];
            let end = self.marks.get(place + 1).map_or(self.bodies.len(), |&(_, next, _)| next);
            Message { offset: after.next - 1, time, body: &self.bodies[start..end] }
        })
    }
}
