//! Open edX tracking logs, whose responses are the server's `problem_check` events.

use serde_json::Value;

use crate::input::{
    collector::{Collector, Miss, RawResponse},
    delimited::Place,
    json::{self, Pairs, text_at},
};

pub(super) fn fits(record: &Pairs) -> bool {
    (record.has("event_type") && record.has("event_source"))
        || (record.has("name")
            && ["context", "data", "event", "timestamp"].iter().filter(|key| record.has(key)).count() > 1)
}

pub(super) fn read(place: Place, out: &mut Collector) -> Result<(), Miss> {
    // Most events are something else, which shows without building them.
    let record: Pairs = json::parse(place.text, &out.reader.settings)?;
    if !record.0.iter().any(|(key, value)| (key == "event_type" || key == "name") && value.get() == "\"problem_check\"")
    {
        return Err(Miss::Skip("not an answer"));
    }
    let event: Value = json::parse(place.text, &out.reader.settings)?;
    if text_at(&event, &["/event_source", "/context/event_source"]) == "browser" {
        return Err(Miss::Skip("not an answer"));
    }
    let student = text_at(&event, &["/username", "/context/username", "/context/user_id"]);
    add(&event, &student, place, out).inspect_err(|miss| out.attribute(miss, &student))
}

fn add(event: &Value, student: &str, place: Place, out: &mut Collector) -> Result<(), Miss> {
    let check = match event.get("event").or(event.get("data")) {
        Some(Value::String(text)) => &json::parse(text, &out.reader.settings).unwrap_or_default(),
        other => other.unwrap_or(&Value::Null),
    };
    if student.is_empty() {
        return Err(Miss::Skip("anonymous visitor"));
    }
    let (problem, time) = (text_at(check, &["/problem_id"]), &text_at(event, &["/time", "/timestamp"]));
    let mut marks = vec![(problem.to_string(), &check["success"])];
    // The parts of a problem are named as in its xAPI statements: `..._2_1`.
    if let Some(parts) = check["correct_map"].as_object().filter(|parts| parts.len() > 1) {
        let name =
            |part: &str| format!("{problem}{}", &part[part.rmatch_indices('_').nth(1).map_or(0, |(at, _)| at)..]);
        marks = parts.iter().map(|(part, mark)| (name(part), &mark["correctness"])).collect();
        marks.sort_by(|(one, _), (other, _)| alphanumeric_sort::compare_str(one, other));
    }
    for (item, mark) in &marks {
        let outcome = match mark.as_str() {
            Some(mark @ ("correct" | "incorrect" | "partially-correct")) => Ok(mark == "correct"),
            _ => Err(Miss::Skip("no outcome")),
        };
        let outcome = out.check_attempt(check["attempts"].as_u64(), 1).and(outcome);
        if let Some(correct) = out.unless_skipped(outcome)? {
            out.add(&RawResponse { student, item, correct, time, ..RawResponse::default() }, place)?;
        }
    }
    Ok(())
}
