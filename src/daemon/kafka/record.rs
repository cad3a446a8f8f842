//! The messages that daemons write to the topic. Topics keep them, so later releases must go on reading this JSON.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{
    engine::{Command, Founding},
    input::Message,
    types::{
        MAX_ID_BYTES, MAX_NAME_BYTES, Omission, Precision, Shard, Submission, TaskName, Time, When, check_name,
        check_time,
    },
};

/// The header that marks a daemon's message, and its value in this release. A message that holds anything new, be it
/// only a setting, needs another value: an older replica would reject it, and so part from the rest.
pub(super) const FORMAT_HEADER: &str = "grainwise";
pub(super) const FORMAT: &str = "1";
/// Any message may have this one. Without it, it is for the default course.
pub(super) const COURSE_HEADER: &str = "grainwise-course";

/// A daemon knows its own messages by this: a random number of its run, and a count.
pub(super) type Ticket = (u64, u64);

#[derive(Serialize, Deserialize)]
pub(super) struct Ticketed<R> {
    pub ticket: Ticket,
    pub record: R,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Record<'a> {
    Begin(Begin),
    #[serde(borrow)]
    Request(SentRequest<'a>),
    Command(Command),
}

/// A proposal of what a history begins from.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Begin {
    pub history: String,
    pub first_offset: i64,
    pub founding: Founding,
}

/// A request as its daemon read it, less what it had to leave out.
#[derive(Serialize, Deserialize)]
pub(super) struct SentRequest<'a> {
    #[serde(borrow)]
    responses: Vec<SentResponse<'a>>,
    /// If one cannot be taken, none is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    atomic: bool,
    /// Ids that the request's daemon is about to void.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    voids: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct SentResponse<'a> {
    #[serde(borrow)]
    student: Cow<'a, str>,
    #[serde(borrow)]
    item: Cow<'a, str>,
    correct: bool,
    /// In milliseconds. Without it, the response arrived at the message's timestamp.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    time: Option<(i64, Precision)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    id: Option<Cow<'a, str>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tags: Vec<(Cow<'a, str>, Cow<'a, str>)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    scaffold_of: Option<Cow<'a, str>>,
}

impl<'a> SentRequest<'a> {
    pub fn of(request: &'a Submission) -> Self {
        let batch = &request.batch;
        let response = |index: usize| {
            let row = batch.rows[index];
            let TaskName { item, tags, scaffold_of } = TaskName::from_key(batch.tasks.get(row.task));
            SentResponse {
                student: batch.students.get(row.student).into(),
                item: item.into(),
                correct: row.correct(),
                time: if let When::Given(Time(time), precision) = row.when() { Some((time, precision)) } else { None },
                id: batch.id(index).map(Into::into),
                tags: tags.into_iter().map(|(level, node)| (level.into(), node.into())).collect(),
                scaffold_of: scaffold_of.map(Into::into),
            }
        };
        let (responses, voids) =
            ((0..batch.rows.len()).map(response).collect(), request.voids().map(Into::into).collect());
        Self { responses, atomic: request.is_atomic, voids }
    }

    /// Its first records are the responses, in order.
    pub fn into_submission(self, message: Message, shard: Shard) -> Submission {
        let mut request = Submission { is_atomic: self.atomic, ..Submission::default() };
        let checked: Vec<_> = self.responses.iter().map(|response| response.task_key(message, shard)).collect();
        let is_refused = self.atomic && checked.iter().any(Result::is_err);
        for (place, (response, task_key)) in self.responses.iter().zip(checked).enumerate() {
            match task_key {
                Err(reason) => request.omissions.push((place, Omission::Rejected(reason))),
                Ok(_) if is_refused => {
                    request
                        .omissions
                        .push((place, Omission::Skipped("another response of the request is rejected".into())));
                }
                Ok(task_key) => {
                    let given = response.time.map(|(time, precision)| When::Given(Time(time), precision));
                    let when = given.unwrap_or(When::Arrival(message.arrival()));
                    request.push((&response.student, &task_key), when, response.correct, response.id.as_deref());
                }
            }
        }
        request.omissions.extend((self.responses.len()..).zip(self.voids.into_iter().map(Omission::Void)));
        request
    }
}

impl SentResponse<'_> {
    /// Its time is checked only here, against the message's, and so is its shard if the library sent it.
    fn task_key(&self, message: Message, shard: Shard) -> Result<String, String> {
        check_name("student", &self.student, MAX_ID_BYTES)?;
        shard.check_response(&self.student)?;
        self.id.iter().try_for_each(|id| check_name("id", id, MAX_ID_BYTES))?;
        self.time.map_or(Ok(()), |(time, _)| check_time(Time(time), message.now()))?;
        let tags: Vec<_> = self.tags.iter().map(|(level, node)| (&**level, &**node)).collect();
        let task = TaskName { item: &self.item, tags, scaffold_of: self.scaffold_of.as_deref() };
        let mut names =
            task.tags.iter().flat_map(|&(level, node)| [level, node]).chain([task.item]).chain(task.scaffold_of);
        names.try_for_each(|name| check_name("item", name, MAX_NAME_BYTES))?;
        drop(names);
        task.checked_key()
    }
}
