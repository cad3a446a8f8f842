//! The HTTP contract.

use serde_json::{Value, json};

use crate::{SKILLS, response, restart, serve, statuses, streak, support::files_holding};

#[test]
fn an_object_an_array_and_json_lines_each_get_verdicts_in_order() {
    let (_folder, daemon) = serve("");
    let [first, second] = [1, 2].map(|n| response("s1", "q1", true, n));
    let reply = daemon.ok("POST /v1/responses", &first);
    assert_eq!((statuses(&reply), &reply["results"][0]["level"]), (vec!["applied"], &json!("skill")));
    assert!((0.0..1.0).contains(&reply["results"][0]["p_correct"].as_f64().unwrap()));

    let retry = json!({"student": "s1", "item": "q1", "correct": true, "attempt": 2});
    let batch = json!([{"student": "s1", "item": "q1", "correct": "maybe"}, first, retry, response("s1", "q1", false, 1), second]);
    let reply = daemon.ok("POST /v1/responses", batch);
    assert_eq!(statuses(&reply), ["rejected", "duplicate", "skipped", "conflict", "applied"]);
    assert!(reply["results"][3]["reason"].as_str().unwrap().contains("\"e1\""));
    let reply = daemon.ok("POST /v1/responses", format!("{second}\n{}\n", response("s1", "q3", false, 3)));
    assert_eq!(statuses(&reply), ["duplicate", "applied"]);
    assert_eq!(daemon.ok("GET /v1/students/s1", "")["responses"], 3);
}

#[test]
fn a_body_that_is_not_json_is_refused_but_one_bad_line_stops_no_other() {
    let (_folder, daemon) = serve("");
    assert_eq!(
        ["", "{\"student\":", "student,item", "[{}"].map(|body| daemon.call("POST /v1/responses", body).status),
        [400; 4]
    );
    let lines = format!("{{oops\n{}\n", response("s1", "q1", true, 1));
    assert_eq!(statuses(&daemon.ok("POST /v1/responses", lines)), ["rejected", "applied"]);
}

#[test]
fn a_whole_number_names_the_same_student_and_item_in_a_query_as_in_a_response() {
    let (_folder, daemon) = serve("");
    daemon.ok("POST /v1/responses", json!({"student": 7, "item": 12, "correct": 1}));
    let by_number = daemon.ok("POST /v1/predict", json!({"student": 7, "item": 12}));
    assert_eq!(by_number, daemon.ok("POST /v1/predict", json!({"students": ["7"], "items": ["12"]})));
    assert_eq!(by_number["students"][0]["predictions"][0]["known"], true);
}

#[test]
fn a_reply_that_says_mastered_survives_kill_9() {
    let (folder, daemon) = serve("");
    let mastered = |n| {
        let reply = daemon.ok("POST /v1/responses", response("s1", ["q1", "q2"][n as usize % 2], true, n));
        reply["results"][0]["changes"].as_array()?.iter().find(|change| change["to"] == "mastered").cloned()
    };
    let change = (0..100).find_map(mastered).unwrap();
    let profile = daemon.ok("GET /v1/students/s1", "");
    daemon.kill();
    let daemon = restart(&folder);
    assert_eq!(daemon.ok("GET /v1/students/s1", ""), profile);
    assert!(daemon.ok("GET /v1/changes", "")["changes"].as_array().unwrap().contains(&change));
}

#[test]
fn queries_answer_for_known_and_new_students_and_change_nothing() {
    let (folder, daemon) = serve("");
    daemon.ok("POST /v1/responses", streak("s1", 30));
    let (before, students) = (folder.exports("state"), ["s1", "new"]);
    let both = |route: &str, mut body: Value| {
        body["students"] = json!(students);
        daemon.ok(&format!("POST /v1/{route}"), body)["students"].clone()
    };
    let predicted = both("predict", json!({"items": ["q2", {"item": "unseen", "skill": "add"}]}));
    assert!(
        predicted[0]["predictions"][1]["p_correct"].as_f64() > predicted[1]["predictions"][1]["p_correct"].as_f64()
    );
    let advice = both("next", json!({"within": "number"}));
    assert_eq!((&advice[0]["mastered"], &advice[1]["remaining"]), (&json!(["add"]), &json!(2)));
    let items = &both("next", json!({"within": "add", "exclude": ["q1"]}))[1]["items"];
    assert_eq!((&items[0]["item"], &items[0]["skills"], &items[1]), (&json!("q2"), &json!(["add"]), &Value::Null));
    let due = |at: &str| daemon.ok("POST /v1/due", json!({"at": at}))["students"][0].clone();
    assert_eq!((&due("2023-11-16")["count"], &due("2025-01-01")["skills"][0]["skill"]), (&json!(0), &json!("add")));
    assert_eq!(both("mastery", json!({"at": "2023-11-14T22:14:20Z"}))[0]["cells"][0]["responses"], 2);
    let grid = both("mastery", json!({"within": ["add", "area"]}));
    assert_eq!(
        (&grid[0]["cells"][0]["status"], &grid[1]["cells"][1]["status"]),
        (&json!("mastered"), &json!("unknown"))
    );
    let forecast = both("forecast", json!({"items": ["q1", {"item": "q2", "points": 3}], "at": "2024-01-01"}));
    assert!(forecast[0]["expected"].as_f64() > forecast[1]["expected"].as_f64() && forecast[0]["total"] == 4.0);
    assert_eq!(both("blame", json!({"items": ["q3"]}))[0]["items"][0][0]["skill"], "halve");

    assert_eq!(daemon.call("GET /v1/students/new", "").status, 404);
    assert!(daemon.call("POST /v1/mastery", json!({"student": "s1", "within": "nowhere"})).text.contains("nowhere"));
    assert_eq!(folder.exports("state"), before);
}

#[test]
fn the_feed_waits_for_the_next_change_and_only_a_rebuild_ends_its_epoch() {
    let (_folder, daemon) = serve("");
    let cursor = daemon.ok("GET /v1/changes", "")["cursor"].as_str().unwrap().to_owned();
    let page = std::thread::scope(|scope| {
        let waiting = scope.spawn(|| daemon.ok(&format!("GET /v1/changes?after={cursor}&wait=60&limit=1"), ""));
        daemon.ok("POST /v1/responses", streak("a/b c", 30));
        waiting.join().unwrap()
    });
    assert_eq!((&page["changes"][0]["sequence"], &page["changes"][0]["student"]), (&json!(1), &json!("a/b c")));
    let resume = format!("GET /v1/changes?after={}", page["cursor"].as_str().unwrap());
    assert_eq!(daemon.ok(&resume, "")["changes"][0]["sequence"], 2);

    assert_eq!(daemon.ok("DELETE /v1/students/a%2Fb%20c/responses/e7", ""), json!({"voided": true}));
    assert_eq!(daemon.ok("GET /v1/students/a%2Fb%20c/responses", "")["responses"][7]["voided"], true);
    assert_eq!(daemon.ok(&resume, "")["changes"][0]["sequence"], 2);
    daemon.ok("PUT /v1/skills", SKILLS.replace("q1,number,add", "q1,number,count"));
    assert_eq!([resume.as_str(), "GET /v1/changes?after=x"].map(|request| daemon.call(request, "").status), [410, 400]);
}

#[test]
fn an_erasure_reaches_rejected_rows_and_outlasts_retries_and_a_restart() {
    let (folder, daemon) = serve("");
    let rows =
        "student,item,time,correct\nleaver,q1,1700000000,1\nleaver,q1,1700000001,maybe\nstayer,q1,1700000002,perhaps\n";
    folder.write("inbox/week.csv", rows);
    crate::support::eventually("the rejects", || folder.read("state/rejected.jsonl").lines().count() == 2);
    daemon.ok("POST /v1/responses", streak("leaver", 30));

    assert_eq!(daemon.ok("DELETE /v1/students/leaver", "")["erased"], 1);
    assert!(
        files_holding(&folder.path("state"), "leaver").is_empty()
            && folder.read("state/rejected.jsonl").contains("stayer")
    );
    daemon.kill();
    let daemon = restart(&folder);
    assert_eq!(statuses(&daemon.ok("POST /v1/responses", streak("leaver", 1))), ["skipped"]);
    folder.write("inbox/again.csv", format!("{rows}stayer,q2,1700000003,1\n"));
    crate::support::eventually("the second file", || daemon.call("GET /v1/students/stayer", "").status == 200);
    assert_eq!(
        ["leaver", "nobody"].map(|name| daemon.call(&format!("DELETE /v1/students/{name}"), "").status),
        [200, 404]
    );
    daemon.terminate();
    assert!(files_holding(&folder.path("state"), "leaver").is_empty());
}

#[test]
fn the_skills_table_can_be_tried_replaced_and_refused() {
    let (_folder, daemon) = serve("");
    daemon.ok("POST /v1/responses", streak("s1", 1));
    let tracked = || daemon.ok("GET /v1/students/s1", "")["tracked"][0]["node"].clone();
    let retagged = SKILLS.replace("q1,number,add", "q1,number,count");
    assert_eq!(daemon.ok("PUT /v1/skills?dry_run=true", &retagged)["retagged_items"], json!(["q1"]));
    assert_eq!((daemon.call("PUT /v1/skills", "no,such\ntable,here\n").status, tracked()), (400, json!("add")));
    assert_eq!(
        (daemon.ok("PUT /v1/skills", &retagged)["needs_rebuild"].clone(), tracked()),
        (json!(true), json!("count"))
    );
}

#[test]
fn a_reset_item_is_learned_anew() {
    let (_folder, daemon) = serve("");
    let failures: Value =
        (0..60).map(|n| response(&format!("s{}", n / 2), ["q1", "q2"][n as usize % 2], n % 2 == 1, n)).collect();
    daemon.ok("POST /v1/responses", failures);
    let ask = json!({"student": "new", "items": ["q1"]});
    let chance = || daemon.ok("POST /v1/predict", &ask)["students"][0]["predictions"][0]["p_correct"].as_f64().unwrap();
    let before = chance();
    daemon.ok("POST /v1/items/q1/reset", "");
    assert!(chance() > before + 0.15);
    assert_eq!(daemon.call("POST /v1/items/q9/reset", "").status, 404);
}

#[test]
fn metrics_count_verdicts_and_name_no_student() {
    let (_folder, daemon) = serve("");
    daemon.ok(
        "POST /v1/responses",
        json!([response("pupil", "q1", true, 1), response("pupil", "q1", true, 1), {"item": "q1"}]),
    );
    let metrics = daemon.call("GET /metrics", "").text;
    for status in ["applied", "duplicate", "rejected"] {
        assert!(metrics.contains(&format!("grainwise_responses_total{{status=\"{status}\"}} 1\n")), "{metrics}");
    }
    assert!(metrics.contains("grainwise_students{level=\"skill\"} 1\n") && !metrics.contains("pupil"));
}

#[test]
fn the_openapi_document_has_an_example_for_every_body_and_no_loose_reference() {
    fn visit(value: &Value, document: &Value, bodies: &mut usize) {
        for body in value.get("content").and_then(Value::as_object).into_iter().flat_map(|content| content.values()) {
            assert!(!body["example"].is_null(), "{value}");
            *bodies += 1;
        }
        if let Some(reference) = value.get("$ref").and_then(Value::as_str) {
            assert!(document.pointer(&reference[1..]).is_some(), "{reference}");
        }
        let children = value
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.values())
            .chain(value.as_array().into_iter().flatten());
        children.for_each(|child| visit(child, document, bodies));
    }
    let (_folder, daemon) = serve("");
    let (document, mut bodies) = (daemon.ok("GET /openapi.json", ""), 0);
    visit(&document, &document, &mut bodies);
    assert!(bodies > 50);
    assert_eq!(daemon.ok("GET /v1/status", "")["responses"], 0);
}

#[test]
fn the_openapi_examples_are_answered_in_the_form_that_they_show() {
    fn form(value: &Value) -> Value {
        match value {
            Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), form(value))).collect(),
            Value::Array(values) => values.iter().take(1).map(form).collect(),
            Value::String(_) => json!(""),
            Value::Number(_) => json!(0),
            other => other.clone(),
        }
    }
    let folder = crate::support::Folder::new();
    let daemon = folder.daemon("--state state --listen 0");
    for example in serde_json::from_str::<Vec<Value>>(include_str!("../../src/http/examples.json")).unwrap() {
        let text = |key: &str| example[key].as_str().map(str::to_owned);
        let request = format!("{} {}", text("method").unwrap().to_uppercase(), text("path").or(text("route")).unwrap());
        let answer = daemon.call(&request, text("request").unwrap_or(example["request"].to_string()));
        let reply =
            serde_json::from_str(&answer.text).unwrap_or(if answer.text.is_empty() { Value::Null } else { json!("") });
        assert!(answer.status < 300 && form(&reply) == form(&example["reply"]), "{request} now gives {}", answer.text);
    }
}

#[test]
fn next_ranks_an_unlisted_item_by_its_tags_as_predict_does() {
    let (_folder, daemon) = serve("");
    daemon.ok("POST /v1/responses", streak("s1", 12));
    let ask =
        |route: &str, item: Value| daemon.ok(route, json!({"student": "s1", "items": [item]}))["students"][0].take();
    let tagged = json!({"item": "new", "skill": "add"});
    let ranked = ask("POST /v1/next", tagged.clone())["items"].take();
    assert_eq!(ranked, ask("POST /v1/predict", tagged)["predictions"]);
    assert_ne!(ranked[0]["p_correct"], ask("POST /v1/next", json!("new"))["items"][0]["p_correct"]);
}

#[test]
fn a_reply_names_the_fields_that_were_ignored() {
    let (_folder, daemon) = serve("");
    let sent = json!([{"student": "s1", "item": "q1", "correct": true, "skil": "add"}, {"student": "s1", "item": "q2", "correct": null, "order": {}}]);
    for _ in 0..2 {
        let reply = daemon.ok("POST /v1/responses", &sent);
        assert_eq!((&reply["ignored"], statuses(&reply)), (&json!(["skil", "order"]), vec!["applied", "skipped"]));
    }
    assert_eq!(daemon.ok("POST /v1/responses", response("s1", "q1", true, 1)).get("ignored"), None);
}
