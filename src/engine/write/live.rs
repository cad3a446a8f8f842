//! Live responses: a group of requests is made durable at once, then learned.

use serde::{Deserialize, Serialize};

use super::request::Request;
use crate::{
    engine::{
        Engine,
        identity::FrameBuilder,
        persist::Note,
        state::{Applied, Catalog, Change},
    },
    types::{Outcome, Response, Result},
};

/// The answer to one response.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
pub struct Verdict {
    /// What became of it.
    pub status: Outcome,
    /// For an applied response, the chance of a right answer as predicted before the outcome was learned.
    pub p_correct: Option<f32>,
    /// For an applied or duplicate response, the student's level now.
    pub level: Option<String>,
    /// The switch and the changes of mastery that it brought about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// The cause and the remedy, unless it was applied or a duplicate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Verdict {
    pub(crate) fn bare(status: Outcome, reason: Option<String>) -> Self {
        Self { status, p_correct: None, level: None, changes: Vec::new(), reason }
    }

    /// Puts each of `others` at its place among `verdicts`.
    pub(crate) fn interleave(verdicts: Vec<Self>, others: Vec<(usize, Self)>) -> Vec<Self> {
        if others.is_empty() {
            return verdicts;
        }
        let (mut all, mut verdicts) = (Vec::new(), verdicts.into_iter());
        for (place, other) in others {
            all.extend(verdicts.by_ref().take(place - all.len()));
            all.push(other);
        }
        all.extend(verdicts);
        all
    }

    fn applied(catalog: &Catalog, applied: &Applied) -> Self {
        let &Applied { student, responses, time, events, .. } = applied;
        let sequences = applied.last_sequence + 1 - events.len() as u64..;
        let describe = |(&event, sequence)| Note { student, responses, time, event }.describe(sequence, catalog);
        Self {
            p_correct: Some(applied.prediction.p_correct),
            level: Some(catalog.curriculum.level_name(applied.level).into()),
            changes: events.iter().zip(sequences).map(describe).collect(),
            ..Self::bare(Outcome::Applied, None)
        }
    }
}

impl Engine {
    /// Takes one response, and returns once it is durable and learned.
    ///
    /// ```
    /// use grainwise::{Engine, Options, Outcome, Response};
    ///
    /// let engine = Engine::in_memory(&Options::default())?;
    /// let response = Response::new("s-17", "q1", true).with_id("a-1").with_skill("fractions");
    /// assert_eq!(engine.observe(&response)?.status, Outcome::Applied);
    /// assert_eq!(engine.observe(&response)?.status, Outcome::Duplicate);
    /// # Ok::<(), grainwise::Error>(())
    /// ```
    pub fn observe(&self, response: &Response) -> Result<Verdict> {
        Ok(self.observe_all(std::slice::from_ref(response))?.remove(0))
    }

    /// Takes responses in order, with one sync for all. A bad one gets its own verdict, and stops no other.
    pub fn observe_all(&self, responses: &[Response]) -> Result<Vec<Verdict>> {
        Ok(self.observe_group(&[Request::new(responses)])?.remove(0))
    }

    /// Takes several requests with one sync, and returns the verdicts of each.
    pub(crate) fn observe_group(&self, requests: &[Request]) -> Result<Vec<Vec<Verdict>>> {
        self.adopt_levels(requests.iter().flat_map(|request| request.batch.tasks.iter()))?;
        let mut writer = self.writer()?;
        let (commit, admissions) = writer.prepare(|state| {
            let mut frame = FrameBuilder::new(requests.len() > 1);
            let admissions: Result<Vec<_>> = requests.iter().map(|request| request.admit(state, &mut frame)).collect();
            Ok((frame.commit, admissions?))
        })?;
        let mut applied = Vec::with_capacity(admissions.iter().map(Vec::len).sum());
        writer.commit(commit, |catalog, response| applied.push(Verdict::applied(catalog, response)))?;
        let (state, mut applied) = (self.inner.state.read(), applied.into_iter());
        let answer = |(request, admissions): (&Request, &Vec<_>)| request.verdicts(&state, admissions, &mut applied);
        Ok(requests.iter().zip(&admissions).map(answer).collect())
    }

    /// The verdicts on those of these responses that would not be applied. Nothing is stored.
    pub(crate) fn refusals(&self, responses: &[Response]) -> Result<Vec<Verdict>> {
        let request = Request::new(responses);
        self.writer()?.prepare(|state| {
            let admissions = request.admit(state, &mut FrameBuilder::new(false))?;
            Ok(request.verdicts(state, &admissions, &mut std::iter::empty()))
        })
    }
}
