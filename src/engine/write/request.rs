//! Live responses, checked and numbered on their sender's thread so that the writer has less to do.

use super::live::Verdict;
use crate::{
    curriculum::MAX_LEVELS,
    engine::{
        identity::{Admission, FrameBuilder, Numbering, conflict_reason},
        state::State,
    },
    types::{
        Batch, Hashes, MAX_ID_BYTES, MAX_NAME_BYTES, MAX_SKILLS_PER_ITEM, Outcome, PrefixState, Response, Result, Row,
        TaskName, Time, When, check_name, check_time, is_known_by_time,
    },
};

/// The responses of one call.
pub(crate) struct Request {
    pub(super) batch: Batch,
    hashes: Hashes,
    /// The rows that are not first attempts. Whether they count is the state's to say.
    later_attempts: Vec<usize>,
    /// The responses that did not become rows, by their place in the call.
    rejected: Vec<(usize, Verdict)>,
}

impl Request {
    pub fn new(responses: &[Response]) -> Self {
        let (mut batch, mut later_attempts, mut rejected, now) =
            (Batch::default(), Vec::new(), Vec::new(), Time::now());
        batch.rows.reserve(responses.len());
        for (place, response) in responses.iter().enumerate() {
            match check(response, now) {
                Err(reason) => rejected.push((place, Verdict::bare(Outcome::Rejected, Some(reason)))),
                Ok(()) => {
                    later_attempts.extend((response.attempt > 1).then_some(batch.rows.len()));
                    push(&mut batch, response, now);
                }
            }
        }
        Self { hashes: Hashes::of(&batch), batch, later_attempts, rejected }
    }

    pub fn response_count(&self) -> usize {
        self.batch.rows.len() + self.rejected.len()
    }

    /// Adds the new rows to `draft`, and says what becomes of each row.
    pub(super) fn admit<'a>(&'a self, state: &mut State, frame: &mut FrameBuilder<'a>) -> Result<Vec<Admission>> {
        let (mut numbering, mut trail) = (Numbering::new(&self.batch, &self.hashes), PrefixState::default());
        let skipped =
            if state.catalog.stored.settings.input.later_attempts { &[] } else { self.later_attempts.as_slice() };
        let mut admissions = Vec::with_capacity(self.batch.rows.len());
        for (index, &row) in self.batch.rows.iter().enumerate() {
            admissions.push(if skipped.binary_search(&index).is_ok() {
                Admission::Skipped("not a first attempt")
            } else {
                let ordinal = is_known_by_time(&self.batch, index)
                    .then(|| trail.ordinal(self.hashes.row(row), row.when(), false));
                frame.admit(state, &mut numbering, index, ordinal.unwrap_or(0))?
            });
        }
        Ok(admissions)
    }

    /// A verdict for each response. `applied` yields those of the new rows.
    pub(super) fn verdicts(
        &self,
        state: &State,
        admissions: &[Admission],
        applied: &mut impl Iterator<Item = Verdict>,
    ) -> Vec<Verdict> {
        let mut verdicts = Vec::with_capacity(admissions.len());
        verdicts.extend(admissions.iter().enumerate().filter_map(|(index, &admission)| match admission {
            Admission::New => applied.next(),
            _ => Some(self.explain(state, index, admission)),
        }));
        Verdict::interleave(verdicts, self.rejected.clone())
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
                let number = state.catalog.students.find(student);
                let known = number.and_then(|number| state.cache.peek(number, &state.estimates).ok());
                let level = known.map(|student| state.catalog.curriculum.level_name(student.learner.level()).into());
                Verdict { level, ..Verdict::bare(Outcome::Duplicate, None) }
            }
        }
    }
}

fn push(batch: &mut Batch, response: &Response, now: Time) {
    let task = if response.tags.is_empty() {
        batch.tasks.intern(&response.item)
    } else {
        let tags = response.tags.iter().map(|tag| (tag.level.as_str(), tag.node.as_str())).collect();
        batch.tasks.intern(&TaskName { item: &response.item, tags, scaffold_of: None }.key())
    };
    let when = response.time.map_or(When::Arrival(now), if response.date_only { When::Day } else { When::Exact });
    let row = Row::new(batch.students.intern(&response.student), task, when, response.correct && !response.hinted);
    batch.push(row, response.id.as_deref(), 0);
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
