//! The thread that writes estimates to the store, so that the writer never waits for sled.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread::JoinHandle,
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use hashbrown::HashMap;
use parking_lot::Mutex;
use rkyv::util::AlignedVec;

use super::{history::Student, metadata::Manifest};
use crate::{
    store::{Checkpoint, Estimates, JournalFile, Position, encode},
    types::{Error, RELEASE_PERIOD, Result, StudentId, in_parallel, release_memory, spawn},
};

/// Jobs that may wait. With the size of a job, this bounds the memory of students on their way out.
const QUEUE: usize = 32;
const STUDENTS_PER_JOB: usize = 512;

pub(crate) struct Outgoing {
    pub number: StudentId,
    pub student: Arc<Student>,
    /// They have a record of an earlier generation, to be removed once this one counts.
    pub supersedes: bool,
}

/// Whether anybody would be kept waiting by a busy disk or processor.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Urgency {
    Serving,
    Rest,
}

/// Where students go ahead of a checkpoint.
#[derive(Clone, Copy)]
pub(crate) enum Destination {
    Sled,
    Spill(Urgency),
}

enum Work {
    Write(Destination),
    /// Closes the generation, and is answered once it counts.
    Commit(Box<Manifest>, Urgency, Sender<Checkpoint>),
}

struct CheckpointJob {
    generation: u32,
    position: Position,
    students: Vec<Outgoing>,
    work: Work,
}

/// A checkpoint under way.
#[derive(Clone)]
pub(crate) struct Pending {
    done: Receiver<Checkpoint>,
    failure: Arc<OnceLock<Error>>,
}

impl Pending {
    pub fn wait(self) -> Result<Checkpoint> {
        self.done.recv().map_err(|_| self.failure.get().cloned().unwrap_or_else(writer_stopped))
    }
}

pub(crate) struct Checkpointer {
    jobs: Option<Sender<CheckpointJob>>,
    thread: Option<JoinHandle<()>>,
    unfinished_commits: Arc<AtomicUsize>,
    failure: Arc<OnceLock<Error>>,
}

impl Checkpointer {
    pub fn start(estimates: Arc<Estimates>, journal: Arc<JournalFile>) -> Result<Self> {
        let (jobs, queue) = bounded(QUEUE);
        let (failure, unfinished_commits) = Default::default();
        let worker = CheckpointWorker { estimates, journal, superseding: BTreeMap::new(), begun: false };
        let shared = (Arc::clone(&failure), Arc::clone(&unfinished_commits));
        let thread = spawn("checkpointer", move || worker.work(&queue, &shared.0, &shared.1))?;
        Ok(Self { jobs: Some(jobs), thread: Some(thread), unfinished_commits, failure })
    }

    /// Writes students and full pages into the open generation. Waits if the checkpointer is far behind.
    pub fn write(&self, generation: u32, position: Position, students: Vec<Outgoing>, destination: Destination) {
        let mut students = students.into_iter().peekable();
        loop {
            self.send(CheckpointJob {
                generation,
                position,
                students: students.by_ref().take(STUDENTS_PER_JOB).collect(),
                work: Work::Write(destination),
            });
            if students.peek().is_none() {
                return;
            }
        }
    }

    pub fn commit(
        &self,
        generation: u32,
        position: Position,
        students: Vec<Outgoing>,
        manifest: Manifest,
        urgency: Urgency,
    ) -> Pending {
        let (reply, done) = bounded(1);
        self.unfinished_commits.fetch_add(1, SeqCst);
        self.send(CheckpointJob {
            generation,
            position,
            students,
            work: Work::Commit(Box::new(manifest), urgency, reply),
        });
        Pending { done, failure: Arc::clone(&self.failure) }
    }

    pub fn is_committing(&self) -> bool {
        self.unfinished_commits.load(SeqCst) > 0
    }

    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Lets the jobs in hand finish, and ends the thread.
    pub fn stop(&mut self) {
        self.jobs = None;
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }

    fn send(&self, job: CheckpointJob) {
        if self.jobs.as_ref().is_none_or(|jobs| jobs.send(job).is_err()) {
            let _ = self.failure.set(writer_stopped());
        }
    }
}

impl Drop for Checkpointer {
    fn drop(&mut self) {
        self.stop();
    }
}

fn writer_stopped() -> Error {
    Error::Damaged("their writer has stopped".into())
}

struct CheckpointWorker {
    estimates: Arc<Estimates>,
    journal: Arc<JournalFile>,
    /// Students with older records, and the generation of their newest.
    superseding: BTreeMap<StudentId, u32>,
    begun: bool,
}

impl CheckpointWorker {
    fn work(mut self, queue: &Receiver<CheckpointJob>, failure: &OnceLock<Error>, unfinished: &AtomicUsize) {
        // After a failure these are the only copies of evicted students, and reads still need them.
        let mut unwritten = Vec::new();
        loop {
            let mut job = match queue.recv_timeout(RELEASE_PERIOD) {
                Ok(job) => job,
                Err(RecvTimeoutError::Timeout) => {
                    release_memory();
                    continue;
                }
                Err(RecvTimeoutError::Disconnected) => return,
            };
            let outcome = if failure.get().is_none() { self.run(&mut job, queue.is_empty()) } else { Ok(None) };
            unfinished.fetch_sub(usize::from(matches!(job.work, Work::Commit(..))), SeqCst);
            match (outcome, &job.work) {
                (Ok(Some(checkpoint)), Work::Commit(.., reply)) => _ = reply.send(checkpoint),
                (Ok(_), _) => {}
                (Err(damage @ Error::Damaged(_)), _) => _ = failure.set(damage),
                (Err(error), _) => {
                    log::error!("{error}; no more responses are accepted until the state is opened again");
                    _ = failure.set(Error::Halted(error.to_string()));
                }
            }
            unwritten.append(&mut job.students);
        }
    }

    fn run(&mut self, job: &mut CheckpointJob, is_idle: bool) -> Result<Option<Checkpoint>> {
        if !std::mem::replace(&mut self.begun, true) {
            self.estimates.abandon_open_generation()?;
        }
        let is_gentle = is_idle && matches!(job.work, Work::Commit(_, Urgency::Serving, _));
        self.estimates.write_gently(is_gentle);
        let superseding = job.students.iter().filter(|outgoing| outgoing.supersedes);
        self.superseding.extend(superseding.map(|outgoing| (outgoing.number, job.generation)));
        match job.work {
            Work::Write(Destination::Spill(urgency)) => self.spill(job, urgency)?,
            Work::Write(Destination::Sled) => self.store(job, Vec::new(), false)?,
            Work::Commit(..) => self.store(job, self.estimates.spilled_students(), !is_gentle)?,
        }
        let Work::Commit(manifest, ..) = &job.work else {
            self.estimates.write_pending_pages()?;
            // Spare time goes to the disk, so that the closing checkpoint finds little left to wait for.
            if is_idle {
                self.estimates.flush()?;
                self.journal.sync_through(job.position)?;
            }
            return Ok(None);
        };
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

    fn spill(&self, job: &mut CheckpointJob, urgency: Urgency) -> Result<()> {
        let mut record = AlignedVec::new();
        while let Some(Outgoing { number, student, .. }) = job.students.last() {
            record = encode(&**student, record);
            self.estimates.spill_student(*number, job.generation, &record)?;
            job.students.pop();
        }
        // Left to itself, the system writes gigabytes of it at once, and the journal's syncs wait behind them.
        if urgency == Urgency::Serving { self.estimates.sync_spill() } else { Ok(()) }
    }

    /// Writes the job's students and the `spilled` to sled, in order. Any that fail are left in the job.
    fn store(&self, job: &mut CheckpointJob, spilled: Vec<StudentId>, on_all_cores: bool) -> Result<()> {
        let mut numbers = spilled;
        numbers.extend(job.students.iter().map(|outgoing| outgoing.number));
        numbers.sort_unstable();
        numbers.dedup();
        let in_hand: HashMap<_, _> = job.students.drain(..).map(|outgoing| (outgoing.number, outgoing)).collect();
        let (in_hand, generation) = (Mutex::new(in_hand), job.generation);
        let store_part = |numbers: &&[StudentId]| {
            self.estimates.reserve(numbers, generation)?;
            let mut record = AlignedVec::new();
            for &number in *numbers {
                let student = in_hand.lock().get(&number).map(|outgoing| Arc::clone(&outgoing.student));
                record = match student {
                    Some(student) => encode(&*student, record),
                    None => self.estimates.read_student(number)?,
                };
                self.estimates.write_student(number, generation, &record)?;
                // Letting go of each at once spares the writer a copy.
                in_hand.lock().remove(&number);
            }
            Ok(())
        };
        let parts: Vec<_> = numbers.chunks(STUDENTS_PER_JOB).collect();
        let stored = if on_all_cores {
            in_parallel(&parts, store_part).map(drop)
        } else {
            parts.iter().try_for_each(store_part)
        };
        job.students.extend(in_hand.into_inner().into_values());
        stored
    }
}
