//! The xAPI routes.

use serde_json::{Value, json};

use crate::{serve, support::TOKEN};

fn id(n: u32) -> String {
    format!("00000000-0000-4000-8000-{n:012}")
}

fn statement(n: u32, verb: &str, object: Value, success: bool) -> Value {
    json!({
        "id": id(n),
        "actor": {"mbox": "mailto:s1@school.example"},
        "verb": {"id": format!("http://adlnet.gov/expapi/verbs/{verb}")},
        "object": object,
        "result": {"success": success},
        "timestamp": "2024-03-01T10:00:00Z",
    })
}

fn answered(n: u32, success: bool) -> Value {
    statement(n, "answered", json!({"id": "https://school.example/q1"}), success)
}

fn voiding(n: u32, target: u32) -> Value {
    statement(n, "voided", json!({"objectType": "StatementRef", "id": id(target)}), true)
}

#[test]
fn statements_are_answered_with_their_ids_and_count_once() {
    let (_folder, daemon) = serve("");
    let completed = statement(3, "completed", json!({"id": "https://school.example/quiz"}), true);
    assert_eq!(daemon.ok("POST /xapi/statements", answered(1, true)), json!([id(1)]));
    assert_eq!(
        daemon.ok("POST /xapi/statements", json!([answered(1, true), answered(2, false), completed])),
        json!([id(1), id(2), id(3)])
    );
    let mut unnamed = answered(4, true);
    unnamed.as_object_mut().unwrap().remove("id");
    for _ in 0..2 {
        let put = daemon.call(&format!("PUT /xapi/statements?statementId={}", id(4)), &unnamed);
        assert_eq!((put.status, put.headers["x-experience-api-version"].to_str().unwrap()), (204, "1.0.3"));
    }
    assert_eq!(daemon.ok("GET /v1/status", "")["responses"], 3);
    assert_eq!(daemon.ok("GET /xapi/about", "")["version"][0], "1.0.3");
}

#[test]
fn a_statement_without_an_id_is_given_one_that_can_void_it_and_its_retry_is_harmless() {
    let (_folder, daemon) = serve("");
    let mut unnamed = answered(1, true);
    unnamed.as_object_mut().unwrap().remove("id");
    let given = daemon.ok("POST /xapi/statements", &unnamed);
    assert_eq!(daemon.ok("POST /xapi/statements", &unnamed), given);
    assert_eq!(daemon.ok("GET /v1/status", "")["responses"], 1);
    daemon.ok(
        "POST /xapi/statements",
        statement(2, "voided", json!({"objectType": "StatementRef", "id": given[0]}), true),
    );
    assert_eq!(daemon.ok("GET /v1/status", "")["responses"], 0);
}

#[test]
fn one_invalid_or_conflicting_statement_fails_its_whole_batch() {
    let (_folder, daemon) = serve("");
    daemon.ok("POST /xapi/statements", answered(1, true));
    let mut no_actor = answered(3, true);
    no_actor["actor"] = json!({});
    assert_eq!(daemon.call("POST /xapi/statements", json!([answered(2, true), no_actor])).status, 400);
    assert_eq!(daemon.call("POST /xapi/statements", json!([answered(2, true), answered(1, false)])).status, 409);
    assert_eq!(daemon.call(&format!("PUT /xapi/statements?statementId={}", id(9)), answered(2, true)).status, 400);
    let too_new = daemon.call_with(
        "POST /xapi/statements",
        &[("authorization", &format!("Bearer {TOKEN}")), ("x-experience-api-version", "2.0.0")],
        &answered(2, true).to_string(),
    );
    assert!(too_new.status == 400 && too_new.text.contains("X-Experience-API-Version"));
    assert_eq!(daemon.ok("GET /v1/status", "")["responses"], 1);
}

#[test]
fn a_voiding_statement_works_before_or_after_its_target_and_across_a_restart() {
    let (folder, daemon) = serve("");
    daemon.ok("POST /xapi/statements", json!([answered(1, true), answered(2, true)]));
    daemon.ok("POST /xapi/statements", json!([voiding(11, 1), voiding(13, 3)]));
    daemon.kill();
    let daemon = crate::restart(&folder);
    daemon.ok("POST /xapi/statements", json!([answered(1, true), answered(3, true)]));
    assert_eq!(daemon.ok("GET /v1/status", "")["responses"], 1);
}

#[test]
fn of_two_batches_that_race_for_an_id_one_is_stored_whole_and_the_other_not_at_all() {
    const ROUNDS: u32 = 150;
    let ((_folder, daemon), start) = (serve(""), std::sync::Barrier::new(2));
    let post = |side: u32| {
        let batch = |round| json!([answered(3 * round + 1 + side, true), answered(3 * round, side == 0)]);
        let call = |round| (start.wait(), daemon.call("POST /xapi/statements", batch(round)).status).1;
        (0..ROUNDS).map(call).collect::<Vec<_>>()
    };
    let (one, other) = std::thread::scope(|scope| {
        let other = scope.spawn(|| post(1));
        (post(0), other.join().unwrap())
    });
    assert!(one.into_iter().zip(other).all(|pair| matches!(pair, (200, 409) | (409, 200))));
    assert_eq!(daemon.ok("GET /v1/status", "")["responses"], 2 * ROUNDS);

    assert_eq!(
        daemon
            .call("POST /xapi/statements", json!([voiding(900, 0), answered(901, true), answered(901, false)]))
            .status,
        409
    );
    daemon.ok("POST /xapi/statements", json!([answered(902, true), voiding(903, 902)]));
    let status = daemon.ok("GET /v1/status", "");
    assert_eq!([&status["responses"], &status["scored"]], [2 * ROUNDS; 2]);
}

#[test]
fn a_statement_id_is_the_same_in_either_case_and_refused_statements_are_counted() {
    let ((_folder, daemon), upper) = (serve(""), "AAAAAAAA-0000-4000-8000-00000000000B");
    let with_id = |id: &str| statement(1, "answered", json!({"id": "q1"}), true).to_string().replace(&self::id(1), id);
    daemon.ok("POST /xapi/statements", with_id(&upper.to_lowercase()));
    daemon.ok("POST /xapi/statements", with_id(upper));
    assert_eq!(daemon.ok("GET /v1/status", "")["responses"], 1);
    daemon.ok("POST /xapi/statements", voiding(2, 1).to_string().replace(&id(1), upper));
    assert_eq!(daemon.ok("GET /v1/status", "")["responses"], 0);

    assert_eq!(daemon.call("POST /xapi/statements", json!([answered(3, true), {}])).status, 400);
    assert!(daemon.call("GET /metrics", "").text.contains("grainwise_responses_total{status=\"rejected\"} 2"));
}

#[test]
fn statements_come_as_ralph_learning_locker_and_moodle_send_them() {
    let (_folder, daemon) = serve("");
    let token = ("authorization", &*format!("Bearer {TOKEN}"));
    assert_eq!(daemon.call_with("PUT /xAPI/statements/", &[token], &answered(1, true).to_string()).status, 204);
    assert_eq!(daemon.call_with("GET /xAPI/about", &[], "").headers["x-experience-api-version"], "1.0.3");

    let mut without_result = answered(3, true);
    without_result["result"] = json!([]);
    let parts = format!(
        "--a b\r\nContent-Type: application/json\r\n\r\n{}\r\n--a b\r\nContent-Type: text/plain\r\n\r\nworking\r\n--a b--",
        json!([answered(2, false), without_result])
    );
    let headers = [token, ("content-type", "multipart/mixed; boundary=\"a b\"")];
    assert_eq!(daemon.call_with("POST /xapi/statements", &headers, &parts).json(), json!([id(2), id(3)]));
    assert_eq!(daemon.ok("POST /xapi/statements", &parts), json!([id(2), id(3)]));
    assert_eq!(daemon.call_with("POST /xapi/statements", &headers, &parts[..60]).status, 400);
    assert_eq!(daemon.ok("GET /v1/status", "")["responses"], 2);
}

#[test]
fn a_page_of_an_allowed_site_sends_with_the_write_only_token_and_reads_nothing() {
    const SITE: &str = "https://moodle.school.example";
    let (folder, daemon) = serve(&format!("[http]\nallowed_origins = [{SITE:?}]\n"));
    let write_only = format!("Bearer {}", folder.read("state/write-token").trim());
    let from_page = |request: &str, site: &str, token: &str, body: Value| {
        let headers = [("authorization", token), ("origin", site), ("sec-fetch-site", "cross-site")];
        daemon.call_with(request, &headers, &body.to_string())
    };
    for (site, is_allowed) in [(SITE, true), ("https://elsewhere.example", false)] {
        let asking = [
            ("origin", site),
            ("access-control-request-method", "PUT"),
            ("access-control-request-headers", "authorization"),
        ];
        let sent = from_page("POST /xapi/statements", site, &write_only, answered(1, true));
        assert_eq!(sent.status, if is_allowed { 200 } else { 403 });
        for answer in [daemon.call_with("OPTIONS /xapi/statements", &asking, ""), sent] {
            assert_eq!(
                answer.headers.get("access-control-allow-origin").is_some_and(|named| named == site),
                is_allowed
            );
        }
    }
    assert_eq!(from_page("POST /xapi/statements", SITE, &format!("Bearer {TOKEN}"), answered(2, true)).status, 403);
    let verdicts = from_page("POST /v1/responses", SITE, &write_only, crate::response("s1", "q1", true, 1)).json();
    assert_eq!(verdicts, json!({"results": [{"status": "applied", "p_correct": null, "level": null}]}));

    for (path, methods) in daemon.ok("GET /openapi.json", "")["paths"].as_object().unwrap() {
        let is_open = ["/v1/responses", "/xapi/statements", "/xapi/about", "/healthz", "/readyz"].contains(&&**path);
        for method in methods.as_object().unwrap().keys().filter(|_| !is_open) {
            let request = format!("{} {}", method.to_uppercase(), path.replace(['{', '}'], ""));
            assert_eq!(daemon.call_with(&request, &[("authorization", &write_only)], "").status, 403, "{request}");
        }
    }
    assert!(folder.fails(2, "run --state other --listen 0 --allow-origin *").contains("not an origin"));
}
