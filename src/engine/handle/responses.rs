//! Taking responses, live or from logs.

use std::sync::Arc;

use hashbrown::HashSet;

use super::open::Engine;
use crate::{
    engine::{
        read::ResponseLog,
        rewrite::{adopt_levels, revised_levels, with_too_many_levels},
        state::TopicPosition,
        write::{Keeping, Predictions, Replay, ReplayOptions, Verdict, Writer},
    },
    input::BodyReader,
    types::{BadRow, Batch, Detail, Error, Invalid, Log, Response, Result, Submission, TextWriter, progress, tidy},
};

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
        self.submit(&[self.submission(responses)]).remove(0)
    }

    /// Applies logs in the order given, each in time order, and returns once they are durable.
    /// If one is refused, none is applied. Responses that are known already count once, so
    /// an interrupted replay can simply be run again.
    ///
    /// An erased student's earlier responses are skipped, except in an export of that student alone, which moves them in.
    pub fn replay(&self, mut logs: Vec<Log>, options: ReplayOptions) -> Result<Replay> {
        let rejected: Vec<BadRow> = logs.iter_mut().flat_map(|log| std::mem::take(&mut log.rejected)).collect();
        if !rejected.is_empty() && !options.skip_bad_rows {
            return Err(Error::BadRows(rejected));
        }
        let mut csv = options.predictions.map(TextWriter::csv);
        let keeping = csv.as_mut().map_or(Keeping::None, |csv| Keeping::Written(csv));
        Ok(Replay { rejected, ..self.replay_keeping(&logs, options.progress, keeping)?.0 })
    }

    /// As [`Self::replay`], where the caller has seen to the bad rows.
    pub(crate) fn replay_keeping(
        &self,
        logs: &[Log],
        progress: Option<&dyn Fn(u64)>,
        keeping: Keeping,
    ) -> Result<(Replay, Predictions)> {
        if self.topic()?.is_some() {
            return Err(Invalid::Replica.error("a replica takes no files; send their responses to its topic"));
        }
        if revised_levels(&self.core.state.read().catalog, Log::task_keys(logs))?.is_some() {
            self.rehearse(logs)?;
            self.adopt_levels_of(logs)?;
        }
        let rows = logs.iter().map(|log| log.len() as u64).sum();
        progress::stage("learning", rows, || self.core.replay(logs, &self.levels(), progress, keeping))
    }

    /// Takes on the levels that replaying these logs would.
    pub(crate) fn adopt_levels_of(&self, logs: &[Log]) -> Result<()> {
        adopt_levels(&self.core, Log::task_keys(logs))
    }

    /// Refuses as [`Self::replay`] would for rows that may or may not be new, and changes nothing.
    pub(crate) fn rehearse(&self, logs: &[Log]) -> Result<()> {
        self.core.rehearse(logs)
    }

    /// Checks responses, and tidies their names as a file's are. A spelling that the state already holds stays as it is.
    pub(crate) fn submission(&self, responses: &[Response]) -> Submission {
        let is_held = |name: &str| {
            let is_erased = self.core.identity.lock().tombstones.erased_at(name).is_some();
            is_erased || self.core.state.read().catalog.has_name(name)
        };
        let bodies = self.body_reader();
        Submission::new(responses, bodies.reader.settings.later_attempts, bodies.arrival(), |name| match tidy(name) {
            tidied if tidied != name && is_held(name) => name.into(),
            tidied => tidied,
        })
    }

    /// Takes several requests with one sync, and returns the verdicts of each.
    pub(crate) fn submit(&self, requests: &[Submission]) -> Vec<Result<Vec<Verdict>>> {
        let stored = match self.topic() {
            Ok(Some(topic)) => {
                let of_rows = topic.submit(self.courses.name_of(&self.core).as_deref(), requests);
                return requests
                    .iter()
                    .zip(of_rows)
                    .map(|(request, rows)| Ok(with_omissions(request, rows?)))
                    .collect();
            }
            Ok(None) => self.store(requests, None),
            Err(error) => Err(error),
        };
        stored.map_or_else(|error| vec![Err(error); requests.len()], |all| all.into_iter().map(Ok).collect())
    }

    /// See [`Writer::submit`].
    pub(super) fn store(&self, requests: &[Submission], position: Option<TopicPosition>) -> Result<Vec<Vec<Verdict>>> {
        let (tasks, mut refused) = (requests.iter().flat_map(|request| request.batch.tasks.iter()), HashSet::new());
        match adopt_levels(&self.core, tasks.clone()) {
            Err(Error::Input(Detail { kind: Invalid::Setting(_), .. })) => {
                refused = with_too_many_levels(&self.core.state.read().catalog, tasks.clone());
                adopt_levels(&self.core, tasks.filter(|key| !refused.contains(key)))?;
            }
            other => other?,
        }
        Writer::wait(&self.core)?.submit(requests, &refused, position)
    }

    /// The responses of a batch with no ids, as this engine would hold them were it empty.
    pub(crate) fn response_log_of(&self, batch: Batch) -> Result<ResponseLog> {
        adopt_levels(&self.core, batch.tasks.iter())?;
        Ok(ResponseLog::of(batch, self.core.state.read().catalog.curriculum.clone()))
    }

    pub(crate) fn body_reader(&self) -> Arc<BodyReader> {
        Arc::clone(&self.core.bodies.read())
    }
}

fn with_omissions(request: &Submission, of_rows: Vec<Verdict>) -> Vec<Verdict> {
    let mut of_rows = of_rows.into_iter();
    request
        .records()
        .filter_map(|record| record.map_or_else(|omission| Some(Verdict::omitted(omission)), |_| of_rows.next()))
        .collect()
}
