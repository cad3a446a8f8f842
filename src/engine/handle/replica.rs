//! What the daemon needs of the engine to keep it a replica.

use std::sync::Arc;

use super::open::Engine;
use crate::{
    engine::{
        courses::{Command, Founding, Reply, Topic},
        state::{Difference, Membership, SharedEpoch, TopicPosition},
        write::Writer,
    },
    types::{Invalid, Result, Shard, Time},
};

impl Engine {
    /// Makes a replica of a Kafka topic a state of its own, with a change feed of a new epoch. It must have no daemon.
    /// Returns false if it was no replica.
    pub fn leave_topic(&self) -> Result<bool> {
        if self.courses.topic.read().is_some() {
            return Err(Invalid::Replica.error("a daemon is following the topic; stop it first"));
        }
        self.courses.leave_topic()
    }

    /// This course's.
    pub(crate) fn membership(&self) -> Option<Membership> {
        self.core.state.read().catalog.membership.clone()
    }

    pub(crate) fn topic_position(&self) -> Option<TopicPosition> {
        self.core.state.read().topic_position()
    }

    /// Its estimates have been made again without erased students, who are still in those of the other replicas.
    pub(crate) fn has_diverged(&self) -> bool {
        self.core.is_replica() && SharedEpoch(self.cursor().epoch).has_diverged()
    }

    pub(crate) fn set_topic(&self, topic: Option<Arc<dyn Topic>>) {
        *self.courses.topic.write() = topic;
    }

    /// `None` unless a daemon follows one.
    pub(crate) fn followed_topic(&self) -> Option<Arc<dyn Topic>> {
        self.courses.topic.read().clone()
    }

    pub(crate) fn own_founding(&self, shard: Shard) -> Result<Founding> {
        self.courses.own_founding(shard)
    }

    pub(crate) fn supposed_founding(&self) -> Result<Option<Founding>> {
        self.courses.supposed_founding()
    }

    pub(crate) fn begin_history(&self, membership: &Membership, founding: &Founding) -> Result<()> {
        self.courses.begin(membership, founding)
    }

    pub(crate) fn confirm_history(&self, position: TopicPosition) -> Result<()> {
        self.courses.confirm(position)
    }

    pub(crate) fn forget_origin(&self) -> Result<()> {
        self.courses.forget_origin()
    }

    /// Applies a command of the topic, whose message was stamped at `time` and ends at `position`. `None` if that had
    /// been done. Bad input is the same on every replica, and is passed like any other message.
    pub(crate) fn apply_command(
        &self,
        (course, command): (Option<&str>, Command),
        time: Time,
        position: TopicPosition,
    ) -> Option<Result<Reply>> {
        let engine = match (course.map_or_else(|| Ok(self.clone()), |name| self.course(name)), course, &command) {
            (Ok(engine), ..) => engine,
            (Err(error), Some(name), Command::Open(options)) if error.is_bad_input() => {
                let added = self.courses.add_to_history(name, options, position);
                return Some(added.map(|()| Reply::new(Difference::default())));
            }
            (Err(error), ..) => return Some(Err(error)),
        };
        (engine.topic_position()?.next < position.next).then(|| engine.apply_once(command, time, position))
    }

    fn apply_once(&self, command: Command, time: Time, position: TopicPosition) -> Result<Reply> {
        // A backup must not find an erasure done and its position not journaled, since other courses may go on.
        let _spanning = matches!(command, Command::Erase { .. }).then(|| self.courses.lock_spanning()).transpose()?;
        *self.core.next_position.lock() = command.is_one_write().then_some(position);
        let outcome = self.apply(command, time);
        *self.core.next_position.lock() = None;
        if outcome.as_ref().is_ok() || outcome.as_ref().is_err_and(|error| error.is_bad_input()) {
            self.pass(position)?;
        }
        outcome
    }

    /// Notes that nothing before `position` is left for this course, and makes all of it durable.
    pub(crate) fn pass(&self, position: TopicPosition) -> Result<()> {
        let is_news = self.topic_position().is_some_and(|own| own.next < position.next);
        let mut writer = Writer::wait(&self.core)?;
        if is_news {
            writer.commit_live(Vec::new(), Some(position), |_, _| {})?;
        }
        writer.commit_entries([])
    }
}
