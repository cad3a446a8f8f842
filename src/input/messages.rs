//! The messages of a topic, each read as if it were the only one.

use super::{
    collector::{Collector, Miss},
    delimited::Place,
    formats::Objects,
    json::{Framing, is_one_record},
    reader::Reader,
    stream::Block,
    times::Times,
};
use crate::types::{BadRow, Detail, Error, Invalid, MessageLog, Result, Time, When, check_limit};

/// In one message. It is no setting, since replicas must agree on it.
const MOST_RECORDS: usize = 50_000;
/// Of a bad record that is longer, only the beginning is kept. The topic has all of it.
const LONGEST_KEPT_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(crate) struct Message<'a> {
    pub offset: i64,
    /// Its timestamp, unless that is of no use as a clock.
    pub time: Option<Time>,
    pub body: &'a [u8],
}

impl Message<'_> {
    /// What its responses are checked against.
    pub fn now(self) -> Time {
        self.time.unwrap_or(Time::FAR_FUTURE)
    }

    /// When its responses without a time arrived. By a clock that was never set, no time passes.
    pub fn arrival(self) -> Time {
        self.time.unwrap_or(Time(0))
    }

    /// `partition` is its name for messages, and `record` the part that is at fault.
    pub fn rejected(self, partition: &str, reason: &str, record: &str) -> BadRow {
        let row = record[..record.floor_char_boundary(LONGEST_KEPT_BYTES)].trim();
        let row = if row.is_empty() { "null" } else { row }.into();
        let reason = format!("at offset {}, {reason}", self.offset);
        BadRow { file: partition.into(), line: self.offset as u64, reason, row, student: None }
    }

    pub fn rejected_whole(self, partition: &str, reason: &str) -> BadRow {
        self.rejected(partition, reason, &String::from_utf8_lossy(self.body))
    }
}

impl Reader {
    /// Each holds responses, xAPI statements or Caliper events: one, an array, an envelope or JSON Lines.
    pub(crate) fn read_messages<'a>(
        &self,
        partition: &str,
        messages: impl ExactSizeIterator<Item = Message<'a>>,
    ) -> Result<MessageLog> {
        let fresh = Times::new(&self.settings)?;
        let (mut times, mut objects, mut ends) = (fresh.clone(), Objects::mixed(), Vec::with_capacity(messages.len()));
        let mut out = Collector::new(self, partition, &mut times);
        out.is_file = false;
        out.log.batch.rows.reserve(messages.len());
        for message in messages {
            let first_row = out.log.len();
            out.now = message.now();
            out.times.forget_habits(&fresh);
            let whole = for_each_record(message.body, &mut |text| match objects
                .read(Place { line: message.offset as u64, text }, &mut out)
            {
                Ok(()) => {}
                Err(Miss::Skip(reason)) => out.log.skip(reason, 1),
                Err(Miss::Bad(reason)) => {
                    let student = out.missed_student.take();
                    out.log.rejected.push(BadRow { student, ..message.rejected(partition, &reason, text) });
                }
            });
            out.log.rejected.extend(whole.err().map(|reason| message.rejected_whole(partition, &reason)));
            for row in out.log.batch.rows[first_row..].iter_mut().filter(|row| row.when() == When::Unknown) {
                row.set_when(When::Arrival(message.arrival()));
            }
            ends.push([out.log.len(), out.log.voids.len()]);
        }
        Ok(MessageLog::new(out.log, ends))
    }
}

/// Visits all of a message's records, or none.
fn for_each_record(body: &[u8], visit: &mut dyn FnMut(&str)) -> Result<(), String> {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(body);
    let text = if is_damaged { "" } else { text.trim() };
    if is_one_record(text) {
        visit(text);
        return Ok(());
    }
    if !text.starts_with(['{', '[']) {
        return Err("the message is not JSON in UTF-8; send an object, an array of them, or JSON Lines".into());
    }
    let (framing, block) = (Framing::of(text).strict(), Block { text, is_last: true, damaged: false });
    let split = |visit: &mut dyn FnMut(&str)| {
        let visit = &mut |place: Place| {
            visit(place.text);
            Ok(())
        };
        { framing }.split("", &block, &mut 1, visit)
    };
    let mut records = 0;
    let counted = split(&mut |_| records += 1).and_then(|_| check_limit(records, MOST_RECORDS, "records"));
    counted.and_then(|()| split(visit)).map(drop).map_err(|error| match error {
        Error::Input(Detail { kind: Invalid::File { reason, .. }, .. }) => reason,
        other => other.to_string(),
    })
}
