//! The OpenAPI document: paths and schemas from the handlers, examples from calling them.

use axum::{extract::State, http::header, response::IntoResponse};
use serde_json::{Value, json};
use utoipa::OpenApi;

use super::{
    AppState, admin, changes, examples, metrics, page, queries, refusal::Refusal, responses, service, students, xapi,
};
use crate::types::{Error, Time};

#[derive(OpenApi)]
#[openapi(
    info(title = "grainwise", description = "A live student model for tutoring systems."),
    paths(
        responses::post,
        students::profile,
        students::responses,
        students::void,
        students::pin,
        students::unpin,
        queries::predict,
        queries::next,
        queries::due,
        queries::mastery,
        queries::blame,
        queries::forecast,
        changes::changes,
        admin::erase_one,
        admin::erase_many,
        admin::replace_skills,
        admin::reset_item,
        xapi::post,
        xapi::put,
        xapi::about,
        service::status,
        service::healthz,
        service::readyz,
        metrics::metrics,
        page::page,
        document,
    ),
    components(schemas(Refusal, Time))
)]
struct Api;

/// This document
#[utoipa::path(get, path = "/openapi.json", responses((status = 200, body = Object, example = json!({"openapi": "3.1.0"}))))]
pub(super) async fn document(State(app): AppState) -> Result<impl IntoResponse, Refusal> {
    let text = app.openapi.get_or_try_init(build).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], text.clone()))
}

async fn build() -> Result<String, Refusal> {
    let mut api = json!(Api::openapi());
    api["components"]["securitySchemes"] =
        json!({"bearer": {"type": "http", "scheme": "bearer"}, "basic": {"type": "http", "scheme": "basic"}});
    api["security"] = json!([{"bearer": []}, {"basic": []}]);
    for (path, item) in api["paths"].as_object_mut().into_iter().flatten() {
        item.as_object_mut().into_iter().flatten().for_each(|(method, operation)| complete(path, method, operation));
    }
    for example in examples::play().await? {
        let operation = &mut api["paths"][example.route][example.method];
        set_example(operation.get_mut("requestBody"), example.request);
        set_example(operation["responses"].get_mut("200"), example.reply);
    }
    Ok(api.to_string())
}

/// Adds what every operation has in common.
fn complete(path: &str, method: &str, operation: &mut Value) {
    let words = path.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty() && *word != "v1");
    operation["operationId"] = words.fold(method.to_owned(), |id, word| id + "_" + word).into();
    for (_, response) in operation["responses"].as_object_mut().into_iter().flatten() {
        response["description"] = "Done.".into();
    }
    operation["responses"]["default"] = json!({
        "description": "Refused. 429 and 503 carry Retry-After, and are safe to retry.",
        "content": {"application/json": {
            "schema": {"$ref": "#/components/schemas/Refusal"},
            "example": Refusal::from(Error::Busy),
        }},
    });
}

fn set_example(body: Option<&mut Value>, example: Value) {
    let contents = body.and_then(|body| body.get_mut("content")).and_then(Value::as_object_mut);
    contents.into_iter().flatten().for_each(|(_, content)| content["example"] = example.clone());
}
