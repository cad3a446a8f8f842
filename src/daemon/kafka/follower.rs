//! The thread that keeps a state a replica.

use std::{
    num::NonZero,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, TryRecvError};
use rdkafka::{
    consumer::Consumer as _,
    error::{KafkaResult, RDKafkaErrorCode},
    producer::Producer as _,
};

use super::{
    applier::Applier,
    joining::{Consequence, Standing, Survey},
    link::{Link, Pending},
    portion::{Action, Order, Portion},
    reader::Reader,
    record::Record,
};
use crate::{
    daemon::{courses::CourseWorkers, sources::EngineSink},
    engine::{Command, Engine},
    types::{Error, Invalid, Result, release_memory},
};

const TICK: Duration = Duration::from_millis(20);
const SURVEY_TIMEOUT: Duration = Duration::from_secs(2);
const SURVEY_RETRY: Duration = Duration::from_millis(200);

pub(super) struct Follower<'a> {
    pub link: &'a Link,
    pub sink: &'a EngineSink,
    pub workers: &'a CourseWorkers,
    pub stopping: &'a Receiver<()>,
}

/// One reading of the partition, from wherever the state stands.
struct Pass<'a> {
    link: &'a Link,
    engine: &'a Engine,
    applier: Applier<'a>,
    standing: Standing,
    /// What it has asked of the topic in order to agree with the others.
    proposed: Option<Pending<'a>>,
    /// It proposes only once it has all that the partition held at this moment.
    proposes_after: Instant,
}

impl Follower<'_> {
    pub fn run(&self) -> Result<()> {
        loop {
            let (began, consumer) = (Instant::now(), self.link.clients.consumer()?);
            let Some(survey) = self.survey()? else { return Ok(()) };
            let (link, engine) = (self.link, &self.sink.engine);
            let standing = Standing::find(engine, &link.clients, survey)?;
            link.tracker.read_from(standing.position.next);
            link.tracker.note_end(began, survey.end);
            let is_over = AtomicBool::new(false);
            let (shard, position) = (standing.membership.shard, standing.position);
            let expected = position.last.filter(|&(offset, _)| offset >= survey.first);
            let reader = Reader { clients: &link.clients, consumer: &consumer, engine, shard, position, expected };
            let applier = Applier::new(link, self.sink, self.workers);
            let pass = Pass { link, engine, applier, standing, proposed: None, proposes_after: began };
            let outcome = std::thread::scope(|scope| {
                let ((sender, portions), is_over) = (crossbeam_channel::bounded(1), &is_over);
                let reading = std::thread::Builder::new().name("kafka reader".into());
                reading
                    .spawn_scoped(scope, move || reader.run(&sender, is_over))
                    .map_err(Error::cannot("start the reader's thread"))?;
                let _ending = Ending(is_over);
                pass.run(portions, self.stopping)
            });
            if let Consequence::None = outcome? {
                return Ok(());
            }
        }
    }

    /// It tries until the brokers answer, or the daemon stops.
    fn survey(&self) -> Result<Option<Survey>> {
        let Link { clients, enquirer, .. } = self.link;
        let is_new = self.sink.engine.membership().is_none();
        let ask = || -> KafkaResult<Result<Survey>> {
            let count = clients.partition_count(enquirer.client(), &clients.topic, SURVEY_TIMEOUT)?;
            let Some(partitions) = NonZero::new(count).filter(|_| (clients.partition as u32) < count) else {
                return Ok(Err(Invalid::setting("kafka.partition")
                    .error(format!("there is no {}; it has {count}, numbered from 0", clients.name))));
            };
            self.link.probe(SURVEY_TIMEOUT).map(|(first, end)| Ok(Survey { partitions, first, end }))
        };
        loop {
            match ask() {
                Ok(survey) => return survey.map(Some),
                // A broker that is starting may say so too, so only a new replica takes it at its word.
                Err(error)
                    if is_new && error.rdkafka_error_code() == Some(RDKafkaErrorCode::UnknownTopicOrPartition) =>
                {
                    return Err(Invalid::setting("kafka.topic")
                        .error(format!("the brokers have no topic {}; make it, or check --topic", clients.topic)));
                }
                Err(error) => {
                    clients.listener.complain("survey", format_args!("waiting for {}: {error}", clients.name))
                }
            }
            if self.stopping.recv_timeout(SURVEY_RETRY) == Err(RecvTimeoutError::Disconnected) {
                return Ok(None);
            }
        }
    }
}

/// Ends the reader, after a panic too.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

impl Pass<'_> {
    fn run(mut self, portions: Receiver<Result<Portion>>, stopping: &Receiver<()>) -> Result<Consequence> {
        let mut reviewed = None::<Instant>;
        while stopping.try_recv() != Err(TryRecvError::Disconnected) {
            if self.standing.proposal.is_some()
                || self.proposed.is_some()
                || reviewed.is_none_or(|at| at.elapsed() >= 5 * TICK)
            {
                self.review()?;
                reviewed = Some(Instant::now());
            }
            match portions.recv_timeout(TICK) {
                Ok(portion) => {
                    if let Consequence::ReadAgain = self.apply(portion?)? {
                        return Ok(Consequence::ReadAgain);
                    }
                }
                Err(RecvTimeoutError::Timeout) => release_memory(),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::Halted("the topic's reader has ended".into()));
                }
            }
        }
        Ok(Consequence::None)
    }

    fn apply(&mut self, Portion { mut courses, last, end, .. }: Portion) -> Result<Consequence> {
        if self.standing.is_applying {
            // A start reads on from the default course's position, so that one comes last.
            let (default, before_last) = (courses.remove(&None).unwrap_or_default(), self.standing.position);
            let reached = if last.is_some() { before_last } else { end };
            for (course, steps) in courses.into_iter().chain([(None, default)]) {
                self.applier.apply_steps(&course, steps, reached)?;
            }
        }
        if let Some(Order { action: Action::Begin(found), .. }) = &last
            && let Consequence::ReadAgain = self.standing.hear(self.engine, found, end)?
        {
            return Ok(Consequence::ReadAgain);
        }
        if let Some(order) = last.filter(|_| self.standing.is_applying) {
            self.applier.apply_order(order, end)?;
        }
        self.standing.position = end;
        self.link.tracker.note_applied(end.next);
        Ok(Consequence::None)
    }

    /// Sees whether the replica agrees with the others, and if not, asks the topic for what will make it.
    fn review(&mut self) -> Result<()> {
        let Self { link, engine, .. } = *self;
        if let Some((_, cause)) = link.producer.client().fatal_error() {
            return Err(Error::Halted(format!("cannot write to {}: {cause}", link.clients.name)));
        }
        let mut courses = engine
            .open_courses()
            .into_iter()
            .map(|(name, course)| (Some(name), course))
            .chain([(None, engine.clone())]);
        let diverged = courses.find(|(_, course)| course.has_diverged()).map(|(name, _)| name);
        let wanted = self.standing.proposal.is_some() || diverged.is_some();
        link.tracker.note_agreement(!wanted);
        match self.proposed.as_ref().map(|pending| (pending.outcome(), pending.is_overdue())) {
            Some((Some(Err(error)), _)) if error.is_bad_input() => return Err(error),
            Some((None, false)) if wanted => return Ok(()),
            Some((outcome, _)) => {
                outcome
                    .into_iter()
                    .filter_map(Result::err)
                    .for_each(|error| link.clients.listener.complain("proposal", error));
                (self.proposed, self.proposes_after) = (None, Instant::now());
            }
            None => {}
        }
        if wanted && link.tracker.complete_at() >= Some(self.proposes_after) {
            let sent = match &self.standing.proposal {
                Some(begin) => link.send(None, "", Record::Begin(begin.clone())),
                None => {
                    log::warn!(
                        "this replica's estimates were made again after an erasure; all replicas will rebuild, to agree"
                    );
                    link.send(diverged.flatten().as_deref(), "", Record::Command(Command::Rebuild(Box::default())))
                }
            };
            self.proposed = Some(sent?);
        }
        Ok(())
    }
}
