//! Accepting xAPI statements. This is no LRS: only responses are kept, and statements cannot be read back.

use std::collections::HashMap;

use axum::{
    body::Bytes,
    extract::Query,
    http::{HeaderMap, HeaderValue, StatusCode, header},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Builder;

use super::{
    body::Body,
    caller::Caller,
    json::Json,
    refusal::{Checked, Refusal, Reply},
};
use crate::{
    engine::Verdict,
    input::BodyReader,
    store::random_bytes,
    types::{MAX_ID_BYTES, Omission, Outcome, Response, Submission, check_name},
};

pub(super) const VERSION_HEADER: &str = "x-experience-api-version";
pub(super) const VERSION: &str = "1.0.3";

/// Post xAPI statements
///
/// Takes an object or an array, and replies with the ids in order. One invalid statement fails all with 400, and a
/// known id with other content with 409.
#[utoipa::path(post, path = "/xapi/statements", tag = "xapi", request_body = Object,
    params(("X-Experience-API-Version" = Option<String>, Header)), responses((status = 200, body = Vec<String>)))]
pub(super) async fn post(caller: Caller, headers: HeaderMap, body: Body) -> Reply<Vec<String>> {
    let (statements, ids) = read(&caller, &headers, body).await?;
    store(&caller, statements, ids).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub(super) struct StatementQuery {
    /// The statement's id, unless it has one itself.
    statement_id: Option<String>,
}

/// Put one xAPI statement
#[utoipa::path(put, path = "/xapi/statements", tag = "xapi", request_body = Object,
    params(StatementQuery, ("X-Experience-API-Version" = Option<String>, Header)), responses((status = 204)))]
pub(super) async fn put(
    caller: Caller,
    Checked(Query(named)): Checked<Query<StatementQuery>>,
    headers: HeaderMap,
    body: Body,
) -> Result<StatusCode, Refusal> {
    let (statements, mut ids) = read(&caller, &headers, body).await?;
    let [id] = ids.as_mut_slice() else {
        return Err(Refusal::bad("PUT takes one statement; use POST for several"));
    };
    let given = named.statement_id.or(id.clone()).map(|given| given.to_ascii_lowercase());
    let given = given.ok_or_else(|| Refusal::bad("PUT needs an id; give it as `statementId`, or use POST"))?;
    if id.as_ref().is_some_and(|id| !id.eq_ignore_ascii_case(&given)) {
        return Err(Refusal::bad("the statement's `id` differs from `statementId`; make them the same"));
    }
    id.get_or_insert(given);
    store(&caller, statements, ids).await.map(|_| StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
pub(super) struct About {
    /// The versions of xAPI accepted.
    version: Vec<&'static str>,
}

/// The xAPI versions accepted
#[utoipa::path(get, path = "/xapi/about", tag = "xapi", security(()), responses((status = 200, body = About)))]
pub(super) async fn about() -> Json<About> {
    Json(About { version: vec![VERSION, "1.0.2", "1.0.1", "1.0.0"] })
}

pub(super) async fn with_version(mut response: axum::response::Response) -> axum::response::Response {
    response.headers_mut().insert(VERSION_HEADER, HeaderValue::from_static(VERSION));
    response
}

/// A request's statements, with the id of each that has one. Ralph sends no version.
async fn read(
    caller: &Caller,
    headers: &HeaderMap,
    mut body: Body,
) -> Result<(Submission, Vec<Option<String>>), Refusal> {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    if text(VERSION_HEADER).is_some_and(|version| version != "1.0" && !version.starts_with("1.0.")) {
        return Err(Refusal::bad(format!("send the header `X-Experience-API-Version: {VERSION}`")));
    }
    let kind = text(header::CONTENT_TYPE.as_str()).and_then(|kind| kind.parse::<mime::Mime>().ok());
    let named = kind.and_then(|kind| Some(kind.get_param(mime::BOUNDARY)?.to_string()));
    // xAPI.js under Node loses the content type of its parts.
    let first_line =
        || str::from_utf8(body.bytes.strip_prefix(b"--")?.split(|&byte| byte == b'\r').next()?).ok().map(String::from);
    if let Some(boundary) = named.or_else(first_line) {
        let statements = first_part(body.bytes, boundary).await;
        body.bytes = statements.map_err(|cause| {
            Refusal::bad(format!("the parts cannot be read ({cause}); send the statements as the first"))
        })?;
    }
    Ok(caller.parse(&body, BodyReader::statements).await?)
}

/// The other parts are attachments, which are not kept.
async fn first_part(body: Bytes, boundary: String) -> multer::Result<Bytes> {
    let mut parts = multer::Multipart::new(axum::body::Body::from(body).into_data_stream(), boundary);
    parts.next_field().await?.ok_or(multer::Error::IncompleteStream)?.bytes().await
}

/// Stores all of the statements or none, and returns their ids.
async fn store(
    caller: &Caller,
    mut statements: Submission,
    given: Vec<Option<String>>,
) -> Result<Vec<String>, Refusal> {
    let count = given.len() as u64;
    let refuse = |number: usize, reason: &str| {
        caller.course.sender.count_rejected(reason, count);
        Refusal::bad(format!("statement {number}: {reason}"))
    };
    let (mut ids, mut row_ids, mut copies) = (Vec::new(), Vec::new(), HashMap::new());
    for (number, (id, record)) in (1..).zip(given.into_iter().zip(statements.records())) {
        let batch = &statements.batch;
        let id = match (id, record) {
            (_, Err(Omission::Rejected(reason))) => return Err(refuse(number, reason)),
            (Some(id), _) => id,
            (None, Ok(index))
                if let Response { student, item, time: Some(time), correct, .. } = batch.response(index) =>
            {
                let content = format!("{:?}", (student, item, time.0, correct));
                let ordinal = copies.entry(content.clone()).and_modify(|copies| *copies += 1).or_insert(0_u32);
                derived_uuid(&format!("{content} {ordinal}"))
            }
            (None, _) => Builder::from_random_bytes(random_bytes()?).into_uuid().to_string(),
        };
        if let Ok(index) = record {
            let id = batch.id(index).unwrap_or(&id);
            check_name("id", id, MAX_ID_BYTES).map_err(|reason| refuse(number, &reason))?;
            row_ids.push(id.to_owned());
        }
        ids.push(id);
    }
    statements.batch.set_ids(row_ids.iter().map(String::as_str));
    let voids: Vec<String> = statements.voids().map(Into::into).collect();
    let verdicts = caller.submit(Submission { is_atomic: true, ..statements }).await?;
    // A replica checks times against its topic's clock, and so only now.
    let is_rejected = |(_, verdict): &(usize, &Verdict)| verdict.status == Outcome::Rejected;
    if let Some((number, verdict)) = (1..).zip(&verdicts).find(is_rejected) {
        return Err(Refusal::bad(format!("statement {number}: {}", verdict.reason.as_deref().unwrap_or_default())));
    }
    if let Some(conflict) = verdicts.into_iter().find(|verdict| verdict.status == Outcome::Conflict) {
        return Err(Refusal::new(StatusCode::CONFLICT, conflict.reason.unwrap_or_default()));
    }
    if !voids.is_empty() {
        caller.run(move |engine| engine.void_everywhere(&voids)).await?;
    }
    Ok(ids)
}

/// A timed statement without an id gets the same one at each retry.
fn derived_uuid(content: &str) -> String {
    Builder::from_random_bytes(xxhash_rust::xxh3::xxh3_128(content.as_bytes()).to_le_bytes()).into_uuid().to_string()
}
