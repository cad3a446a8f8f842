//! Other systems' events in JSON: Open edX, Caliper, and xAPI as record stores give it.

use serde_json::{Value, json};

use super::*;

fn of_records(records: &[Value]) -> Log {
    let log = log(records.iter().map(|record| format!("{record}\n")).collect::<String>());
    assert_eq!(log.rejected, []);
    log
}

#[test]
fn open_edx_gives_a_response_for_each_part_of_a_first_check() {
    let event = |kind: &str, source: &str, event: Value| json!({"username": "ivo", "event_type": kind, "event_source": source, "time": "2025-01-01T10:00:00.5+00:00", "context": {}, "event": event});
    let whole = json!({"problem_id": "block@a", "attempts": 1, "success": "correct", "correct_map": {"a_2_1": {"correctness": "correct"}}});
    let in_parts = |attempts: u8| {
        let parts = json!({"b_2_1": {"correctness": "correct"}, "b_3_1": {"correctness": "partially-correct"}});
        json!({"problem_id": "block@b", "attempts": attempts, "success": "incorrect", "correct_map": parts})
    };
    let log = of_records(&[
        event("play_video", "browser", json!("{}")),
        event("problem_check", "browser", json!("input_a_2_1=7")),
        event("problem_check", "server", whole.to_string().into()),
        event("problem_check", "server", in_parts(1)),
        event("problem_check", "server", in_parts(2)),
    ]);
    assert_eq!(
        lines(&log),
        ["block@a; 1", "block@b_2_1; 1", "block@b_3_1; 0"].map(|rest| format!("ivo; {rest}; 2025-01-01T10:00:00.5Z"))
    );
    assert_eq!(skips(&log), [("later attempt", 2), ("not an answer", 2)]);
}

#[test]
fn caliper_gives_the_grades_of_items_to_whoever_made_the_attempt() {
    let event = |action: &str, object: Value, generated: Value| json!({"id": "e", "actor": {"id": "grader"}, "action": action, "object": object, "generated": generated, "eventTime": "2025-01-01T10:00:00Z"});
    let attempt = |item: &str, kind: &str, count: u8| json!({"assignee": "ivo", "assignable": {"id": item, "type": kind}, "count": count});
    let score = |given: u8| json!({"scoreGiven": given, "maxScore": 5});
    let events = [
        event("Completed", json!({"id": "q1"}), json!({})),
        event("Graded", attempt("q1", "AssessmentItem", 1), score(1)),
        event("Graded", attempt("q1", "AssessmentItem", 2), score(5)),
        event("Graded", attempt("quiz", "Assessment", 1), score(5)),
        event("Graded", json!({"extensions": attempt("edx", "Assessment", 1)}), json!({"score": score(5)})),
    ];
    let envelopes = events.chunks(3).map(|data| json!({"sensor": "s", "data": data}));
    for log in [of_records(&events), of_records(&envelopes.collect::<Vec<_>>())] {
        assert_eq!(lines(&log), ["ivo; q1; 0; 2025-01-01T10:00:00Z; #e", "ivo; edx; 1; 2025-01-01T10:00:00Z; #e"]);
        assert_eq!(skips(&log), [("grade of a whole assessment", 1), ("later attempt", 1), ("not an answer", 1)]);
    }
}

#[test]
fn a_record_stores_page_says_whether_more_follow_and_open_edx_numbers_attempts() {
    let statement = |attempt: u8| {
        let object =
            json!({"id": "q", "definition": {"extensions": {"http://id.tincanapi.com/extension/attempt-id": attempt}}});
        json!({"actor": {"mbox": "m"}, "verb": {"id": "http://adlnet.gov/expapi/verbs/answered"}, "object": object, "result": {"success": attempt > 1}})
    };
    for more in ["", "/xapi/statements?page=2"] {
        let log = of_records(&[json!({"more": more, "statements": [statement(1), statement(2)]})]);
        assert_eq!((lines(&log), skips(&log)), (vec!["m; q; 0".into()], vec![("later attempt", 1)]));
        assert_eq!(log.recognised.contains("later pages are missing"), !more.is_empty());
    }
}
