//! Cutting JSON Lines, arrays and runs of objects into records, without holding the whole file.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{Error as _, IgnoredAny, MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

use super::{
    delimited::{Place, first_line},
    limits::too_long,
    stream::Block,
};
use crate::{
    config::InputSettings,
    types::{NODE_SEPARATOR, Result, on_one_line, refusal, shown},
};

/// The depth at which `serde_json` stops building values.
const MAX_NESTING: usize = 128;
pub(super) const MAX_KEYS: usize = 1000;

/// Whether text begins as an object, or as an array of them.
pub(super) fn begins(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with('{') || text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', ']']))
}

/// Whether text that is no table looks like JSON after all, as when its first line is broken.
pub(super) fn is_within(text: &str) -> bool {
    text.trim_start().starts_with('[') || text.lines().take(100).any(|line| line.trim_start().starts_with("{\""))
}

/// How a file's records are told apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Framing {
    /// One a line, so that a broken one costs no other.
    Lines,
    /// By JSON's own syntax. Unless it `is_strict`, a fault inside a flat element of an array is only that record's.
    Document {
        in_array: bool,
        is_strict: bool,
        /// The last page of a record store's so far said that another follows.
        has_more: bool,
    },
}

impl Framing {
    pub fn of(head: &str) -> Self {
        let head = head.trim_start();
        let first = first_line(head, true).map_or("", |(line, _)| line).trim_end();
        let spans_lines = || leading_value(head).is_ok_and(|length| length > first.len());
        if head.starts_with('[') || first == "{" || is_wrapper(head) || spans_lines() {
            Self::Document { in_array: false, is_strict: false, has_more: false }
        } else {
            Self::Lines
        }
    }

    pub fn strict(self) -> Self {
        if self.is_by_line() { self } else { Self::Document { in_array: false, is_strict: true, has_more: false } }
    }

    pub fn is_by_line(self) -> bool {
        self == Self::Lines
    }

    pub fn lacks_pages(self) -> bool {
        matches!(self, Self::Document { has_more: true, .. })
    }

    /// Hands each whole record of a block to `take`, and returns the length used.
    pub fn split(
        &mut self,
        name: &str,
        block: &Block,
        line: &mut u64,
        take: &mut dyn FnMut(Place) -> Result<()>,
    ) -> Result<usize> {
        let mut rest = block.text;
        let Self::Document { in_array, is_strict, has_more } = self else {
            while let Some((text, length)) = first_line(rest, block.is_last) {
                let text =
                    text.trim_matches(|letter: char| letter.is_whitespace() || matches!(letter, ',' | '\u{feff}'));
                if !text.is_empty() {
                    take(Place { line: *line, text })?;
                }
                (rest, *line) = (&rest[length..], *line + 1);
            }
            return Ok(block.text.len() - rest.len());
        };
        while let Some(&byte) = rest.as_bytes().first() {
            let is_bracket = byte == if *in_array { b']' } else { b'[' };
            *in_array ^= is_bracket;
            let length = if is_bracket || byte == b',' || byte.is_ascii_whitespace() {
                1
            } else if let Some(length) = flat_object(rest).filter(|_| *in_array && !*is_strict) {
                take(Place { line: *line, text: &rest[..length] }).map(|()| length)?
            } else {
                match leading_value(rest) {
                    // A number that ends with the block may go on in the next.
                    Ok(length) if length == rest.len() && !block.is_last && byte != b'{' => break,
                    Ok(length) => take_value(&rest[..length], *line, has_more, take).map(|()| length)?,
                    Err(error) if error.is_eof() && !block.is_last => break,
                    Err(error) => {
                        return Err(refusal(name, Some(*line + error.line().max(1) as u64 - 1), invalid(&error)));
                    }
                }
            };
            *line += newlines(&rest[..length]);
            rest = &rest[length..];
        }
        if block.is_last && *in_array {
            return Err(refusal(name, Some(*line), "the JSON array does not end; check that the file is whole"));
        }
        Ok(block.text.len() - rest.len())
    }
}

/// Hands over a record, or each of those in a record store's page or a Caliper envelope.
fn take_value(text: &str, mut line: u64, has_more: &mut bool, take: &mut dyn FnMut(Place) -> Result<()>) -> Result<()> {
    #[derive(Deserialize)]
    struct Wrapper<'a> {
        #[serde(borrow, alias = "data")]
        statements: Vec<&'a RawValue>,
        more: Option<Text<'a>>,
    }

    let wrapper = is_wrapper(text).then(|| serde_json::from_str(text).ok()).flatten();
    let Some(Wrapper { statements, more }) = wrapper else { return take(Place { line, text }) };
    *has_more = more.is_some_and(|Text(link)| !link.is_empty());
    let mut counted = 0;
    for statement in statements {
        let start = statement.get().as_ptr().addr() - text.as_ptr().addr();
        (line, counted) = (line + newlines(&text[counted..start]), start);
        take(Place { line, text: statement.get() })?;
    }
    Ok(())
}

/// Whether trimmed text can only be one record, which is told without parsing it.
pub(super) fn is_one_record(text: &str) -> bool {
    text.starts_with('{') && memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_none() && !is_wrapper(text)
}

fn is_wrapper(text: &str) -> bool {
    let first_key = text.strip_prefix('{').and_then(|rest| rest.trim_start().strip_prefix('"')?.split_once('"'));
    first_key.is_some_and(|(key, rest)| match key {
        "data" => rest.trim_start_matches([':', ' ', '\t', '\r', '\n']).starts_with('['),
        _ => ["statements", "more", "sensor", "sendTime", "dataVersion"].contains(&key),
    })
}

fn newlines(text: &str) -> u64 {
    // Sums that fit a byte are done sixteen at a time.
    text.as_bytes()
        .chunks(255)
        .map(|chunk| u64::from(chunk.iter().map(|&byte| u8::from(byte == b'\n')).sum::<u8>()))
        .sum()
}

/// The length of an object with nothing nested or escaped in it, which can be told without parsing it twice.
fn flat_object(text: &str) -> Option<usize> {
    let inner = text.strip_prefix('{')?.as_bytes();
    let end = memchr::memchr3(b'}', b'{', b'\\', inner).filter(|&end| inner[end] == b'}')?;
    let is_in_string = inner[..end].iter().fold(false, |is_open, &byte| is_open ^ (byte == b'"'));
    (!is_in_string).then_some(end + 2)
}

fn leading_value(text: &str) -> serde_json::Result<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next().transpose().map(|_| values.byte_offset())
}

fn too_deep() -> String {
    format!("the JSON is nested past the limit of {MAX_NESTING} levels; leave out the deep part")
}

fn invalid(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let cause = on_one_line(&cause[..cause.floor_char_boundary(200)]);
    if error.is_data() {
        format!("the record has the wrong form ({cause}); mend it")
    } else {
        format!("this is not valid JSON ({cause}); mend it")
    }
}

/// Parses one record within the limits. The error gives the cause and the remedy.
pub(super) fn parse<'a, T: Deserialize<'a>>(text: &'a str, settings: &InputSettings) -> Result<T, String> {
    if text.len() > settings.max_line_bytes {
        return Err(too_long(settings));
    }
    // Values that are passed over have no limit on depth, so the rare record that could reach it is built whole.
    if text.len() > 2 * MAX_NESTING
        && memchr::memchr2_iter(b'{', b'[', text.as_bytes()).count() >= MAX_NESTING
        && serde_json::from_str::<Value>(text).is_err_and(|error| error.to_string().starts_with("recursion"))
    {
        return Err(too_deep());
    }
    serde_json::from_str(text).map_err(|error| invalid(&error))
}

/// A string, borrowed unless it has escapes.
#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// An object's keys with their values still as written, so that a number's digits can be an id.
pub(super) struct Pairs<'a>(pub Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'a> Pairs<'a> {
    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(known, _)| known == key)
    }

    /// Adds each nested value that the settings name by a path such as `result.success`, under that name.
    pub fn add_nested(&mut self, settings: &InputSettings) {
        for path in settings.columns.values().filter(|name| name.contains('.')) {
            let found = follow(self, path).filter(|_| !self.has(path));
            self.0.extend(found.map(|value| (path.clone().into(), value)));
        }
    }
}

/// A key may hold dots itself, as a URL does.
fn follow<'a>(object: &Pairs<'a>, path: &str) -> Option<&'a RawValue> {
    object.0.iter().find_map(|&(ref key, value)| {
        let rest = path.strip_prefix(&**key)?;
        let Some(rest) = rest.strip_prefix('.') else { return rest.is_empty().then_some(value) };
        let numbered = |_| {
            let list = serde_json::from_str::<Vec<&RawValue>>(value.get());
            list.map(|list| Pairs((0..).map(|place: usize| place.to_string().into()).zip(list).collect()))
        };
        follow(&serde_json::from_str(value.get()).or_else(numbered).ok()?, rest)
    })
}

/// The first text or number at any of these JSON pointers, or nothing.
pub(super) fn text_at<'a>(value: &'a Value, pointers: &[&str]) -> Cow<'a, str> {
    let text = |pointer: &&str| match value.pointer(pointer)? {
        Value::String(text) if !text.is_empty() => Some(text.trim().into()),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    };
    pointers.iter().find_map(text).unwrap_or_default()
}

impl<'de> Deserialize<'de> for Pairs<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Object;

        impl<'de> Visitor<'de> for Object {
            type Value = Pairs<'de>;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut pairs = Vec::with_capacity(8);
                while let Some((Text(key), value)) = map.next_entry()? {
                    if pairs.len() == MAX_KEYS {
                        return Err(A::Error::custom(format_args!("over the limit of {MAX_KEYS} keys")));
                    }
                    pairs.push((key, value));
                }
                Ok(Pairs(pairs))
            }
        }

        deserializer.deserialize_map(Object)
    }
}

/// Writes a value as a table's cell would hold it. A list, if allowed, is several nodes.
pub(super) fn write_cell(key: &str, value: &RawValue, may_be_list: bool, cell: &mut String) -> Result<(), String> {
    let text = value.get();
    match text.as_bytes().first() {
        Some(b'"') if !text.bytes().fold(false, |found, byte| found | (byte == b'\\')) => {
            cell.push_str(&text[1..text.len() - 1])
        }
        Some(b'"') => cell.push_str(&serde_json::from_str::<String>(text).map_err(|error| invalid(&error))?),
        Some(b'[') if may_be_list => {
            let nodes: Vec<&RawValue> = serde_json::from_str(text).map_err(|error| invalid(&error))?;
            for (index, node) in nodes.into_iter().enumerate() {
                cell.push_str(if index > 0 { NODE_SEPARATOR } else { "" });
                write_cell(key, node, false, cell)?;
            }
        }
        Some(b'[' | b'{') => return Err(format!("{} is {}; give one text or number", shown(key), shown(text))),
        Some(b'n') => {}
        _ => cell.push_str(text),
    }
    Ok(())
}
