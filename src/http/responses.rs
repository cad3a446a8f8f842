//! Posting responses.

use std::time::Instant;

use axum::{Json, extract::State};
use serde::{Serialize, de::IgnoredAny};
use utoipa::ToSchema;

use super::{
    App, AppState,
    body::Body,
    refusal::{Refusal, Reply},
};
use crate::{
    daemon::stopped,
    engine::Verdict,
    input::{Parsed, Reader},
    types::{Outcome, Response, Result, Time},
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
pub(super) struct Verdicts {
    /// A verdict for each response, in order.
    results: Vec<Verdict>,
}

/// Post responses
///
/// Takes an object, an array or JSON Lines, and replies once they are durable. A bad response stops no other.
#[utoipa::path(post, path = "/v1/responses", request_body = Vec<ResponseBody>, responses((status = 200, body = Verdicts)))]
pub(super) async fn post(State(app): AppState, body: Body) -> Reply<Verdicts> {
    let parsed = app.parse(&body, Reader::parse_responses).await?;
    if parsed.iter().all(|input| matches!(input, Parsed::Rejected(_)))
        && let Some(Err(cause)) = serde_json::Deserializer::from_slice(&body.bytes).into_iter::<IgnoredAny>().next()
    {
        return Err(Refusal::bad(format!("the body is not JSON ({cause}); send an object, an array or JSON Lines")));
    }
    Ok(Json(Verdicts { results: app.submit(parsed).await? }))
}

impl App {
    pub(super) async fn parse<T: Send + 'static>(
        &self,
        body: &Body,
        parse: fn(&Reader, &[u8]) -> Result<Vec<T>>,
    ) -> Result<Vec<T>, Refusal> {
        let parsed = if body.bytes.len() <= INLINE_BYTES {
            parse(&self.engine.reader(), &body.bytes)?
        } else {
            let bytes = body.bytes.clone();
            self.run(move |engine| parse(&engine.reader(), &bytes)).await?
        };
        Refusal::unless_within(parsed.len(), self.settings.max_batch, "responses")?;
        Ok(parsed)
    }

    /// Sends the well-formed responses to the writer, and returns a verdict for every input.
    pub(super) async fn submit(&self, parsed: Vec<Parsed>) -> Result<Vec<Verdict>, Refusal> {
        let (mut responses, mut others, mut voids) = (Vec::with_capacity(parsed.len()), Vec::new(), Vec::new());
        for (place, input) in parsed.into_iter().enumerate() {
            let (status, reason) = match input {
                Parsed::Response(response) => {
                    responses.push(response);
                    continue;
                }
                Parsed::Skipped(reason) => (Outcome::Skipped, reason),
                Parsed::Rejected(reason) => (Outcome::Rejected, reason),
                Parsed::Void(id) => {
                    voids.push(id);
                    (Outcome::Skipped, "it voids another statement".into())
                }
            };
            others.push((place, Verdict::bare(status, Some(reason))));
        }
        if !voids.is_empty() {
            self.run(move |engine| engine.void_everywhere(&voids)).await?;
        }
        let verdicts = self.commit(responses).await?;
        others.iter().for_each(|(_, verdict)| self.sender.counters.lock().count(verdict.status));
        Ok(Verdict::interleave(verdicts, others))
    }

    async fn commit(&self, responses: Vec<Response>) -> Result<Vec<Verdict>> {
        let ((reply, receipt), began) = (tokio::sync::oneshot::channel(), Instant::now());
        self.sender.try_send_with(responses, move |verdicts| drop(reply.send(verdicts)))?;
        let verdicts = receipt.await.map_err(|_| stopped())??;
        self.metrics.acknowledgement_seconds.observe(began.elapsed().as_secs_f64());
        Ok(verdicts)
    }
}
