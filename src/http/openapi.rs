//! The OpenAPI document: paths and schemas from the handlers, and examples from `examples.json`, which a test
//! plays against a daemon.

use axum::{extract::State, http::Method};
use serde_json::{Value, json};
use utoipa::OpenApi;

use super::{
    app::{App, AppState},
    json::Json,
    refusal::Refusal,
};
use crate::types::{Error, Time};

#[derive(OpenApi)]
#[openapi(
    info(title = "grainwise", description = "A live student model for tutoring systems."),
    components(schemas(Refusal, Time))
)]
struct Common;

/// This document
#[utoipa::path(get, path = "/openapi.json",
    responses((status = 200, body = Object, example = json!({"openapi": "3.1.0"}))))]
pub(super) async fn document(State(app): AppState) -> Json<Value> {
    Json(app.openapi.get().cloned().unwrap_or_default())
}

/// `None` if the route has no such method.
pub(super) fn query_parameters<'a>(app: &'a App, route: &str, method: &Method) -> Option<Vec<&'a str>> {
    // The other spellings of xAPI's paths are not listed.
    let route = route.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(route).replace("xAPI", "xapi");
    let method = if method == Method::HEAD { "get".into() } else { method.as_str().to_ascii_lowercase() };
    let parameters = app.openapi.get()?["paths"][route].get(method)?["parameters"].as_array().into_iter().flatten();
    Some(parameters.filter(|one| one["in"] == "query").filter_map(|one| one["name"].as_str()).collect())
}

pub(super) fn describe(routes: utoipa::openapi::OpenApi) -> Value {
    let mut api = json!(Common::openapi().merge_from(routes));
    api["servers"] = json!([
        {"url": "/", "description": "The default course."},
        {"url": "/courses/{course}", "description": "Any other course.", "variables": {"course": {"default": "NAME"}}},
    ]);
    api["components"]["securitySchemes"] =
        json!({"bearer": {"type": "http", "scheme": "bearer"}, "basic": {"type": "http", "scheme": "basic"}});
    api["security"] = json!([{"bearer": []}, {"basic": []}]);
    for (path, item) in api["paths"].as_object_mut().into_iter().flatten() {
        item.as_object_mut().into_iter().flatten().for_each(|(method, operation)| complete(path, method, operation));
    }
    spell_out_change(&mut api["components"]["schemas"]);
    let examples: Vec<Value> = serde_json::from_str(include_str!("examples.json")).expect("the examples are JSON");
    for example in examples {
        let [route, method] = ["route", "method"].map(|key| example[key].as_str().unwrap_or_default());
        let operation = &mut api["paths"][route][method];
        set_example(operation.get_mut("requestBody"), &example["request"]);
        set_example(operation["responses"].get_mut("200"), &example["reply"]);
    }
    api
}

/// Adds what every operation has in common.
fn complete(path: &str, method: &str, operation: &mut Value) {
    let words = path.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty() && *word != "v1");
    operation["operationId"] = words.fold(method.to_owned(), |id, word| id + "_" + word).into();
    for (_, response) in operation["responses"].as_object_mut().into_iter().flatten() {
        response["description"] = "Done.".into();
    }
    let content = match path {
        "/" => json!({"text/html": {"schema": {"type": "string"}, "example": "<!doctype html>"}}),
        _ => json!({"application/json": {
            "schema": {"$ref": "#/components/schemas/Refusal"},
            "example": Refusal::from(Error::Busy),
        }}),
    };
    let description = "Refused. 429 and 503 carry Retry-After, and are safe to retry.";
    operation["responses"]["default"] = json!({"description": description, "content": content});
}

fn set_example(body: Option<&mut Value>, example: &Value) {
    let contents = body.and_then(|body| body.get_mut("content")).and_then(Value::as_object_mut);
    contents.into_iter().flatten().for_each(|(_, content)| content["example"] = example.clone());
}

/// Generators of clients fail on "these fields, and one of those kinds", so each kind is given all the fields.
fn spell_out_change(schemas: &mut Value) {
    let mut parts = schemas["Change"]["allOf"].as_array().into_iter().flatten();
    let common = parts.find(|part| part["properties"].is_object()).cloned().unwrap_or_default();
    let mut kinds = schemas["ChangeKind"]["oneOf"].take();
    for kind in kinds.as_array_mut().into_iter().flatten() {
        for (name, field) in common["properties"].as_object().into_iter().flatten() {
            kind["properties"][name] = field.clone();
        }
        kind["required"] = [&kind["required"], &common["required"]]
            .into_iter()
            .filter_map(Value::as_array)
            .flatten()
            .cloned()
            .collect();
    }
    schemas["Change"] = json!({"description": schemas["Change"]["description"], "oneOf": kinds});
    schemas.as_object_mut().map(|schemas| schemas.shift_remove("ChangeKind"));
}
