//! Posting responses.

use std::time::Instant;

use serde::{Serialize, de::IgnoredAny};
use utoipa::ToSchema;

use super::{
    body::Body,
    caller::Caller,
    json::Json,
    refusal::{Refusal, Reply},
    tokens::Access,
};
use crate::{
    daemon::stopped,
    engine::{Engine, Verdict},
    input::BodyReader,
    types::{Omission, Result, Submission, Time},
};

/// Larger bodies are parsed away from the threads that serve connections.
const INLINE_BYTES: usize = 16 << 10;

/// One answer by a student to an item. The other spellings that files may use are read too.
#[derive(ToSchema)]
#[schema(as = Response)]
#[expect(dead_code, reason = "it only describes the body, which the file readers parse")]
pub(super) struct ResponseBody {
    /// Who answered.
    student: String,
    /// What was answered; by default, the skill.
    item: Option<String>,
    /// Whether the answer was right.
    correct: bool,
    /// RFC 3339; by default, the arrival time.
    time: Option<Time>,
    /// Makes retries safe. A response with neither id nor time is applied each time that it is sent.
    id: Option<String>,
    /// Above 1 is skipped, unless configured otherwise.
    attempt: Option<u32>,
    /// Help came before the answer, which then counts as wrong.
    hinted: Option<bool>,
    /// The item's skill, if the skills table does not list the item.
    skill: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Results)]
pub(super) struct Verdicts {
    /// A verdict for each response, in order.
    results: Vec<Verdict>,
    /// The fields that were sent and put to no use, if any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ignored: Vec<String>,
}

/// Post responses
///
/// Takes an object, an array or JSON Lines, and replies once they are durable. A bad response stops no other.
#[utoipa::path(post, path = "/v1/responses", tag = "responses", request_body = Vec<ResponseBody>,
    responses((status = 200, body = Verdicts)))]
pub(super) async fn post(caller: Caller, body: Body) -> Reply<Verdicts> {
    let mut submission = caller.parse(&body, BodyReader::responses).await?;
    if submission.records().all(|record| matches!(record, Err(Omission::Rejected(_))))
        && let Some(Err(cause)) = serde_json::Deserializer::from_slice(&body.bytes).into_iter::<IgnoredAny>().next()
    {
        return Err(Refusal::bad(format!("the body is not JSON ({cause}); send an object, an array or JSON Lines")));
    }
    let ignored = std::mem::take(&mut submission.ignored);
    let mut results = caller.submit(submission).await?;
    for verdict in results.iter_mut().filter(|_| caller.access == Access::WriteOnly) {
        (verdict.p_correct, verdict.level, verdict.changes) = Default::default();
    }
    Ok(Json(Verdicts { results, ignored }))
}

impl Caller {
    pub async fn parse<T: Send + 'static>(
        &self,
        body: &Body,
        parse: fn(&BodyReader, &[u8], Time, usize) -> Result<T>,
    ) -> Result<T> {
        let (reader, bytes, most) = (self.course.engine.body_reader(), body.bytes.clone(), self.app.settings.max_batch);
        let read = move |_: &Engine| parse(&reader, &bytes, reader.arrival(), most);
        if body.bytes.len() <= INLINE_BYTES { read(&self.course.engine) } else { self.run(read).await }
    }

    /// Sends a request to the writer, and returns a verdict for each of its records.
    pub async fn submit(&self, submission: Submission) -> Result<Vec<Verdict>> {
        let ((reply, receipt), began) = (tokio::sync::oneshot::channel(), Instant::now());
        self.course.sender.submit(|_| submission, Box::new(move |verdicts| drop(reply.send(verdicts))), false)?;
        let verdicts = receipt.await.map_err(|_| stopped())??;
        self.course.metrics.acknowledgement_seconds.observe(began.elapsed().as_secs_f64());
        Ok(verdicts)
    }
}
