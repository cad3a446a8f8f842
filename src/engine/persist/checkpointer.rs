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
use rkyv::util::AlignedVec;

use super::{history::Student, metadata::Manifest};
use crate::{
    store::{Checkpoint, Estimates, JournalFile, Position, Urgency, encode},
    types::{Error, RELEASE_PERIOD, Result, StudentId, release_memory, spawn},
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

struct CheckpointJob {
    generation: u32,
    position: Position,
    students: Vec<Outgoing>,
    /// Closes the generation, and is answered once it counts.
    commit: Option<(Box<Manifest>, Urgency, Sender<Checkpoint>)>,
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
    unfinished_jobs: Arc<AtomicUsize>,
    failure: Arc<OnceLock<Error>>,
}

impl Checkpointer {
    pub fn start(estimates: Arc<Estimates>, journal: Arc<JournalFile>) -> Result<Self> {
        let (jobs, queue) = bounded(QUEUE);
        let (failure, unfinished_jobs) = Default::default();
        let worker = CheckpointWorker {
            estimates,
            journal,
            superseding: BTreeMap::new(),
            buffer: AlignedVec::new(),
            begun: false,
        };
        let shared = (Arc::clone(&failure), Arc::clone(&unfinished_jobs));
        let thread = spawn("checkpointer", move || worker.work(&queue, &shared.0, &shared.1))?;
        Ok(Self { jobs: Some(jobs), thread: Some(thread), unfinished_jobs, failure })
    }

    /// Writes students and full pages into the open generation. Waits if the checkpointer is far behind.
    pub fn write(&self, generation: u32, position: Position, students: Vec<Outgoing>) {
        let mut students = students.into_iter().peekable();
        loop {
            self.send(CheckpointJob {
                generation,
                position,
                students: students.by_ref().take(STUDENTS_PER_JOB).collect(),
                commit: None,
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
        self.send(CheckpointJob { generation, position, students, commit: Some((Box::new(manifest), urgency, reply)) });
        Pending { done, failure: Arc::clone(&self.failure) }
    }

    pub fn is_idle(&self) -> bool {
        self.unfinished_jobs.load(SeqCst) == 0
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
        self.unfinished_jobs.fetch_add(1, SeqCst);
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
    buffer: AlignedVec,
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
            unfinished.fetch_sub(1, SeqCst);
            match (outcome, &job.commit) {
                (Ok(Some(checkpoint)), Some((.., reply))) => _ = reply.send(checkpoint),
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
        self.estimates.write_gently(is_idle && matches!(job.commit, Some((_, Urgency::Serving, _))));
        // Each student is let go as soon as it is written, which spares the writer a copy.
        job.students.reverse();
        while let Some(Outgoing { number, student, supersedes }) = job.students.last() {
            self.buffer = encode(&**student, std::mem::take(&mut self.buffer));
            self.estimates.write_student(*number, job.generation, &self.buffer)?;
            if *supersedes {
                self.superseding.insert(*number, job.generation);
            }
            job.students.pop();
        }
        let Some((manifest, urgency, _)) = &job.commit else {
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
            self.estimates.shorten_next_open(*urgency)?;
        }
        Ok(Some(checkpoint))
    }
}
