//! Responses and xAPI statements sent in one request, each with a verdict of its own.

use parking_lot::Mutex;

use super::{
    collector::{Collector, Miss},
    delimited::Place,
    formats::{Objects, xapi},
    json::Framing,
    reader::Reader,
    stream::Block,
    times::Times,
};
use crate::{
    config::Format,
    types::{Omission, Parsed, Result, Submission, Time, When, check_limit, refusal},
};

const NAME: &str = "request body";

/// Reads the bodies of requests, for any number of threads.
pub(crate) struct BodyReader {
    pub reader: Reader,
    /// What earlier requests' keys were found to mean. Finding that out takes longer than reading one response.
    known_keys: Mutex<Option<Objects>>,
}

impl BodyReader {
    pub fn new(reader: Reader) -> Self {
        Self { reader, known_keys: Mutex::default() }
    }

    /// The moment at which a request arrives. On a replica, the topic will say.
    pub fn arrival(&self) -> Time {
        if self.reader.shard.is_some() { Time::FAR_FUTURE } else { Time::now() }
    }

    /// Records past `most` are only counted, for the refusal.
    pub fn responses(&self, body: &[u8], now: Time, most: usize) -> Result<Submission> {
        let mut objects = self.known_keys.lock().take().unwrap_or_else(|| Objects::new(Some(Format::Json)));
        let submission = read_records(&self.reader.at(now), (body, most), |place, out| objects.read(place, out));
        *self.known_keys.lock() = Some(objects);
        submission
    }

    /// With each statement's id, if it has one.
    pub fn statements(&self, body: &[u8], now: Time, most: usize) -> Result<(Submission, Vec<Option<String>>)> {
        let mut ids = Vec::new();
        let submission = read_records(&self.reader.at(now), (body, most), |place, out| {
            let statement = xapi::Statement::parse(place, out);
            ids.push(statement.as_ref().ok().and_then(|statement| statement.id().map(str::to_owned)));
            statement?.read(place, out)
        })?;
        Ok((submission, ids))
    }
}

impl Reader {
    /// Reads a JSON object, an array of them or JSON Lines, giving one entry for each record, in order.
    pub fn parse_responses(&self, body: &[u8]) -> Result<Vec<Parsed>> {
        Ok(BodyReader::new(self.clone()).responses(body, self.now, usize::MAX)?.parsed().collect())
    }

    /// As [`Self::parse_responses`] for xAPI statements, each with its id if it has one.
    pub fn parse_statements(&self, body: &[u8]) -> Result<Vec<(Option<String>, Parsed)>> {
        let (submission, ids) = BodyReader::new(self.clone()).statements(body, self.now, usize::MAX)?;
        Ok(ids.into_iter().zip(submission.parsed()).collect())
    }
}

fn read_records(
    reader: &Reader,
    (body, most): (&[u8], usize),
    mut read: impl FnMut(Place, &mut Collector) -> Result<(), Miss>,
) -> Result<Submission> {
    let (text, _, damaged) = encoding_rs::UTF_8.decode(body);
    if text.trim().is_empty() {
        return Err(refusal(NAME, None, "it is empty; send a JSON object, an array of them, or JSON Lines"));
    }
    let mut times = Times::new(&reader.settings)?;
    let (mut out, mut omissions) = (Collector::new(reader, NAME, &mut times), Vec::new());
    (out.damaged, out.is_file) = (damaged, false);
    let (mut records, framing, block) = (0, Framing::of(&text), Block { text: &text, is_last: true, damaged });
    let read_all = { framing }.split(NAME, &block, &mut 1, &mut |place| {
        records += 1;
        if records > most {
            return Ok(());
        }
        let omission = match read(place, &mut out) {
            Ok(()) => out.log.voids.pop().map(Omission::Void),
            Err(Miss::Skip(reason)) => Some(Omission::Skipped(reason.into())),
            Err(Miss::Bad(reason)) => Some(Omission::Rejected(reason)),
        };
        let place = out.log.len() + omissions.len();
        omissions.extend(omission.map(|omission| (place, omission)));
        Ok(())
    });
    // A fault of syntax refuses a whole array. Only a record that was not read can hold one.
    if read_all.is_err()
        || records > most
        || omissions.iter().any(|(_, omission)| matches!(omission, Omission::Rejected(_)))
    {
        framing.strict().split(NAME, &block, &mut 1, &mut |_| Ok(()))?;
    }
    read_all?;
    check_limit(records, most, "responses")?;
    let mut batch = out.log.batch;
    for row in batch.rows.iter_mut().filter(|row| row.when() == When::Unknown) {
        row.set_when(When::Arrival(reader.now));
    }
    Ok(Submission { batch, omissions, is_atomic: false, ignored: out.ignored.iter().map(Into::into).collect() })
}
