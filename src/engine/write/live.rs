//! Live responses: a group of requests is made durable at once, then learned.

use hashbrown::HashSet;

use super::{verdict::Verdict, writer::Writer};
use crate::{
    curriculum::MAX_LEVELS,
    engine::{
        identity::{Admission, FrameBuilder, Intake, conflict_reason},
        state::State,
    },
    store::Commit,
    types::{Batch, Omission, Outcome, PrefixState, Result, Submission},
};

const WITH_A_CONFLICT: &str = "another response of the request conflicts";

impl Writer<'_> {
    /// Takes several requests with one sync, and returns the verdicts of each. The `refused` tasks have too many levels.
    pub fn submit(&mut self, requests: &[Submission], refused: &HashSet<&str>) -> Result<Vec<Vec<Verdict>>> {
        let (commit, admissions) = self.admit_requests(requests, refused)?;
        let mut applied = Vec::with_capacity(commit.latest.len());
        self.commit(commit, |catalog, response| applied.push(Verdict::applied(catalog, response)))?;
        let (state, mut applied) = (self.core.state.read(), applied.into_iter());
        let verdicts = |(request, admissions): (&Submission, Vec<_>)| {
            let verdict = |record: Result<usize, _>| match record {
                Ok(index) if admissions[index] == Admission::New => applied.next().expect("each new row was applied"),
                Ok(index) => not_applied(&state, &request.batch, index, admissions[index]),
                Err(omission) => omitted(omission),
            };
            request.records().map(verdict).collect()
        };
        Ok(requests.iter().zip(admissions).map(verdicts).collect())
    }

    /// One frame for all. It is begun again without any atomic request that turns out to conflict, which is rare.
    fn admit_requests<'a>(
        &mut self,
        requests: &'a [Submission],
        refused: &HashSet<&str>,
    ) -> Result<(Commit<'a>, Vec<Vec<Admission>>)> {
        let (mut all, mut is_refused) = (vec![Vec::new(); requests.len()], vec![false; requests.len()]);
        'again: loop {
            let mut frame = FrameBuilder::joining(requests.len());
            for ((request, admissions), is_refused) in
                requests.iter().zip(&mut all).zip(&mut is_refused).filter(|(_, is_refused)| !**is_refused)
            {
                admissions.clear();
                let from = (&mut Intake::of_request(request, refused), &mut PrefixState::default());
                self.admit(&mut frame, from, 0..request.batch.rows.len(), |_, admission| admissions.push(admission))?;
                *is_refused = request.is_atomic && admissions.contains(&Admission::Conflict);
                if *is_refused {
                    let others = admissions.iter_mut().filter(|admission| **admission != Admission::Conflict);
                    others.for_each(|admission| *admission = Admission::Skipped(WITH_A_CONFLICT));
                    continue 'again;
                }
            }
            return Ok((frame.commit, all));
        }
    }
}

fn omitted(omission: &Omission) -> Verdict {
    match omission {
        Omission::Skipped(reason) => Verdict::bare(Outcome::Skipped, Some(reason.clone())),
        Omission::Rejected(reason) => Verdict::bare(Outcome::Rejected, Some(reason.clone())),
        Omission::Void(_) => Verdict::bare(Outcome::Skipped, Some("it voids another statement".into())),
    }
}

fn not_applied(state: &State, batch: &Batch, index: usize, admission: Admission) -> Verdict {
    let student = batch.students.get(batch.rows[index].student);
    match admission {
        Admission::Skipped(reason) => Verdict::bare(Outcome::Skipped, Some(reason.into())),
        Admission::TooManyLevels => Verdict::bare(
            Outcome::Rejected,
            Some(format!(
                "its tags would make more than {} levels; use the levels that other responses do",
                MAX_LEVELS - 1
            )),
        ),
        Admission::Conflict => {
            Verdict::bare(Outcome::Conflict, Some(conflict_reason(student, batch.id(index).unwrap_or_default())))
        }
        Admission::New | Admission::Duplicate => {
            let known = state.catalog.students.find(student).and_then(|id| state.cache.peek(id, &state.estimates).ok());
            let level = known.map(|student| state.catalog.curriculum.level_name(student.learner.level()).into());
            Verdict { level, ..Verdict::bare(Outcome::Duplicate, None) }
        }
    }
}
