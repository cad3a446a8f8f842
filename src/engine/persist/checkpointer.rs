//! The writer's end of the two threads that store estimates, so that it never waits for sled.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread::JoinHandle,
};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use super::{
    job::{CheckpointJob, Destination, Outgoing, STUDENTS_PER_JOB, Urgency, Work},
    metadata::Manifest,
    storing::{Committer, spill},
};
use crate::{
    store::{Checkpoint, Estimates, JournalFile, Position},
    types::{Error, Result, spawn},
};

/// Jobs that may wait to be spilled. With the size of a job, this bounds the memory of students on their way out.
const QUEUE: usize = 48;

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
    threads: Vec<JoinHandle<()>>,
    unfinished_commits: Arc<AtomicUsize>,
    failure: Arc<OnceLock<Error>>,
}

impl Checkpointer {
    pub fn start(estimates: Arc<Estimates>, journal: Arc<JournalFile>) -> Result<Self> {
        // What waits for sled is in memory anyway, and a long commit must not hold up the evictions behind it.
        let ((jobs, to_spill), (onward, to_commit)) = (bounded(QUEUE), unbounded());
        let (failure, unfinished_commits) = Default::default();
        let committer = Committer::new(Arc::clone(&estimates), journal);
        let (unfinished, [of_spiller, of_committer]) = (Arc::clone(&unfinished_commits), [&failure; 2].map(Arc::clone));
        let threads = vec![
            spawn("spiller", move || spill(&estimates, &to_spill, &onward, &of_spiller))?,
            spawn("checkpointer", move || committer.work(&to_commit, &of_committer, &unfinished))?,
        ];
        Ok(Self { jobs: Some(jobs), threads, unfinished_commits, failure })
    }

    /// Writes students and full pages into the open generation. Waits if the spill is far behind.
    pub fn write(&self, generation: u32, position: Position, students: Vec<Outgoing>, destination: Destination) {
        let mut students = students.into_iter().peekable();
        loop {
            let part = students.by_ref().take(STUDENTS_PER_JOB).collect();
            self.send(CheckpointJob::new(generation, position, part, Work::Write(destination)));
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
        self.send(CheckpointJob::new(generation, position, students, Work::Commit(Box::new(manifest), urgency, reply)));
        Pending { done, failure: Arc::clone(&self.failure) }
    }

    pub fn is_committing(&self) -> bool {
        self.unfinished_commits.load(SeqCst) > 0
    }

    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Lets the jobs in hand finish, and ends the threads.
    pub fn stop(&mut self) {
        self.jobs = None;
        for thread in self.threads.drain(..) {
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
