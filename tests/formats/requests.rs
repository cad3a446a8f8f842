//! Bodies of requests, where each record gets a verdict of its own.

use grainwise::source::Parsed;

use super::*;

#[test]
fn each_record_gets_its_verdict_in_order() {
    let body = r#"[{"user_id": 7, "skill": ["a", "b"], "item": "q", "correct": "yes", "time": 1700000000, "id": "r"},
                   {"student": "s", "item": "q", "correct": true, "attempt": 2}, 5,
                   {"student": "s", "item": "q", "correct": true, "time": "03/04/2025"},
                   {"student": "s", "item": "q", "correct": true, "hinted": true, "tags": {"skill": "a"}},
                   {"student": "s", "item": "q", "correct": 0, "tags": [{"level": "skill", "node": "a"}], "id": null}]"#;
    let parsed = reader().parse_responses(body.as_bytes()).unwrap();
    let first = Response::new("7", "q", true).at(Time(1_700_000_000_000)).with_id("r").with_skill("a").with_skill("b");
    assert_eq!(parsed[..2], [Parsed::Response(first), Parsed::Skipped("later attempt".into())]);
    assert!(matches!(&parsed[2..4], [Parsed::Rejected(_), Parsed::Rejected(date)] if date.contains("--date-order")));
    let last = Parsed::Response(Response::new("s", "q", false).with_skill("a"));
    assert_eq!(parsed[4..], [last.clone(), last]);
}

#[test]
fn a_body_may_be_one_object_over_several_lines_or_json_lines() {
    let one = reader().parse_responses(b"{\"student\": \"s\",\n \"item\": \"q\", \"correct\": 1}").unwrap();
    assert_eq!(one, [Parsed::Response(Response::new("s", "q", true))]);
    let text = fixture_text("responses.jsonl");
    let expected: Vec<_> = log(&text).responses().map(Parsed::Response).collect();
    assert_eq!(reader().parse_responses(text.as_bytes()).unwrap(), expected);
    ["", "[{"].iter().for_each(|body| assert!(reader().parse_responses(body.as_bytes()).is_err()));
}

#[test]
fn responses_with_a_date_alone_are_told_apart_by_their_place_in_the_request() {
    use grainwise::Outcome::{Applied, Duplicate};
    let body = br#"{"student": "s", "item": "q", "correct": 1, "time": "2025-01-31"}"#;
    let Parsed::Response(response) = &reader().parse_responses(body).unwrap()[0] else { panic!("not a response") };
    let engine = grainwise::Engine::in_memory(&grainwise::Options::default()).unwrap();
    assert_eq!(engine.observe(response).unwrap().status, Applied);
    let verdicts = engine.observe_all(&[response.clone(), response.clone()]).unwrap();
    assert_eq!([verdicts[0].status, verdicts[1].status], [Duplicate, Applied]);
}

#[test]
fn statements_keep_their_ids_whatever_becomes_of_them() {
    let parsed = reader().parse_statements(fixture_text("xapi-openedx.jsonl").as_bytes()).unwrap();
    let ids: Vec<_> = (1..=6).map(|number| Some(format!("00000000-0000-4000-8000-{number:012}"))).collect();
    assert_eq!(parsed.iter().map(|(id, _)| id.clone()).collect::<Vec<_>>(), ids);
    assert!(matches!(parsed[0].1, Parsed::Skipped(_)) && matches!(parsed[2].1, Parsed::Response(_)));
    assert_eq!(parsed[5].1, Parsed::Void(ids[3].clone().unwrap()));
}

#[test]
fn a_statement_needs_a_verb_an_object_and_an_actor_with_one_identifier() {
    let rest = r#""verb": {"id": "http://adlnet.gov/expapi/verbs/answered"}, "object": {"id": "q:1"}"#;
    for body in [
        r#"{"actor": {"mbox": "mailto:a@school.example"}}"#.to_owned(),
        format!(r#"{{"actor": {{"name": "Only a name"}}, {rest}}}"#),
        format!(r#"{{"actor": {{"mbox": "mailto:a@school.example", "openid": "o:1"}}, {rest}}}"#),
    ] {
        assert!(
            matches!(reader().parse_statements(body.as_bytes()).unwrap()[..], [(_, Parsed::Rejected(_))]),
            "{body}"
        );
    }
}
