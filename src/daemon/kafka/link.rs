//! The way out to the topic: a change is sent there, and its caller waits until it has come back and been applied.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use parking_lot::Mutex;
use rdkafka::{
    consumer::Consumer as _,
    error::{KafkaError, KafkaResult, RDKafkaErrorCode},
    message::{Header, OwnedHeaders},
    producer::BaseRecord,
};

use super::{
    clients::{Clients, Consumer, OnDelivery, Producer},
    record::{COURSE_HEADER, FORMAT, FORMAT_HEADER, Record, SentRequest, Ticket, Ticketed},
    tracker::Tracker,
};
use crate::{
    config::seconds,
    engine::{Command, OnCaughtUp, Progress, Reply, Topic, Verdict},
    store::random_bytes,
    types::{Error, Invalid, Result, Submission},
};

/// A change waits so long for a replica that is behind. Its sender had then better try another.
const READINESS_PATIENCE: Duration = Duration::from_millis(500);
/// What librdkafka's documentation gives as the brokers' usual limit on a message.
const USUAL_MESSAGE_BYTES: usize = 1_000_000;

pub(super) struct Link {
    pub clients: Clients,
    pub tracker: Tracker,
    pub producer: Producer,
    /// It reads nothing, so its questions never wait behind a fetch.
    pub enquirer: Consumer,
    run: u64,
    sent: AtomicU64,
    /// Gone once nothing more will be applied.
    waiting: Mutex<Option<HashMap<u64, Sender<Event>>>>,
}

/// What becomes of a message.
pub(super) enum Event {
    /// It has come back. However long it takes now, that is no fault of the brokers.
    Begun,
    Done(Result<Reply>),
}

/// A message that has been sent.
pub(super) struct Pending<'a> {
    link: &'a Link,
    count: u64,
    deadline: Instant,
    events: Receiver<Event>,
}

impl Link {
    pub fn open(clients: Clients) -> Result<Self> {
        let timeout = clients.timeout.as_millis().to_string();
        Ok(Self {
            producer: clients.producer(&[("message.timeout.ms", &timeout), ("allow.auto.create.topics", "false")])?,
            enquirer: clients.consumer()?,
            tracker: Tracker::new(seconds(clients.settings.max_lag_seconds)),
            run: u64::from_le_bytes(random_bytes()?),
            sent: AtomicU64::default(),
            waiting: Mutex::new(Some(HashMap::new())),
            clients,
        })
    }

    /// The partition's first offset and the one after its last, short of any open transaction.
    pub fn probe(&self, timeout: Duration) -> KafkaResult<(i64, i64)> {
        let asked = Instant::now();
        let ends = self.enquirer.fetch_watermarks(&self.clients.topic, self.clients.partition, timeout);
        ends.inspect(|&(_, end)| self.tracker.note_end(asked, end))
    }

    pub fn send(&self, course: Option<&str>, key: &str, record: Record) -> Result<Pending<'_>> {
        let (count, (tell, events)) = (self.sent.fetch_add(1, Relaxed), crossbeam_channel::unbounded());
        let body = serde_json::to_vec(&Ticketed { ticket: (self.run, count), record }).expect("records are plain data");
        self.waiting.lock().as_mut().ok_or_else(Progress::refusal)?.insert(count, tell.clone());
        let (pending, bytes) =
            (Pending { link: self, count, deadline: Instant::now() + self.clients.timeout, events }, body.len());
        let on_delivery = OnDelivery(Box::new(move |delivery| {
            if let Err(error) = delivery {
                _ = tell.send(Event::Done(Err(undelivered(&error, bytes))));
            }
        }));
        let headers =
            [(FORMAT_HEADER, Some(FORMAT)), (COURSE_HEADER, course)].into_iter().filter(|(_, value)| value.is_some());
        let headers = headers.fold(OwnedHeaders::new(), |all, (key, value)| all.insert(Header { key, value }));
        let message = BaseRecord::with_opaque_to(&self.clients.topic, Arc::new(on_delivery));
        let message = message.partition(self.clients.partition).key(key).payload(&body).headers(headers);
        self.producer.send(message).map(|()| pending).map_err(|(error, _)| undelivered(&error, bytes))
    }

    /// False unless the message is of this run, and somebody still waits for it.
    pub fn tell(&self, (run, count): Ticket, event: Event) -> bool {
        run == self.run
            && self.waiting.lock().as_ref().and_then(|all| all.get(&count)).is_some_and(|one| one.send(event).is_ok())
    }

    pub fn stop(&self) {
        self.tracker.stop();
        for waiter in self.waiting.lock().take().into_iter().flat_map(HashMap::into_values) {
            _ = waiter.send(Event::Done(Err(undecided("the daemon has stopped following its topic"))));
        }
    }

    fn check_ready(&self) -> Result<()> {
        self.tracker.wait_until_ready(READINESS_PATIENCE).then_some(()).ok_or_else(Progress::refusal)
    }
}

impl Topic for Link {
    fn submit(&self, course: Option<&str>, requests: &[Submission]) -> Vec<Result<Vec<Verdict>>> {
        let readiness = self.check_ready();
        let send = |request: &Submission| {
            let first_student = readiness.clone().map(|()| request.batch.students.iter().next())?;
            let first_student = first_student.filter(|_| !request.batch.rows.is_empty());
            first_student.map(|key| self.send(course, key, Record::Request(SentRequest::of(request)))).transpose()
        };
        let wait = |pending: Result<Option<Pending>>| pending?.map_or(Ok(Vec::new()), |pending| pending.wait()?.take());
        requests.iter().map(send).collect::<Vec<_>>().into_iter().map(wait).collect()
    }

    fn carry_out(&self, course: Option<&str>, command: Command) -> Result<Reply> {
        self.check_ready()?;
        self.send(course, "", Record::Command(command))?.wait()
    }

    fn catch_up(&self) -> Result<()> {
        self.check_ready()?;
        let (tell, told) = crossbeam_channel::bounded(1);
        self.when_caught_up(Box::new(move || _ = tell.send(())));
        told.recv_timeout(self.clients.timeout).map_err(|_| Progress::refusal())
    }

    fn when_caught_up(&self, then: OnCaughtUp) {
        self.tracker.when_caught_up(then);
    }

    fn progress(&self) -> Progress {
        self.tracker.progress()
    }
}

impl Pending<'_> {
    pub fn wait(self) -> Result<Reply> {
        let mut event = self.events.recv_deadline(self.deadline);
        loop {
            match event {
                Ok(Event::Begun) => event = self.events.recv().map_err(|_| RecvTimeoutError::Disconnected),
                Ok(Event::Done(reply)) => return reply,
                Err(_) => return Err(undecided("the change has not come back from the topic in time")),
            }
        }
    }

    /// Without waiting.
    pub fn outcome(&self) -> Option<Result<Reply>> {
        self.events.try_iter().find_map(|event| if let Event::Done(reply) = event { Some(reply) } else { None })
    }

    pub fn is_overdue(&self) -> bool {
        self.deadline <= Instant::now()
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        self.link.waiting.lock().iter_mut().for_each(|all| _ = all.remove(&self.count));
    }
}

fn undecided(cause: &str) -> Error {
    Error::Halted(format!("{cause}, and it may yet be applied; try again, with the same ids"))
}

fn undelivered(error: &KafkaError, bytes: usize) -> Error {
    match error.rdkafka_error_code() {
        Some(RDKafkaErrorCode::QueueFull) => Error::Busy,
        Some(RDKafkaErrorCode::MessageSizeTooLarge | RDKafkaErrorCode::MessageBatchTooLarge) => {
            Invalid::OverLimit { count: bytes, limit: USUAL_MESSAGE_BYTES }.error(format!(
                "a message of {bytes} bytes before compression is over the topic's limit; raise its \
                 max.message.bytes, or split the request"
            ))
        }
        _ => undecided(&format!("the brokers have not acknowledged the change ({error})")),
    }
}
