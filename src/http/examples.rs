//! Example requests, played against a small daemon in memory so that the example replies are real.

use axum::{body::Body, http::Request};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{App, auth::Tokens, refusal::Refusal, router, xapi};
use crate::{
    config::HttpSettings,
    daemon::{Daemon, DaemonOptions},
    engine::{Cursor, Engine, Options},
    types::Error,
};

pub(super) struct Example {
    pub method: &'static str,
    pub route: &'static str,
    pub request: Value,
    pub reply: Value,
}

/// The method, the route, the route filled in, and the body.
fn script() -> Vec<(&'static str, &'static str, Option<&'static str>, Value)> {
    let skills = "item,strand,skill\nq1,number,add-fractions\nq2,number,decimals\nq3,number,add-fractions\n";
    let response = |item: &str, minute: u8| {
        let (time, id) = (format!("2025-03-10T09:0{minute}:00Z"), format!("a-{minute}"));
        json!({"student": "s-17", "item": item, "correct": minute != 2, "time": time, "id": id})
    };
    let statement = |id: &str| {
        json!({
            "id": id,
            "actor": {"account": {"homePage": "https://school.example", "name": "s-18"}},
            "verb": {"id": "http://adlnet.gov/expapi/verbs/answered"},
            "object": {"id": "https://school.example/items/q1"},
            "result": {"success": true},
            "timestamp": "2025-03-10T09:00:00Z",
        })
    };
    let exam = json!(["q1", {"item": "exam-2", "skill": "decimals", "points": 2}]);
    let (student, pin) = (Some("/v1/students/s-17"), Some("/v1/students/s-17/pin"));
    let put = Some("/xapi/statements?statementId=00000000-0000-4000-8000-000000000002");
    vec![
        ("put", "/v1/skills", None, skills.into()),
        ("post", "/v1/responses", None, json!([response("q1", 1), response("q3", 2), response("q1", 3)])),
        ("get", "/v1/students/{student}", student, Value::Null),
        ("get", "/v1/students/{student}/responses", Some("/v1/students/s-17/responses"), Value::Null),
        ("post", "/v1/predict", None, json!({"students": ["s-17"], "items": ["q2"]})),
        ("post", "/v1/next", None, json!({"students": ["s-17"], "within": "number", "exclude": ["q3"], "limit": 1})),
        ("post", "/v1/due", None, json!({"students": ["s-17"], "at": "2025-09-01T09:00:00Z"})),
        ("post", "/v1/mastery", None, json!({"students": ["s-17"], "within": ["add-fractions"]})),
        ("post", "/v1/blame", None, json!({"students": ["s-17"], "items": ["q3"]})),
        ("post", "/v1/forecast", None, json!({"students": ["s-17"], "items": exam, "at": "2025-05-20T09:00:00Z"})),
        ("put", "/v1/students/{student}/pin", pin, json!({"level": "strand"})),
        ("delete", "/v1/students/{student}/pin", pin, Value::Null),
        ("get", "/v1/changes", None, Value::Null),
        ("get", "/v1/status", None, Value::Null),
        ("get", "/metrics", None, Value::Null),
        ("get", "/healthz", None, Value::Null),
        ("get", "/readyz", None, Value::Null),
        ("post", "/xapi/statements", None, statement("00000000-0000-4000-8000-000000000001")),
        ("put", "/xapi/statements", put, statement("00000000-0000-4000-8000-000000000002")),
        ("get", "/xapi/about", None, Value::Null),
        ("post", "/v1/items/{item}/reset", Some("/v1/items/q1/reset"), Value::Null),
        ("delete", "/v1/students/{student}/responses/{id}", Some("/v1/students/s-17/responses/a-2"), Value::Null),
        ("delete", "/v1/students/{student}", student, Value::Null),
        ("post", "/v1/erase", None, json!({"inactive_since": "2025-09-01T00:00:00Z"})),
    ]
}

pub(super) async fn play() -> Result<Vec<Example>, Refusal> {
    let daemon = Daemon::start(Engine::in_memory(&Options::default())?, DaemonOptions::default())?;
    let (head, stopping) = (watch::channel(Cursor::default()).1, watch::channel(false).1);
    let app = App::new(&daemon, Tokens::new("write", "read")?, &HttpSettings::default(), head, stopping);
    let service = TowerToHyperService::new(router(app));
    let mut examples = Vec::new();
    for (method, route, path, request) in script() {
        let failed =
            |cause: &dyn std::fmt::Display| Error::Internal(format!("the example of {method} {route} failed: {cause}"));
        let call = Request::builder()
            .method(method.to_uppercase().as_str())
            .uri(path.unwrap_or(route))
            .header("authorization", "Bearer write")
            .header(xapi::VERSION_HEADER, xapi::VERSION)
            .body(Body::from(request.as_str().map_or_else(|| request.to_string(), Into::into)));
        let Ok(reply) = service.call(call.map_err(|cause| failed(&cause))?).await;
        let succeeded = reply.status().is_success();
        let bytes = axum::body::to_bytes(reply.into_body(), usize::MAX).await.map_err(|cause| failed(&cause))?;
        let reply = serde_json::from_slice(&bytes).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(&bytes)));
        if !succeeded {
            return Err(failed(&reply).into());
        }
        examples.push(Example { method, route, request, reply });
    }
    Ok(examples)
}
