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
    engine::{Engine, Request, Verdict},
    types::{Activity, Counters, Error, Response, Result, spawn},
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
    Request(Box<Request>, OnVerdicts),
    Close,
}

/// Sends responses to a [`Daemon`](super::Daemon) through its bounded queue.
#[derive(Clone)]
pub struct Sender {
    queue: crossbeam_channel::Sender<Message>,
    /// Held shared while sending, so that no request can follow the close and go unanswered.
    is_open: Arc<RwLock<bool>>,
    pub(crate) counters: Arc<Counters>,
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
        self.submit(responses, Box::new(reply), false)
    }

    /// The daemon's counts and backlog.
    pub fn activity(&self) -> Activity {
        *self.counters.lock()
    }

    fn with_receipt(&self, responses: Vec<Response>, wait: bool) -> Result<Receipt> {
        let (reply, receipt) = bounded(1);
        self.submit(responses, Box::new(move |verdicts| drop(reply.send(verdicts))), wait)?;
        Ok(Receipt(receipt))
    }

    fn submit(&self, responses: Vec<Response>, reply: OnVerdicts, wait: bool) -> Result<()> {
        let (count, message) = (responses.len() as u64, Message::Request(Box::new(Request::new(&responses)), reply));
        let is_open = self.is_open.read();
        if !*is_open {
            return Err(stopped());
        }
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
        *self.is_open.write() = false;
        let _ = self.queue.send(Message::Close);
    }
}

pub(crate) fn stopped() -> Error {
    Error::Halted("the daemon has stopped".into())
}

pub(super) fn start(engine: Engine, capacity: usize, counters: Arc<Counters>) -> Result<(Sender, JoinHandle<()>)> {
    let (queue, messages) = bounded(capacity);
    let sender = Sender { queue, is_open: Arc::new(RwLock::new(true)), counters: Arc::clone(&counters) };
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
        if window.0.elapsed() >= RATE_WINDOW {
            let mut activity = counters.lock();
            activity.rate = (activity.applied - window.1) as f64 / window.0.elapsed().as_secs_f64();
            window = (Instant::now(), activity.applied);
        }
    }
}

/// The requests that are waiting, with their replies, and whether a close came after them.
fn gather(first: Message, messages: &Receiver<Message>) -> ((Vec<Request>, Vec<OnVerdicts>), bool) {
    let (mut group, mut responses) = ((Vec::new(), Vec::new()), 0);
    for message in std::iter::once(first).chain(messages.try_iter()) {
        let Message::Request(request, reply) = message else { return (group, true) };
        responses += request.response_count().max(1);
        group.extend([(*request, reply)]);
        if responses >= GROUP_RESPONSES {
            break;
        }
    }
    (group, false)
}

fn commit(engine: &Engine, (requests, replies): (Vec<Request>, Vec<OnVerdicts>), counters: &Counters) {
    // The engine halts itself on a panic. This thread lives on, to tell every later sender so.
    let outcome = catch_unwind(AssertUnwindSafe(|| engine.observe_group(&requests)));
    let outcome = outcome.unwrap_or_else(|_| Err(Error::Halted(engine.halted().unwrap_or_default())));
    {
        let mut activity = counters.lock();
        activity.queued -= requests.iter().map(Request::response_count).sum::<usize>() as u64;
        outcome.iter().flatten().flatten().for_each(|verdict| activity.count(verdict.status));
    }
    match outcome {
        Ok(verdicts) => replies.into_iter().zip(verdicts).for_each(|(reply, verdicts)| reply(Ok(verdicts))),
        Err(error) => replies.into_iter().for_each(|reply| reply(Err(error.clone()))),
    }
}
