//! Live responses: a group of requests is made durable at once, then learned.

use hashbrown::HashSet;

use super::{verdict::Verdict, writer::Writer};
use crate::{
    curriculum::MAX_LEVELS,
    engine::{
        identity::{Admission, Background, FrameBuilder, Intake, Unjournaled},
        state::{Applied, Catalog, State, TopicPosition},
    },
    types::{Result, Submission},
};

impl Writer<'_> {
    /// Takes several requests with one sync, and returns the verdicts of each. The `refused` tasks have too many levels.
    /// Those of a topic come with the position after them, and are not synced.
    pub fn submit(
        &mut self,
        requests: &[Submission],
        refused: &HashSet<&str>,
        position: Option<TopicPosition>,
    ) -> Result<Vec<Vec<Verdict>>> {
        self.watch_clock(requests)?;
        let state = self.core.state.read();
        let following = |request| {
            state.catalog.students.following_merges::<Submission>(request, &request.batch, |request| &mut request.batch)
        };
        let mut requests: Vec<_> = requests.iter().map(following).collect();
        drop(state);
        self.order_arrivals(&mut requests);
        let (mut frame, mut pending, mut intakes) = (FrameBuilder::default(), Unjournaled::default(), Vec::new());
        for request in &requests {
            let mut intake = Intake::of_request(request, refused);
            intake.has_clock = position.is_none();
            intake.judge(
                self,
                Background { pending: (!intakes.is_empty()).then_some(&pending), ..Background::default() },
            )?;
            if request.is_atomic {
                intake.refuse_beside_conflict();
            }
            if intakes.len() + 1 < requests.len() {
                intake.add_to(&mut pending);
            }
            frame.add(&self.core.identity.lock(), &mut intake, 0..request.batch.rows.len(), None);
            intakes.push(intake);
        }
        let mut applied = Vec::with_capacity(frame.entries.len());
        let observer = |catalog: &Catalog, response: &Applied| applied.push(Verdict::applied(catalog, response));
        self.commit_live(frame.entries, position, observer)?;
        let (state, mut applied) = (self.core.state.read(), applied.into_iter());
        let verdicts = |(request, intake): (&Submission, &Intake)| {
            let verdict = |record: Result<usize, _>| match record {
                Ok(index) if intake.admissions[index] == Admission::New => {
                    applied.next().expect("each new row was applied")
                }
                Ok(index) => not_applied(&state, intake, index),
                Err(omission) => Verdict::omitted(omission),
            };
            request.records().map(verdict).collect()
        };
        Ok(requests.iter().map(|request| &**request).zip(&intakes).map(verdicts).collect())
    }
}

fn not_applied(state: &State, intake: &Intake, index: usize) -> Verdict {
    let (student, admission) = (intake.batch.students.get(intake.batch.rows[index].student), intake.admissions[index]);
    let verdict = |reason| Verdict::bare(admission.outcome(), reason);
    match admission {
        Admission::Erased | Admission::Voided | Admission::BesideConflict => {
            verdict(admission.skip_reason().map(Into::into))
        }
        Admission::TooManyLevels => verdict(Some(format!(
            "its tags would make more than {} levels; use the levels that other responses do",
            MAX_LEVELS - 1
        ))),
        Admission::IdTaken | Admission::Regraded => verdict(Some(intake.conflict_reason(index))),
        Admission::New | Admission::Duplicate => {
            let known = state.catalog.students.find(student).and_then(|id| state.cache.peek(id, &state.estimates).ok());
            let level = known.map(|student| state.catalog.curriculum.level_name(student.learner.level()).into());
            Verdict { level, ..verdict(None) }
        }
    }
}
