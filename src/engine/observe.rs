//! Live responses: a group of requests is made durable at once, then learned.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    Change, Engine,
    apply::Applied,
    catalog::Catalog,
    draft::{Admission, Draft, conflict_reason},
    feed::Note,
    state::State,
    trail::{Hashes, is_known_by_time},
};
use crate::{
    MAX_ID_BYTES, MAX_LEVELS, MAX_NAME_BYTES, MAX_SKILLS_PER_ITEM, Response, Result, Time,
    batch::{Batch, Row, TaskName, When},
    response::{check_name, check_time},
};

/// What became of a response.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
pub enum Outcome {
    /// It is durable, and has been learned.
    Applied,
    /// It was known already, and changed nothing.
    Duplicate,
    /// Its id is known with other content. It changed nothing.
    Conflict,
    /// It is well formed, but of a kind that does not count.
    Skipped,
    /// It is not well formed.
    Rejected,
}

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

/// Requests as one batch.
#[derive(Default)]
struct Group {
    batch: Batch,
    /// The number of the request that each row came in.
    requests: Vec<u32>,
    /// For each response, its verdict if it is refused before it becomes a row.
    refusals: Vec<Option<Verdict>>,
}

impl Group {
    fn of(requests: &[&[Response]], later_attempts: bool) -> Self {
        let (mut group, now) = (Self::default(), Time::now());
        for (responses, request) in requests.iter().zip(0..) {
            for response in *responses {
                let refusal = match check(response, now) {
                    Err(reason) => Some(Verdict::bare(Outcome::Rejected, Some(reason))),
                    Ok(()) if response.attempt > 1 && !later_attempts => {
                        Some(Verdict::bare(Outcome::Skipped, Some("not a first attempt".into())))
                    }
                    Ok(()) => None,
                };
                if refusal.is_none() {
                    group.push(response, request, now);
                }
                group.refusals.push(refusal);
            }
        }
        group
    }

    fn push(&mut self, response: &Response, request: u32, now: Time) {
        let tags = response.tags.iter().map(|tag| (tag.level.as_str(), tag.node.as_str())).collect();
        let task = self.batch.tasks.intern(&TaskName { item: &response.item, tags, scaffold_of: None }.key());
        let when = response.time.map_or(When::Arrival(now), if response.date_only { When::Day } else { When::Exact });
        let row =
            Row::new(self.batch.students.intern(&response.student), task, when, response.correct && !response.hinted);
        self.batch.push(row, response.id.as_deref(), 0);
        self.requests.push(request);
    }

    fn admit(&self, state: &mut State, draft: &mut Draft, hashes: &Hashes) -> Result<Vec<Admission>> {
        let mut copies = HashMap::<_, u32>::new();
        let admit = |(index, &row)| {
            let ordinal = is_known_by_time(&self.batch, index).then(|| {
                let copies = copies.entry((self.requests[index], hashes.row(row))).or_default();
                std::mem::replace(copies, *copies + 1)
            });
            draft.admit(state, index, ordinal.unwrap_or(0))
        };
        self.batch.rows.iter().enumerate().map(admit).collect()
    }

    /// The verdict on a row that was not applied.
    fn explain(&self, state: &State, index: usize, admission: Admission) -> Verdict {
        let student = self.batch.students.get(self.batch.rows[index].student);
        match admission {
            Admission::Skipped(reason) => Verdict::bare(Outcome::Skipped, Some(reason.into())),
            Admission::Conflict => Verdict::bare(
                Outcome::Conflict,
                Some(conflict_reason(student, self.batch.id(index).unwrap_or_default())),
            ),
            Admission::New | Admission::Duplicate => {
                let known = state
                    .catalog
                    .students
                    .find(student)
                    .and_then(|number| state.cache.peek(number, &state.estimates).ok());
                let level = known.map(|student| state.catalog.curriculum.level_name(student.learner.level()).into());
                Verdict { level, ..Verdict::bare(Outcome::Duplicate, None) }
            }
        }
    }
}

fn check(response: &Response, now: Time) -> Result<(), String> {
    check_name("student", &response.student, MAX_ID_BYTES)?;
    check_name("item", &response.item, MAX_NAME_BYTES)?;
    response.id.iter().filter(|id| !id.is_empty()).try_for_each(|id| check_name("id", id, MAX_ID_BYTES))?;
    response.time.map_or(Ok(()), |time| check_time(time, now))?;
    let too_many =
        || Err(format!("the item has more than {MAX_SKILLS_PER_ITEM} nodes on one level; tag it with fewer"));
    if response.tags.len() > MAX_SKILLS_PER_ITEM * MAX_LEVELS {
        return too_many();
    }
    response.tags.iter().try_for_each(|tag| {
        check_name("level", &tag.level, MAX_NAME_BYTES)?;
        check_name("node", &tag.node, MAX_NAME_BYTES)?;
        let on_level = response.tags.iter().filter(|other| other.level == tag.level).count();
        if on_level > MAX_SKILLS_PER_ITEM { too_many() } else { Ok(()) }
    })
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
        self.observe_group(&[responses])
    }

    /// Takes several requests with one sync. The verdicts of all come in one list.
    pub(crate) fn observe_group(&self, requests: &[&[Response]]) -> Result<Vec<Verdict>> {
        let later_attempts = self.inner.state.read().catalog.plan.settings.input.later_attempts;
        let group = Group::of(requests, later_attempts);
        self.adopt_levels(group.batch.tasks.iter())?;
        let hashes = Hashes::of(&group.batch);

        let mut writer = self.writer()?;
        let (frame, admissions) = writer.prepare(|state| {
            let mut draft = Draft::new(&group.batch, &hashes, true);
            let admissions = group.admit(state, &mut draft, &hashes)?;
            Ok((draft.frame, admissions))
        })?;
        let mut applied = Vec::with_capacity(admissions.len());
        writer.commit(&frame, |catalog, response| applied.push(Verdict::applied(catalog, response)))?;

        let (state, mut applied) = (self.inner.state.read(), applied.into_iter());
        let mut rows = admissions.into_iter().enumerate().filter_map(|(index, admission)| match admission {
            Admission::New => applied.next(),
            _ => Some(group.explain(&state, index, admission)),
        });
        Ok(group.refusals.iter().filter_map(|refusal| refusal.clone().or_else(|| rows.next())).collect())
    }

    /// The reason why one of these responses would be a conflict or be rejected, if any would. Nothing is stored.
    #[cfg(feature = "http")]
    pub(crate) fn first_refusal(&self, responses: &[Response]) -> Result<Option<Verdict>> {
        let group = Group::of(&[responses], true);
        let hashes = Hashes::of(&group.batch);
        self.writer()?.prepare(|state| {
            let admissions = group.admit(state, &mut Draft::new(&group.batch, &hashes, true), &hashes)?;
            let conflict = admissions.iter().position(|&admission| admission == Admission::Conflict);
            let conflict = conflict.map(|index| group.explain(state, index, Admission::Conflict));
            Ok(group.refusals.iter().flatten().next().cloned().or(conflict))
        })
    }
}
