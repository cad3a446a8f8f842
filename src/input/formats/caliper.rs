//! Caliper 1.1 and 1.2 events, whose responses are the grades of attempts.

use serde_json::Value;

use crate::input::{
    collector::{Collector, Miss, RawResponse},
    delimited::Place,
    json::{self, Pairs, text_at},
    outcomes::Scale,
    values::number,
};

pub(super) fn fits(record: &Pairs) -> bool {
    record.has("actor") && record.has("action") && (record.has("eventTime") || record.has("@context"))
}

pub(super) fn read(place: Place, out: &mut Collector) -> Result<(), Miss> {
    let event: Value = json::parse(place.text, &out.reader.settings)?;
    if !text_at(&event, &["/action"]).ends_with("Graded") {
        return Err(Miss::Skip("not an answer"));
    }
    // Open edX puts an attempt's fields among its extensions, and calls a problem an assessment.
    let is_open_edx = event.pointer("/object/extensions/assignable").is_some();
    let attempt = if is_open_edx { &event["object"]["extensions"] } else { &event["object"] };
    // An entity is an object with an id, or that id alone. The actor is whoever did the grading.
    let [student, item] = ["assignee", "assignable"].map(|entity| text_at(&attempt[entity], &["/id", ""]));
    let mut add = || {
        if student.is_empty() || item.is_empty() {
            return Err(Miss::Bad("the graded attempt has no `assignee` or no `assignable`; send it whole".into()));
        }
        let score = event.pointer("/generated/score").unwrap_or(&event["generated"]);
        let max =
            number(&text_at(score, &["/maxScore", "/maxResultScore"])).or(attempt["assignable"]["maxScore"].as_f64());
        if !is_open_edx && attempt["assignable"]["type"] == "Assessment" && max != Some(1.0) {
            return Err(Miss::Skip("grade of a whole assessment"));
        }
        out.check_attempt(attempt["count"].as_u64(), 1)?;
        let (given, settings) = (text_at(score, &["/scoreGiven", "/resultScore"]), &out.reader.settings);
        let correct = Scale::new(settings, None, false).outcome(&given, max, settings)?;
        let (time, id) = (&text_at(&event, &["/eventTime"]), &text_at(&event, &["/id"]));
        out.add(&RawResponse { student: &student, item: &item, correct, time, id, ..RawResponse::default() }, place)
    };
    add().inspect_err(|miss| out.attribute(miss, &student))
}
