//! Live responses as one batch, whether a call, the channel or HTTP brought them.

use std::borrow::Cow;

use super::{
    batch::{Batch, Origin, Row, TaskName},
    error::Result,
    response::{MAX_ID_BYTES, MAX_NAME_BYTES, Response, check_name, check_time},
    time::Time,
    when::{Precision, When},
};

/// What one record of a request turned out to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parsed {
    /// A response, with `attempt` and `hinted` already taken into account.
    Response(Response),
    /// Left out by a rule, for this reason.
    Skipped(String),
    /// Wrong, with the cause and the remedy.
    Rejected(String),
    /// Takes back the xAPI statement with this id.
    Void(String),
}

/// Why a record of a request gave no row.
#[derive(Clone, Debug)]
pub(crate) enum Omission {
    Skipped(String),
    Rejected(String),
    /// It takes back the response with this id.
    Void(String),
}

/// The records of one call or request, checked on their sender's thread so that the writer has less to do.
#[derive(Clone, Default)]
pub(crate) struct Submission {
    pub batch: Batch,
    /// The records that gave no row, by their place among all.
    pub omissions: Vec<(usize, Omission)>,
    /// If one row conflicts, none is taken.
    pub is_atomic: bool,
    /// The keys of its records that were put to no use.
    pub ignored: Vec<String>,
}

impl Submission {
    /// `stored` gives the spelling under which a name is to be kept.
    pub fn new(responses: &[Response], later_attempts: bool, now: Time, stored: impl Fn(&str) -> Cow<'_, str>) -> Self {
        let mut submission = Self::default();
        submission.batch.rows.reserve(responses.len());
        for (place, response) in responses.iter().enumerate() {
            let added = submission.add(response, later_attempts, now, &stored);
            submission.omissions.extend(added.err().map(|omission| (place, omission)));
        }
        submission
    }

    fn add(
        &mut self,
        response: &Response,
        later_attempts: bool,
        now: Time,
        stored: impl Fn(&str) -> Cow<'_, str>,
    ) -> Result<(), Omission> {
        let name = |field, text, max_bytes| {
            let name = stored(text);
            check_name(field, &name, max_bytes).map(|()| name).map_err(Omission::Rejected)
        };
        let student = name("student", &response.student, MAX_ID_BYTES)?;
        let mut task = name("item", &response.item, MAX_NAME_BYTES)?;
        let id = response.id.as_deref().filter(|id| !id.is_empty());
        id.map_or(Ok(()), |id| check_name("id", id, MAX_ID_BYTES)).map_err(Omission::Rejected)?;
        response.time.map_or(Ok(()), |time| check_time(time, now)).map_err(Omission::Rejected)?;
        if !response.tags.is_empty() {
            let tags = response.tags.iter();
            let tags = tags
                .map(|tag| Ok((name("level", &tag.level, MAX_NAME_BYTES)?, name("node", &tag.node, MAX_NAME_BYTES)?)));
            let tags: Vec<_> = tags.collect::<Result<_, _>>()?;
            let tags = tags.iter().map(|(level, node)| (&**level, &**node)).collect();
            task = TaskName { item: &task, tags, scaffold_of: None }.checked_key().map_err(Omission::Rejected)?.into();
        }
        if response.attempt > 1 && !later_attempts {
            return Err(Omission::Skipped("not a first attempt".into()));
        }
        let precision = if response.date_only { Precision::Day } else { Precision::Millisecond };
        let when = response.time.map_or(When::Arrival(now), |time| When::Given(time, precision));
        self.push((&student, &task), when, response.correct && !response.hinted, id);
        Ok(())
    }

    /// Adds a row that has been checked.
    pub fn push(&mut self, (student, task_key): (&str, &str), when: When, correct: bool, id: Option<&str>) {
        let (student, task) = (self.batch.students.intern(student), self.batch.tasks.intern(task_key));
        let place = self.batch.rows.len() as u64;
        self.batch.push(Row::new(student, task, when, correct), id, Origin { line: place, record: place });
    }

    /// The time that its rows without one were given.
    pub fn arrival(&self) -> Option<Time> {
        self.batch.rows.iter().find_map(|row| if let When::Arrival(time) = row.when() { Some(time) } else { None })
    }

    pub fn set_arrival(&mut self, time: Time) {
        let stamped = self.batch.rows.iter_mut().filter(|row| matches!(row.when(), When::Arrival(_)));
        stamped.for_each(|row| row.set_when(When::Arrival(time)));
    }

    pub fn record_count(&self) -> usize {
        self.batch.rows.len() + self.omissions.len()
    }

    /// The ids that it takes back.
    pub fn voids(&self) -> impl Iterator<Item = &str> {
        self.omissions
            .iter()
            .filter_map(|(_, omission)| if let Omission::Void(id) = omission { Some(&**id) } else { None })
    }

    /// Each record in order, as the index of its row or as its omission.
    pub fn records(&self) -> impl ExactSizeIterator<Item = Result<usize, &Omission>> {
        let mut omitted = 0;
        (0..self.record_count()).map(move |place| match self.omissions.get(omitted) {
            Some((at, omission)) if *at == place => {
                omitted += 1;
                Err(omission)
            }
            _ => Ok(place - omitted),
        })
    }

    pub fn parsed(&self) -> impl Iterator<Item = Parsed> {
        self.records().map(|record| match record.map_err(Clone::clone) {
            Ok(index) => Parsed::Response(self.batch.response(index)),
            Err(Omission::Skipped(reason)) => Parsed::Skipped(reason),
            Err(Omission::Rejected(reason)) => Parsed::Rejected(reason),
            Err(Omission::Void(id)) => Parsed::Void(id),
        })
    }
}
