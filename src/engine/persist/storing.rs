//! What becomes of a checkpointer's jobs. Each passes the thread that spills, and then the one that writes to sled.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use hashbrown::HashMap;
use parking_lot::Mutex;
use rkyv::util::AlignedVec;

use super::job::{CheckpointJob, Destination, Outgoing, STUDENTS_PER_JOB, Urgency, Work};
use crate::{
    store::{Checkpoint, Estimates, JournalFile, Records, encode},
    types::{Error, RELEASE_PERIOD, Result, StudentId, in_parallel, release_memory},
};

/// The next job, unless there will be no more.
fn next_job(queue: &Receiver<CheckpointJob>) -> Option<CheckpointJob> {
    loop {
        match queue.recv_timeout(RELEASE_PERIOD) {
            Err(RecvTimeoutError::Timeout) => release_memory(),
            other => return other.ok(),
        }
    }
}

fn note_failure(failure: &OnceLock<Error>, error: Error) {
    failure.get_or_init(|| match error {
        Error::Damaged(_) => error,
        _ => {
            log::error!("{error}; no more responses are accepted until the state is opened again");
            Error::Halted(error.to_string())
        }
    });
}

/// Takes the evicted students out of each job, and passes it on. Estimates in memory have no spill.
pub(super) fn spill(
    estimates: &Estimates,
    queue: &Receiver<CheckpointJob>,
    onward: &Sender<CheckpointJob>,
    failure: &OnceLock<Error>,
) {
    let (mut records, mut archive) = (Records::default(), AlignedVec::new());
    while let Some(mut job) = next_job(queue) {
        if let Work::Write(Destination::Spill { is_final }) = job.work
            && !job.students.is_empty()
            && failure.get().is_none()
            && estimates.can_spill()
        {
            for Outgoing { number, student, .. } in &job.students {
                archive = encode(&**student, archive);
                records.add(*number, &archive, is_final);
            }
            match estimates.spill(job.generation, &records) {
                Ok(()) => job.students = Vec::new(),
                Err(error) => note_failure(failure, error),
            }
            records.clear();
        }
        estimates.unspill(job.generation, job.students.iter().map(|outgoing| outgoing.number));
        if onward.send(job).is_err() {
            return;
        }
    }
}

pub(super) struct Committer {
    estimates: Arc<Estimates>,
    journal: Arc<JournalFile>,
    /// Students with older records, and the generation of their newest.
    superseding: BTreeMap<StudentId, u32>,
    begun: bool,
}

impl Committer {
    pub fn new(estimates: Arc<Estimates>, journal: Arc<JournalFile>) -> Self {
        Self { estimates, journal, superseding: BTreeMap::new(), begun: false }
    }

    pub fn work(mut self, queue: &Receiver<CheckpointJob>, failure: &OnceLock<Error>, unfinished: &AtomicUsize) {
        // After a failure these are the only copies of evicted students, and reads still need them.
        let mut unwritten = Vec::new();
        while let Some(mut job) = next_job(queue) {
            let outcome = if failure.get().is_none() { self.run(&mut job, queue.is_empty()) } else { Ok(None) };
            unfinished.fetch_sub(usize::from(matches!(job.work, Work::Commit(..))), SeqCst);
            match (outcome, &job.work) {
                (Ok(Some(checkpoint)), Work::Commit(.., reply)) => _ = reply.send(checkpoint),
                (Ok(_), _) => {}
                (Err(error), _) => note_failure(failure, error),
            }
            unwritten.append(&mut job.students);
        }
    }

    fn run(&mut self, job: &mut CheckpointJob, is_idle: bool) -> Result<Option<Checkpoint>> {
        if !std::mem::replace(&mut self.begun, true) {
            self.estimates.abandon_open_generation()?;
        }
        self.superseding.extend(job.superseding.iter().map(|&student| (student, job.generation)));
        let Work::Commit(manifest, urgency, _) = &job.work else {
            self.estimates.write_gently(false);
            self.store(&mut job.students, Vec::new(), job.generation, false)?;
            self.estimates.write_pending_pages()?;
            // Spare time goes to the disk, so that the closing checkpoint finds little left to wait for.
            if is_idle {
                self.estimates.flush()?;
                self.journal.sync_through(job.position)?;
            }
            return Ok(None);
        };
        let spilled = self.estimates.spilled_students(job.generation);
        let is_gentle = is_idle && spilled.is_empty() && *urgency == Urgency::Serving;
        self.estimates.write_gently(is_gentle);
        self.store(&mut job.students, spilled, job.generation, !is_gentle)?;
        self.journal.sync_through(job.position)?;
        let manifest = encode(&**manifest, AlignedVec::new()).into_vec();
        let checkpoint = Checkpoint {
            generation: job.generation,
            position: job.position,
            manifest,
            checksums: self.estimates.checksums(),
        };
        self.estimates.commit(&checkpoint)?;
        if !self.estimates.is_retained() {
            for (student, generation) in std::mem::take(&mut self.superseding) {
                self.estimates.remove_older(student, generation)?;
            }
            self.estimates.compact_if_bloated(&checkpoint)?;
        }
        Ok(Some(checkpoint))
    }

    /// Writes `students` and the `spilled` to sled, in order. Any that fail are left in `students`.
    fn store(
        &self,
        students: &mut Vec<Outgoing>,
        spilled: Vec<StudentId>,
        generation: u32,
        on_all_cores: bool,
    ) -> Result<()> {
        let mut numbers = spilled;
        numbers.extend(students.iter().map(|outgoing| outgoing.number));
        numbers.sort_unstable();
        let in_hand: HashMap<_, _> = students.drain(..).map(|outgoing| (outgoing.number, outgoing)).collect();
        let in_hand = Mutex::new(in_hand);
        let store_part = |numbers: &&[StudentId]| {
            self.estimates.write_students(numbers, generation, |number, buffer| {
                let student = Arc::clone(&in_hand.lock()[&number].student);
                encode(&*student, buffer)
            })?;
            // Letting go of them at once spares the writer a copy.
            numbers.iter().for_each(|number| drop(in_hand.lock().remove(number)));
            Ok(())
        };
        let parts: Vec<_> = numbers.chunks(STUDENTS_PER_JOB).collect();
        let stored = if on_all_cores {
            in_parallel(&parts, store_part).map(drop)
        } else {
            parts.iter().try_for_each(store_part)
        };
        students.extend(in_hand.into_inner().into_values());
        stored
    }
}
