//! The bounded channel into the writer, which commits whatever is waiting with one sync.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, TrySendError, bounded};
use parking_lot::RwLock;

use crate::{
    engine::{Engine, Verdict},
    types::{Activity, Counters, Error, Outcome, Response, Result, Submission, release_memory, spawn},
};

/// A group stops growing at this many responses, so that one sync never keeps readers waiting long.
const GROUP_RESPONSES: usize = 16_384;
/// After a group of this many requests, the next begins no sooner than the pace allows. A sync costs as much processor
/// time as several requests, so under load fewer and larger groups serve more.
const CROWD: usize = 6;
const CROWDED_PACE: Duration = Duration::from_micros(250);
const TICK: Duration = Duration::from_millis(250);
const RATE_WINDOW: Duration = Duration::from_secs(2);

type OnVerdicts = Box<dyn FnOnce(Result<Vec<Verdict>>) + Send>;

enum Message {
    Request(Box<Submission>, OnVerdicts),
    Close,
}

/// Sends responses to a [`Daemon`](super::Daemon) through its bounded queue.
#[derive(Clone)]
pub struct Sender {
    queue: crossbeam_channel::Sender<Message>,
    /// Gone once the daemon stops. Held shared while sending, so that no request can follow the close and go unanswered.
    engine: Arc<RwLock<Option<Engine>>>,
    counters: Arc<Counters>,
}

/// The acknowledgement of one request, to wait for or to drop.
pub struct Receipt(Receiver<Result<Vec<Verdict>>>);

impl Receipt {
    /// Waits until the responses are durable, and returns a verdict for each, in order.
    pub fn wait(self) -> Result<Vec<Verdict>> {
        self.0.recv().map_err(|_| stopped())?
    }
}

impl Sender {
    /// Queues responses, waiting for room if the queue is full.
    pub fn send(&self, responses: Vec<Response>) -> Result<Receipt> {
        self.with_receipt(responses, true)
    }

    /// Queues responses, or gives [`Error::Busy`] if the queue is full.
    pub fn try_send(&self, responses: Vec<Response>) -> Result<Receipt> {
        self.with_receipt(responses, false)
    }

    /// As [`Self::try_send`], for asynchronous callers. `reply` runs on the writer's thread, so it must be quick.
    pub fn try_send_with(
        &self,
        responses: Vec<Response>,
        reply: impl FnOnce(Result<Vec<Verdict>>) + Send + 'static,
    ) -> Result<()> {
        self.submit(|engine| engine.submission(&responses), Box::new(reply), false)
    }

    /// The daemon's counts and backlog.
    pub fn activity(&self) -> Activity {
        *self.counters.lock()
    }

    pub(crate) fn count_rejected(&self, reason: &str, responses: u64) {
        self.counters.lock().rejected += responses;
        self.engine.read().iter().for_each(|engine| engine.count_omitted(Outcome::Rejected, reason, responses));
    }

    fn with_receipt(&self, responses: Vec<Response>, wait: bool) -> Result<Receipt> {
        let (reply, receipt) = bounded(1);
        self.submit(
            |engine| engine.submission(&responses),
            Box::new(move |verdicts| drop(reply.send(verdicts))),
            wait,
        )?;
        Ok(Receipt(receipt))
    }

    pub(crate) fn submit(&self, make: impl FnOnce(&Engine) -> Submission, reply: OnVerdicts, wait: bool) -> Result<()> {
        let engine = self.engine.read();
        let request = make(engine.as_ref().ok_or_else(stopped)?);
        let (count, message) = (request.record_count() as u64, Message::Request(Box::new(request), reply));
        self.counters.lock().queued += count;
        let sent =
            if wait { self.queue.send(message).map_err(TrySendError::from) } else { self.queue.try_send(message) };
        sent.map_err(|refusal| {
            self.counters.lock().queued -= count;
            if refusal.is_full() { Error::Busy } else { stopped() }
        })
    }

    /// The writer ends once it has answered everything queued before this.
    pub(super) fn close(&self) {
        *self.engine.write() = None;
        let _ = self.queue.send(Message::Close);
    }
}

pub(crate) fn stopped() -> Error {
    Error::Halted("the daemon has stopped".into())
}

pub(super) fn start(engine: Engine, capacity: usize, counters: Arc<Counters>) -> Result<(Sender, JoinHandle<()>)> {
    let (queue, messages) = bounded(capacity);
    let sender = Sender { queue, engine: Arc::new(RwLock::new(Some(engine.clone()))), counters: Arc::clone(&counters) };
    Ok((sender, spawn("writer", move || write(&engine, &messages, &counters))?))
}

fn write(engine: &Engine, messages: &Receiver<Message>, counters: &Counters) {
    let mut window = (Instant::now(), 0);
    loop {
        match messages.recv_timeout(TICK) {
            Ok(first) => {
                let (group, is_closing) = gather(first, messages);
                let (began, is_crowded) = (Instant::now(), group.0.len() >= CROWD);
                commit(engine, group, counters);
                if is_closing {
                    break;
                }
                if is_crowded {
                    std::thread::sleep(CROWDED_PACE.saturating_sub(began.elapsed()));
                }
            }
            Err(RecvTimeoutError::Timeout) => engine.tick(),
            Err(RecvTimeoutError::Disconnected) => break,
        }
        release_memory();
        if window.0.elapsed() >= RATE_WINDOW {
            let mut activity = counters.lock();
            activity.rate = (activity.applied - window.1) as f64 / window.0.elapsed().as_secs_f64();
            window = (Instant::now(), activity.applied);
            drop(activity);
            // It is tried again, and a disk that fails has louder alarms.
            _ = engine.save_omissions();
        }
    }
    _ = engine.save_omissions();
}

/// The requests that are waiting, with their replies, and whether a close came after them.
fn gather(first: Message, messages: &Receiver<Message>) -> ((Vec<Submission>, Vec<OnVerdicts>), bool) {
    let (mut group, mut responses) = ((Vec::new(), Vec::new()), 0);
    for message in std::iter::once(first).chain(messages.try_iter()) {
        let Message::Request(request, reply) = message else { return (group, true) };
        responses += request.record_count().max(1);
        group.extend([(*request, reply)]);
        if responses >= GROUP_RESPONSES {
            break;
        }
    }
    (group, false)
}

fn commit(engine: &Engine, (requests, replies): (Vec<Submission>, Vec<OnVerdicts>), counters: &Counters) {
    // The engine halts itself on a panic. This thread lives on, to tell every later sender so.
    let outcomes = catch_unwind(AssertUnwindSafe(|| engine.submit(&requests)))
        .unwrap_or_else(|_| vec![Err(Error::Halted(engine.halted().unwrap_or_default())); requests.len()]);
    let verdicts = || outcomes.iter().flatten().flatten();
    {
        let mut activity = counters.lock();
        activity.queued -= requests.iter().map(Submission::record_count).sum::<usize>() as u64;
        verdicts().for_each(|verdict| activity.count(verdict.status));
    }
    let omitted: Vec<_> = verdicts().filter_map(|verdict| Some((verdict.status, verdict.reason.as_deref()?))).collect();
    for alike in omitted.chunk_by(|one, other| one == other) {
        engine.count_omitted(alike[0].0, alike[0].1, alike.len() as u64);
    }
    replies.into_iter().zip(outcomes).for_each(|(reply, outcome)| reply(outcome));
}
