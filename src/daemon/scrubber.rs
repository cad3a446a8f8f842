//! The thread that reads the journal's old frames again, so that damage is found while a backup can still mend it.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use crate::engine::Engine;

const STEP_BYTES: u64 = 4 << 20;
const BETWEEN_STEPS: Duration = Duration::from_millis(50);
/// After a pass it rests for this many times as long as that took, and at least for the time below.
const REST: u32 = 100;
const SHORTEST_REST: Duration = Duration::from_secs(2);

pub(super) fn scrub(engine: &Engine, stopping: &Receiver<()>) {
    let (mut from, mut began, mut pause) = (None, Instant::now(), SHORTEST_REST);
    while stopping.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) && engine.halted().is_none() {
        if from.is_none() {
            began = Instant::now();
        }
        from = engine.verify_journal(from, STEP_BYTES).unwrap_or_else(|error| {
            // Damage has halted the engine, which has said so.
            if engine.halted().is_none() {
                log::warn!("the journal was not checked: {error}");
            }
            None
        });
        pause = if from.is_some() { BETWEEN_STEPS } else { SHORTEST_REST.max(began.elapsed() * REST) };
    }
}
