//! Applying a portion of the partition, and telling those who wait.

use std::{collections::HashMap, sync::Arc};

use super::{
    link::{Event, Link},
    portion::{Action, Course, Order, Received, Step},
    record::Ticket,
};
use crate::{
    daemon::{courses::CourseWorkers, sources::EngineSink},
    engine::{Reply, TopicPosition, Verdict},
    input::{BodyReader, Message},
    types::{BadRow, Error, Invalid, MessageLog, Result, Summary},
};

pub(super) struct Applier<'a> {
    link: &'a Link,
    default: &'a EngineSink,
    workers: &'a CourseWorkers,
    named: HashMap<String, EngineSink>,
}

impl<'a> Applier<'a> {
    pub fn new(link: &'a Link, default: &'a EngineSink, workers: &'a CourseWorkers) -> Self {
        Self { link, default, workers, named: HashMap::new() }
    }

    fn sink(&mut self, course: &Course) -> Result<EngineSink> {
        let Some(name) = course else { return Ok(self.default.clone()) };
        if !self.named.contains_key(name) {
            let engine = self.default.engine.course(name)?;
            // The workers stop before this does, since they may be waiting for it.
            let sink = self.workers.sink(name).unwrap_or_else(|_| EngineSink { engine, ..self.default.clone() });
            self.named.insert(name.clone(), sink);
        }
        Ok(self.named[name].clone())
    }

    /// Makes one course's steps durable, and with them `end`.
    pub fn apply_steps(&mut self, course: &Course, steps: Vec<Step>, end: TopicPosition) -> Result<()> {
        let sink = match self.sink(course) {
            Err(error) if error.is_bad_input() => {
                return steps.into_iter().try_for_each(|step| self.refuse(step, &error));
            }
            sink => sink?,
        };
        // After a crash or a restore, a course may be ahead of the default one.
        let (done, mut answers) = (sink.engine.topic_position().unwrap_or_default(), Vec::new());
        for step in steps {
            match step {
                Step::Messages(received, parsed) => self.apply_messages(&sink, &received, parsed, done)?,
                Step::Requests(requests, tickets) => {
                    let first = tickets.partition_point(|(_, after)| after.next <= done.next);
                    let verdicts = sink.engine.apply_requests(&requests[first..], &|place| tickets[first + place].1)?;
                    answers.extend(tickets[first..].iter().map(|&(ticket, _)| ticket).zip(verdicts));
                }
            }
        }
        sink.engine.pass(end)?;
        answers.into_iter().for_each(|(ticket, verdicts)| self.answer(&sink, ticket, verdicts));
        Ok(())
    }

    fn apply_messages(
        &self,
        sink: &EngineSink,
        received: &Received,
        parsed: Option<Box<(Arc<BodyReader>, MessageLog)>>,
        done: TopicPosition,
    ) -> Result<()> {
        let (first, bodies) = (received.count_before(done), sink.engine.body_reader());
        let mut messages = match parsed.filter(|parsed| first == 0 && Arc::ptr_eq(&parsed.0, &bodies)) {
            Some(parsed) => parsed.1,
            None => bodies.reader.read_messages(&self.link.clients.name, received.messages(first))?,
        };
        // Bad rows are kept before their offsets are passed.
        sink.account(Summary::default(), std::mem::take(&mut messages.log.rejected))?;
        sink.account(sink.engine.apply_messages(messages, &|place| received.position_after(first + place))?, Vec::new())
    }

    /// The queue counts those that it has sent.
    fn answer(&self, sink: &EngineSink, ticket: Ticket, verdicts: Vec<Verdict>) {
        let outcomes: Vec<_> = verdicts.iter().map(|verdict| verdict.status).collect();
        if !self.link.tell(ticket, Event::Done(Ok(Reply::new(verdicts)))) {
            let mut activity = sink.counters.lock();
            outcomes.into_iter().for_each(|outcome| activity.count(outcome));
        }
    }

    fn refuse(&self, step: Step, error: &Error) -> Result<()> {
        match step {
            Step::Messages(received, _) => {
                let reject = |message: Message| message.rejected_whole(&self.link.clients.name, &error.to_string());
                self.reject(received.messages(0).map(reject).collect())
            }
            Step::Requests(_, tickets) => {
                tickets.into_iter().for_each(|(ticket, _)| _ = self.link.tell(ticket, Event::Done(Err(error.clone()))));
                Ok(())
            }
        }
    }

    fn reject(&self, rows: Vec<BadRow>) -> Result<()> {
        self.default.account(Summary::default(), rows)
    }

    /// The message ends at `end`. A proposal is passed over here.
    pub fn apply_order(&mut self, Order { course, ticket, time, action }: Order, end: TopicPosition) -> Result<()> {
        let (link, engine) = (self.link, &self.default.engine);
        let tell = |event| ticket.map(|ticket| link.tell(ticket, event));
        let reply = match action {
            Action::Begin(_) => None,
            Action::Reject(row) => {
                let refusal = Invalid::Argument.error(&row.reason);
                self.reject(vec![row]).map(|()| Some(Err(refusal)))?
            }
            Action::Command(command) => {
                tell(Event::Begun);
                engine.apply_command((course.as_deref(), command), time, end)
            }
        };
        if let Some(Err(error)) = &reply
            && !error.is_bad_input()
        {
            return Err(error.clone());
        }
        engine.pass(end)?;
        // A course that has just been made gets its worker.
        _ = self.sink(&course);
        reply.into_iter().for_each(|reply| _ = tell(Event::Done(reply)));
        Ok(())
    }
}
