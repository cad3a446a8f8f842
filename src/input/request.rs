//! Responses and xAPI statements sent in one request, each with a verdict of its own.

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
    types::{Response, Result, refusal},
};

const NAME: &str = "request body";

/// What one record of a request turned out to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parsed {
    /// A response, with `attempt` and `hinted` already taken into account.
    Response(Response),
    /// Left out by a rule, for this reason.
    Skipped(String),
    /// Wrong, with the cause and the remedy.
    Rejected(String),
    /// Takes back the xAPI statement with this id.
    Void(String),
}

impl Reader {
    /// Reads a JSON object, an array of them or JSON Lines, giving one entry for each record, in order.
    pub fn parse_responses(&self, body: &[u8]) -> Result<Vec<Parsed>> {
        let mut objects = self.known_keys.lock().take().unwrap_or_else(|| Objects::new(Some(Format::Json)));
        let parsed = self.each_record(body, |place, out| {
            let result = objects.read(place, out);
            verdict(result, out)
        });
        *self.known_keys.lock() = Some(objects);
        parsed
    }

    /// As [`Self::parse_responses`] for xAPI statements, each with its id if it has one.
    pub fn parse_statements(&self, body: &[u8]) -> Result<Vec<(Option<String>, Parsed)>> {
        self.each_record(body, |place, out| match xapi::Statement::parse(place, out) {
            Ok(statement) => {
                let result = statement.read(place, out);
                (statement.id().map(str::to_owned), verdict(result, out))
            }
            Err(reason) => (None, Parsed::Rejected(reason)),
        })
    }

    fn each_record<T>(&self, body: &[u8], mut read: impl FnMut(Place, &mut Collector) -> T) -> Result<Vec<T>> {
        let (text, _, damaged) = encoding_rs::UTF_8.decode(body);
        if text.trim().is_empty() {
            return Err(refusal(NAME, None, "it is empty; send a JSON object, an array of them, or JSON Lines"));
        }
        let mut times = Times::new(&self.settings)?;
        let mut out = Collector::new(self, NAME, &mut times);
        (out.damaged, out.is_file) = (damaged, false);
        let mut entries = Vec::new();
        Framing::of(&text).strict().split(
            NAME,
            &Block { text: &text, is_last: true, damaged },
            &mut 1,
            &mut |place| {
                entries.push(read(place, &mut out));
                Ok(())
            },
        )?;
        Ok(entries)
    }
}

fn verdict(result: Result<(), Miss>, out: &mut Collector) -> Parsed {
    match result {
        Ok(()) => {
            out.log.voids.pop().map_or_else(|| Parsed::Response(out.log.response(out.log.len() - 1)), Parsed::Void)
        }
        Err(Miss::Skip(reason)) => Parsed::Skipped(reason.into()),
        Err(Miss::Bad(reason)) => Parsed::Rejected(reason),
    }
}
