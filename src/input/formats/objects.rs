//! JSON records: the product's own responses, or another system's events.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    caliper,
    native::{Native, TAG_PREFIX},
    openedx,
    xapi::Statement,
};
use crate::{
    config::Format,
    input::{
        collector::{Collector, Miss},
        delimited::{Cells, Place},
        header::Header,
        json::{self, Pairs},
    },
    types::{ColumnUse, Origin},
};

/// Senders use few sets of keys; one that keeps inventing them must not fill the memory.
const REMEMBERED_KEY_SETS: usize = 32;

/// How objects with one sequence of keys are read.
#[derive(Clone)]
struct KeySet {
    keys: Vec<String>,
    native: Native,
    ignored: Vec<String>,
    /// For each key in use, whether its value may be a list.
    uses: Vec<Option<bool>>,
}

#[derive(Clone, Default)]
pub(crate) struct Objects {
    /// Unknown until the settings or the first good record tell.
    format: Option<Format>,
    /// Each record is of its own format, whatever those before it were.
    is_mixed: bool,
    key_sets: Vec<KeySet>,
    account: String,
    pub columns: Vec<ColumnUse>,
    text: String,
    ends: Vec<usize>,
}

impl Objects {
    pub fn new(format: Option<Format>) -> Self {
        Self { format, ..Self::default() }
    }

    pub fn mixed() -> Self {
        Self { is_mixed: true, ..Self::new(Some(Format::Json)) }
    }

    /// What the records were found to be, to follow the format's name.
    pub fn account(&self) -> &str {
        match self.format {
            Some(Format::Xapi) => " of xAPI statements",
            Some(Format::Openedx) => " of Open edX tracking events",
            Some(Format::Caliper) => " of Caliper events",
            _ => &self.account,
        }
    }

    pub fn read(&mut self, place: Place, out: &mut Collector) -> Result<(), Miss> {
        let reader = out.reader;
        match self.format {
            Some(Format::Xapi) => return Statement::parse(place, out)?.read(place, out),
            Some(Format::Openedx) => return openedx::read(place, out),
            Some(Format::Caliper) => return caliper::read(place, out),
            _ => {}
        }
        let mut pairs: Pairs = json::parse(place.text, &reader.settings)?;
        pairs.add_nested(&reader.settings);
        spread_tags(&mut pairs);
        let known = self.key_sets.iter().position(|set| set.keys.iter().eq(pairs.0.iter().map(|(key, _)| key)));
        if self.is_mixed
            && known.is_none()
            && let Some(foreign) = foreign_format(&pairs)
        {
            return Self::new(Some(foreign)).read(place, out);
        }
        let number = match known.map_or_else(|| self.learn_keys(&pairs, out), Ok) {
            Ok(number) => number,
            Err(reason) => {
                let foreign = foreign_format(&pairs).filter(|_| self.format.is_none());
                self.format = Some(foreign.ok_or(reason)?);
                return self.read(place, out);
            }
        };
        let keys = &self.key_sets[number];
        if !out.is_file && out.ignored.len() < json::MAX_KEYS {
            keys.ignored.iter().for_each(|key| _ = out.ignored.intern(key));
        }
        self.text.clear();
        self.ends.clear();
        for (column, (key, value)) in pairs.0.iter().enumerate() {
            if let Some(may_be_list) = keys.uses[column] {
                json::write_cell(key, value, may_be_list, &mut self.text)?;
            }
            self.ends.push(self.text.len());
        }
        let cells = Cells::joined(&self.text, &self.ends);
        // An item with a NUL in it must not pass for the key of a tagged task.
        let plain = keys.native.plain().filter(|_| memchr::memchr(0, self.text.as_bytes()).is_none());
        let Some(row) = plain.and_then(|plain| plain.row(cells, &out.log.batch, out.times, reader, out.now)) else {
            return keys
                .native
                .read(cells, place, out)
                .inspect_err(|miss| out.attribute(miss, keys.native.student(cells)));
        };
        out.log.batch.push(row, None, Origin { line: place.line, record: out.log.records });
        Ok(())
    }

    fn learn_keys(&mut self, pairs: &Pairs, out: &Collector) -> Result<usize, String> {
        if pairs.0.len() > json::MAX_KEYS {
            return Err(format!("the record is over the limit of {} keys and tags; send fewer", json::MAX_KEYS));
        }
        let mut header = Header::new(pairs.0.iter().map(|(key, _)| key.trim()), &out.reader.settings);
        header.hide_parents();
        header.is_of_request = !out.is_file;
        let native = Native::new(&mut header, out.reader)?;
        if self.account.is_empty() && out.is_file {
            self.account = format!(" of responses, {}", header.account());
            self.columns = header.uses();
        }
        self.format = Some(Format::Json);
        self.key_sets.truncate(REMEMBERED_KEY_SETS - 1);
        let keys = pairs.0.iter().map(|(key, _)| key.to_string()).collect();
        let uses = (0..pairs.0.len()).map(|column| header.is_used(column).then(|| native.is_tag(column))).collect();
        let ignored = header.unused().into_iter().map(|column| header.names[column].clone()).collect();
        self.key_sets.insert(0, KeySet { keys, native, ignored, uses });
        Ok(0)
    }
}

fn foreign_format(record: &Pairs) -> Option<Format> {
    let is_statement = record.has("actor") && record.has("verb");
    let formats = [
        (is_statement, Format::Xapi),
        (caliper::fits(record), Format::Caliper),
        (openedx::fits(record), Format::Openedx),
    ];
    formats.into_iter().find_map(|(fits, format)| fits.then_some(format))
}

/// Turns `"tags": {"unit": "u1"}` or `"tags": [{"level": "unit", "node": "u1"}]` into the key `tag:unit`.
fn spread_tags(pairs: &mut Pairs) {
    #[derive(Deserialize)]
    struct Listed<'a> {
        level: Cow<'a, str>,
        #[serde(borrow)]
        node: &'a RawValue,
    }

    let Some(place) = pairs.0.iter().position(|(key, _)| key.eq_ignore_ascii_case("tags")) else { return };
    let text = pairs.0[place].1.get();
    let listed = |_| {
        serde_json::from_str::<Vec<Listed>>(text)
            .map(|tags| tags.into_iter().map(|tag| (tag.level, tag.node)).collect())
    };
    if let Ok(tags) = serde_json::from_str::<Pairs>(text).map(|tags| tags.0).or_else(listed) {
        pairs.0.remove(place);
        pairs.0.extend(tags.into_iter().map(|(level, node)| (format!("{TAG_PREFIX}{level}").into(), node)));
    }
}
